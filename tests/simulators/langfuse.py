"""Langfuse's two ingestion routes."""

import asyncio
import json
from base64 import b64encode
from types import SimpleNamespace

from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.simulators.server import Server


class Langfuse(Server):
    def __init__(self):
        self.bodies, self.spans, self.scores, self.is_hung = [], [], [], False

    @property
    def environment(self):
        keys = {"LANGFUSE_PUBLIC_KEY": "pk-lf-test", "LANGFUSE_SECRET_KEY": "sk-lf-test"}
        return keys | {"LANGFUSE_BASE_URL": self.address}

    def routes(self):
        return [
            web.post("/api/public/{route:.*}", self._receive),
            web.get("/api/public/projects", self._projects),
        ]

    def trace(self, run_id):
        return [span for span in self.spans if span.trace == str(run_id).replace("-", "")]

    async def _projects(self, request):
        if (
            request.headers["Authorization"]
            != f"Basic {b64encode(b'pk-lf-test:sk-lf-test').decode()}"
        ):
            return web.json_response({"message": "Invalid credentials"}, status=401)
        project = {
            "id": "1",
            "name": "Test",
            "metadata": {},
            "organization": {"id": "1", "name": "Test"},
        }
        return web.json_response({"data": [project]})

    async def _receive(self, request):
        self.bodies.append(body := await request.read())
        while self.is_hung:  # noqa: ASYNC110  Another thread sets it.
            await asyncio.sleep(0.05)
        if request.match_info["route"] == "scores":
            given = json.loads(body)
            self.scores += given if isinstance(given, list) else [given]
            return web.json_response({"id": "1"})
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.spans += [_span(span) for scope in resource.scope_spans for span in scope.spans]
        return web.Response(content_type="application/x-protobuf")


def _value(given):
    value = getattr(given, given.WhichOneof("value"))
    return [*map(_value, value.values)] if given.HasField("array_value") else value


def _span(span):
    return SimpleNamespace(
        trace=span.trace_id.hex(),
        id=span.span_id.hex(),
        parent=span.parent_span_id.hex(),
        name=span.name,
        attributes={pair.key: _value(pair.value) for pair in span.attributes},
    )
