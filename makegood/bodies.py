"""Refuses a body that is too large as it arrives. Daphne would store all of it first."""

import json
from typing import Any

from daphne import http_protocol

LINGER_SECONDS = 10  # A client that is still sending would see a reset, and not the answer.


class SizedRequest(http_protocol.WebRequest):  # type: ignore[misc]
    limit = received = 0
    is_refused = False

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        from web.middleware import largest_body  # It needs Django, which is set up later.

        super().gotLength(0)
        self.limit = largest_body(self.channel._path.decode("latin-1").partition("?")[0])
        if length and length > self.limit:
            self._refuse()
        else:
            super().gotLength(length)

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self.received += len(data)
        if self.received > self.limit:
            self._refuse()
        if not self.is_refused:
            super().handleContentChunk(data)

    def requestReceived(self, *line: Any) -> None:  # noqa: N802
        if self.is_refused:
            self.channel.transport.loseConnection()
        else:
            super().requestReceived(*line)

    def _refuse(self) -> None:
        if self.is_refused:
            return
        self.is_refused, transport = True, self.channel.transport
        self.requestHeaders.removeHeader(b"Expect")
        body = json.dumps({"detail": f"The request's body is over {self.limit:,} bytes."})
        transport.write(
            "HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n{body}".encode()
        )
        self.channel.callLater(LINGER_SECONDS, transport.abortConnection)


def refuse_early() -> None:
    http_protocol.WebRequest = SizedRequest  # Daphne has no setting for its request class.
