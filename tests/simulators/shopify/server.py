import asyncio
import json
import time
from functools import cache
from uuid import uuid4

import graphql
from aiohttp import web

from tests.simulators.faults import interfere
from tests.simulators.server import Server
from tests.simulators.shopify import execution
from tests.simulators.shopify.books import Books
from tests.simulators.shopify.graph import Graph

MAX_COST, FULL_BUCKET = 1000, 2000


class Shopify(Server):
    def __init__(self):
        self.shops, self.refilled = {}, {}

    @property
    def environment(self):
        return {"MAKEGOOD_SHOPIFY_API_BASE": f"{self.address}/{{shop}}"}

    def open(self):
        execution.schema()  # It takes seconds to load, which a request should not wait for.
        books = Books()
        self.shops[books.address] = books
        return books

    def routes(self):
        return [
            web.post("/{shop}/admin/oauth/access_token", self._token),
            web.post("/{shop}/admin/api/2026-10/graphql.json", self._graphql),
        ]

    def _books(self, request):
        if (books := self.shops.get(request.match_info["shop"])) is None:
            raise web.HTTPNotFound
        return books

    async def _token(self, request):
        books, given = self._books(request), await request.json()
        wanted = {"client_id": books.key, "client_secret": books.secret}
        if given != wanted | {"grant_type": "client_credentials"}:
            return web.Response(status=400, text="<title>400 - Oauth error invalid_client</title>")
        books.tokens[token := f"shpat_{uuid4().hex}"] = time.time() + books.token_seconds
        granted = {"scope": ",".join(books.scopes), "expires_in": books.token_seconds}
        return web.json_response({"access_token": token, **granted})

    async def _graphql(self, request):
        books, given = self._books(request), await request.json()
        if books.tokens.get(request.headers.get("X-Shopify-Access-Token"), 0) < time.time():
            return web.json_response(
                {"errors": "[API] Invalid API key or access token"}, status=401
            )
        document, errors, cost = _checked(given["query"])
        if errors:
            return web.json_response({"errors": errors})
        acts = document.definitions[0].operation.value == "mutation"
        is_staging = "orderEdit" in given["query"] and "orderEditCommit" not in given["query"]
        fault = books.next_fault(acts=acts and not (is_staging and books.stages_like_reads))
        await interfere(request, fault, "before")
        if throttled := self._throttle(books, cost, forced=fault == "429"):
            return web.json_response(throttled)
        if fault == "500":
            raise web.HTTPBadGateway
        books.posts += [given] if acts else []
        answer = await asyncio.shield(execution.execute(document, Graph(books), given["variables"]))
        books.bucket += max(0, cost - 10 * acts - json.dumps(answer).count("{"))
        await interfere(request, fault, "after")
        if fault == "500_after":
            answer = {"errors": [_error("Internal error.", "INTERNAL_SERVER_ERROR")]}
        return web.json_response(answer)

    def _throttle(self, books, cost, forced):
        idle = time.time() - self.refilled.get(books.address, time.time())
        self.refilled[books.address] = time.time()
        books.bucket = min(FULL_BUCKET, books.bucket + idle * books.restore_rate)
        if cost <= books.bucket and not forced:
            books.bucket -= cost
            return None
        books.throttled += 1
        status = {"currentlyAvailable": books.bucket, "restoreRate": books.restore_rate}
        figures = {"requestedQueryCost": cost, "actualQueryCost": None, "throttleStatus": status}
        return {"errors": [_error("Throttled", "THROTTLED")], "extensions": {"cost": figures}}


def _error(message, code):
    return {"message": message, "extensions": {"code": code}}


@cache
def _checked(query):
    document = graphql.parse(query)
    if errors := execution.validate(document):
        return document, errors, 0
    [operation] = document.definitions
    is_mutation = operation.operation.value == "mutation"
    cost = 10 if is_mutation else _cost(operation)
    too_costly = [_error(f"Query cost is {cost}.", "MAX_COST_EXCEEDED")] if cost > MAX_COST else []
    return document, too_costly, cost


def _cost(node):
    """An object costs one point, and a connection two, plus its nodes as often as asked for."""
    total = 0
    for field in node.selection_set.selections:
        if field.selection_set:
            first = [
                a.value.value
                for a in getattr(field, "arguments", None) or ()
                if a.name.value == "first"
            ]
            nodes = [f for f in field.selection_set.selections if first and f.name.value == "nodes"]
            total += 2 + int(first[0]) * (1 + _cost(nodes[0])) if nodes else 1 + _cost(field)
    return total
