"""Files to save: those that are made as they are sent, and those that somebody uploaded."""

from collections.abc import AsyncIterator, Iterator
from functools import partial
from uuid import UUID

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from accounts.thread_pool import FairThreadPool

# Downloads take turns, a chunk at a time, so that together they use at most two connections.
_threads = FairThreadPool("downloads", size=2, share=1)


def stream(
    tenant_id: UUID, chunks: Iterator[bytes], content_type: str, name: str
) -> StreamingHttpResponse:
    """`chunks` runs after the view, on any thread, so it must not yield inside a transaction."""

    async def content() -> AsyncIterator[bytes]:
        while (chunk := await _threads.run(tenant_id, partial(next, chunks, None))) is not None:
            if chunk:
                yield chunk

    response = StreamingHttpResponse(content(), content_type=content_type)
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    response["X-Accel-Buffering"] = "no"
    return response


def untrusted_file(content: bytes, name: str) -> HttpResponse:
    """Its bytes are somebody else's, so no browser may display them."""
    headers = {
        "Content-Disposition": str(content_disposition_header(True, name)),
        "Content-Security-Policy": "default-src 'none'; sandbox",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(content, content_type="application/octet-stream", headers=headers)
