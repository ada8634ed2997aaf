"""Simulated WooCommerce shops over HTTPS.

Besides the usual faults, a refund can meet `crash`, which saves it and never calls the gateway,
or `gateway_timeout`, where the gateway pays and WooCommerce deletes the refund. A new order can
meet `crash` too, which leaves it unpaid. `page` is a firewall's HTML under HTTP 200.
"""

import asyncio
import ssl
from base64 import b64encode
from uuid import uuid4

import trustme
from aiohttp import web

from tests.simulators.faults import interfere
from tests.simulators.server import Server
from tests.simulators.woocommerce import api, real
from tests.simulators.woocommerce.books import Books
from tests.simulators.woocommerce.calls import Error


class WooCommerce(Server):
    def __init__(self, folder):
        authority, self.shops = trustme.CA(), {}
        self.authority = authority  # The site trusts only this, so mail servers use it too.
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(self.tls)
        # The process has one outbound client, which must trust a contributor's shop too.
        (folder / "authority.pem").write_bytes(authority.cert_pem.bytes() + real.authorities())
        self.environment = {"SSL_CERT_FILE": str(folder / "authority.pem")}

    def open(self):
        name = uuid4().hex[:8]
        self.shops[name] = Books(f"{self.address}/{name}")
        return self.shops[name]

    def routes(self):
        return [
            web.route("*", "/{shop}/wp-json/wc/v3/{path:.*}", self._serve),
            web.get("/{shop}/wp-json/wc/{path:store/v1/.*}", self._serve),
        ]

    async def _serve(self, request):
        if (books := self.shops.get(request.match_info["shop"])) is None:
            raise web.HTTPNotFound
        acts = request.method == "POST"
        given = await request.json() if acts else None
        try:
            _authenticate(books, request)
            fault = books.next_fault(acts=acts)
            await interfere(request, fault, "before")
            if fault in ("429", "500", "page"):
                return web.Response(status=200 if fault == "page" else int(fault), text="<p>")
            books.posts += [(request.path, given)] if acts else []
            answer = await asyncio.shield(_carry_out(books, request, given, fault))
        except Error as error:
            return web.json_response(error.body, status=error.status)
        await interfere(request, fault, "after")
        if fault in ("500_after", "crash"):
            raise web.HTTPInternalServerError
        return web.json_response(answer, status=201 if _is_a_refund(request) else 200)


def _authenticate(books, request):
    if request.match_info["path"].startswith("store/"):
        return
    basic = b64encode(f"{books.key}:{books.secret}".encode()).decode()
    if request.headers.get("Authorization") != f"Basic {basic}":
        raise Error(401, "woocommerce_rest_authentication_error", "Consumer secret is invalid.")
    if request.method == "POST" and not books.can_write:
        raise Error(401, "woocommerce_rest_authentication_error", "The key may only read.")


def _is_a_refund(request):
    return request.method == "POST" and request.path.endswith("/refunds")


async def _carry_out(books, request, given, fault):
    path, query = request.match_info["path"], dict(request.query)
    query["include_meta[]"] = request.query.getall("include_meta[]", [])
    answer = api.answer(books, request.method, path, query, given, fault)
    if request.method == "GET":
        books.gets.append((path, query, answer))
    if _is_a_refund(request) and books.on_commit:
        await books.on_commit(books.refunds[int(path.split("/")[1])][0])
    return answer
