"""One private bucket, addressed by path."""

from datetime import UTC, datetime
from email.utils import format_datetime
from html import escape

from aiohttp import web

from tests.simulators.server import Server

KEY_ID = "the-key-id"


class Bucket(Server):
    def __init__(self):
        self.objects = {}

    @property
    def environment(self):
        return {
            "MAKEGOOD_S3_BUCKET": "uploads",
            "AWS_ENDPOINT_URL": self.address,
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": "the-secret-access-key",
            "AWS_DEFAULT_REGION": "us-east-1",
        }

    def routes(self):
        return [web.get("/uploads", self._list), web.route("*", "/uploads/{key:.+}", self._object)]

    async def _object(self, request):
        key = request.match_info["key"]
        if f"Credential={KEY_ID}/" not in request.headers.get("Authorization", ""):
            return web.Response(status=403, text="<Error><Code>AccessDenied</Code></Error>")
        if request.method == "PUT":
            self.objects[key] = await request.read()
            return web.Response()
        if request.method == "DELETE":
            self.objects.pop(key, None)
            return web.Response(status=204)
        if key not in self.objects:
            return web.Response(status=404, text="<Error><Code>NoSuchKey</Code></Error>")
        modified = format_datetime(datetime.now(UTC), usegmt=True)
        return web.Response(body=self.objects[key], headers={"Last-Modified": modified})

    async def _list(self, request):
        prefix, entries = request.query.get("prefix", ""), set()
        for key in self.objects:
            name, slash, _deeper = key.removeprefix(prefix).partition("/")
            if key.startswith(prefix) and slash:
                entries.add(
                    f"<CommonPrefixes><Prefix>{escape(prefix + name)}/</Prefix></CommonPrefixes>"
                )
            elif key.startswith(prefix):
                entries.add(f"<Contents><Key>{escape(key)}</Key></Contents>")
        listed = f"<IsTruncated>false</IsTruncated>{''.join(sorted(entries))}"
        return web.Response(text=f"<ListBucketResult>{listed}</ListBucketResult>")
