"""WooCommerce's orders and refunds over HTTPS, with no idempotency and a loose search.

Besides the usual faults, a refund can meet `crash`, which saves it and never calls the gateway,
or `gateway_timeout`, where the gateway pays and WooCommerce deletes the refund. `page` is a
firewall's HTML under HTTP 200.
"""

import asyncio
import ssl
from base64 import b64encode
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count
from uuid import uuid4

import trustme
from aiohttp import web

from tests.simulators.faults import Faulty, interfere
from tests.simulators.server import Server

CANNOT_REFUND = "woocommerce_rest_cannot_create_order_refund"
GATEWAYS = {"stripe": ["products", "refunds"], "bacs": ["products"]}
STATUSES = {"unfulfilled": "processing", "cancelled": "cancelled"}
serials = count(700)


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S")


class Error(Exception):
    def __init__(self, status, code, message):
        self.status, self.body = status, {"code": code, "message": message, "data": status}


@dataclass
class Books(Faulty):
    platform = "woocommerce"

    address: str
    key: str = field(default_factory=lambda: f"ck_{uuid4().hex}")
    secret: str = field(default_factory=lambda: f"cs_{uuid4().hex}")
    can_write: bool = True
    orders: dict = field(default_factory=dict)
    refunds: dict = field(default_factory=dict)
    paid: dict = field(default_factory=dict)  # The gateway's own books.
    posts: list = field(default_factory=list)

    def add(self, order):
        """From a shop file's row. Its number is not its id, as under a renumbering plugin."""
        prices = [Decimal(line["unit_price"]) * line["quantity"] for line in order["lines"]]

        def part(name, price):
            return Decimal(order.get(name, 0)) * price / sum(prices)

        id, place = next(serials), order.get("address", {})
        is_card = order["payments"][0]["method_id"] != "bank"
        self.refunds[id], self.paid[id] = [], []
        self.orders[id] = {
            "id": id,
            "number": order["number"].lstrip("#"),
            "status": STATUSES.get(order["status"], "completed"),
            "currency": order["currency"],
            "date_created_gmt": now(),
            "date_paid_gmt": now(),
            "date_completed_gmt": None if order["status"] in STATUSES else now(),
            "discount_total": order.get("discount", "0.00"),
            "shipping_total": order.get("shipping", "0.00"),
            "shipping_tax": "0.00",
            "total": str(sum(Decimal(charge["amount"]) for charge in order["payments"])),
            "billing": {"email": order["email"]},
            "shipping": {"first_name": "Ada", "address_2": "", "postcode": place.get("zip", "")}
            | {"address_1": place.get("address1", "")}
            | {name: place.get(name, "") for name in ("city", "state", "country")},
            "payment_method": "stripe" if is_card else "bacs",
            "payment_method_title": "Visa 4242" if is_card else "Direct bank transfer",
            "line_items": [
                {"id": next(serials), "name": line["name"].replace("&", "&amp;"), "sku": ""}
                | {"quantity": line["quantity"], "subtotal": f"{price:.2f}", "meta_data": []}
                | {"total": f"{price - part('discount', price):.2f}"}
                | {"total_tax": f"{part('tax', price):.2f}"}
                | {"taxes": [{"id": 75, "total": f"{part('tax', price):.6f}"}]}
                for line, price in zip(order["lines"], prices, strict=True)
            ],
            "shipping_lines": [
                {"id": next(serials), "total": order.get("shipping", "0"), "taxes": []}
            ],
            "refunds": [],
        }
        return self.orders[id]

    def named(self, number):
        return next(o for o in self.orders.values() if o["number"] == number.lstrip("#"))

    def ship(self, number):
        self.named(number).update(status="completed", date_completed_gmt=now())

    def gone(self, number):
        return self.paid[self.named(number)["id"]]

    def is_cancelled(self, number):
        order = self.named(number)
        return order["status"] in ("cancelled", "refunded") and not order["date_completed_gmt"]

    def recipient(self, number):
        address = self.named(number)["shipping"]
        return address["first_name"], address["address_1"]

    def refund_by_hand(self, number, amount, units=None):
        order = self.named(number)
        items = [
            {"id": line["id"], "quantity": units[line["name"]]}
            for line in order["line_items"]
            if line["name"] in (units or ())
        ]
        given = {"amount": amount, "line_items": items}
        self.refund(order, given | {"api_refund": order["payment_method"] == "stripe"})

    def refund(self, order, given, fault=None):
        amount, made = Decimal(given["amount"]), self.refunds[order["id"]]
        left = Decimal(order["total"]) - sum(Decimal(refund["amount"]) for refund in made)
        if amount > left:
            raise Error(500, CANNOT_REFUND, "Invalid refund amount.")
        pays = given.get("api_refund", True)
        if pays and "refunds" not in GATEWAYS[order["payment_method"]]:
            cause = "The payment gateway for this order does not support automatic refunds."
            raise Error(500, CANNOT_REFUND, cause)
        if pays and fault != "crash":
            self.paid[order["id"]].append(int(amount * 100))
        if fault == "gateway_timeout":
            raise Error(500, CANNOT_REFUND, "cURL error 28: Operation timed out")
        parts = [
            {"quantity": -part["quantity"], "asked": part}
            | {"meta_data": [{"key": "_refunded_item_id", "value": str(part["id"])}]}
            for part in given.get("line_items", ())
        ]
        refund = {
            "id": next(serials),
            "date_created_gmt": now(),
            "amount": given["amount"],
            "reason": given.get("reason", ""),
            "refunded_payment": pays and fault != "crash",
            "line_items": [part for part in parts if part["quantity"]],
            "shipping_lines": [part for part in parts if not part["quantity"]],
        }
        made.insert(0, refund)
        order["refunds"].append({"id": refund["id"], "total": f"-{amount}"})
        order["status"] = "refunded" if amount == left else order["status"]
        return refund


class WooCommerce(Server):
    def __init__(self, folder):
        authority, self.shops = trustme.CA(), {}
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert("127.0.0.1").configure_cert(self.tls)
        authority.cert_pem.write_to_path(folder / "authority.pem")
        self.environment = {"SSL_CERT_FILE": str(folder / "authority.pem")}

    def open(self):
        name = uuid4().hex[:8]
        self.shops[name] = Books(f"{self.address}/{name}")
        return self.shops[name]

    def routes(self):
        base = "/{shop}/wp-json/wc/v3"
        return [
            web.get(f"{base}/payment_gateways", self._guard(_gateways)),
            web.get(f"{base}/orders", self._guard(_search)),
            web.post(f"{base}/orders/batch", self._guard(_batch)),
            web.get(base + r"/orders/{id:\d+}", self._guard(_read)),
            web.post(base + r"/orders/{id:\d+}", self._guard(_update)),
            web.get(base + r"/orders/{id:\d+}/refunds", self._guard(_refunds)),
            web.post(base + r"/orders/{id:\d+}/refunds", self._guard(_refund)),
        ]

    def _guard(self, handler):
        async def serve(request):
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
                answer = await asyncio.shield(handler(books, request, given, fault))
            except Error as error:
                return web.json_response(error.body, status=error.status)
            await interfere(request, fault, "after")
            if fault in ("500_after", "crash"):
                raise web.HTTPInternalServerError
            return web.json_response(answer, status=201 if handler is _refund else 200)

        return serve


def _authenticate(books, request):
    basic = b64encode(f"{books.key}:{books.secret}".encode()).decode()
    if request.headers.get("Authorization") != f"Basic {basic}":
        raise Error(401, "woocommerce_rest_authentication_error", "Consumer secret is invalid.")
    if request.method == "POST" and not books.can_write:
        raise Error(401, "woocommerce_rest_authentication_error", "The key may only read.")


def _page(request, found):
    size, page = int(request.query.get("per_page", 10)), int(request.query.get("page", 1))
    if size > 100:
        raise Error(400, "rest_invalid_param", "Invalid parameter(s): per_page")
    return found[size * (page - 1) : size * page]


def _order(books, request):
    if (order := books.orders.get(int(request.match_info["id"]))) is None:
        raise Error(404, "woocommerce_rest_shop_order_invalid_id", "Invalid ID.")
    return order


async def _gateways(*_request):
    return [{"id": id, "method_supports": supports} for id, supports in GATEWAYS.items()]


async def _batch(*_request):
    return []


async def _search(books, request, *_rest):
    text = request.query.get("search", "").lower()
    found = [o for o in books.orders.values() if text in f"{o['number']} {o['billing']}".lower()]
    return _page(request, found[::-1])


async def _read(books, request, *_rest):
    return _order(books, request)


async def _update(books, request, given, _fault):
    order = _order(books, request)
    order["shipping"] |= given.get("shipping", {})
    order["status"] = given.get("status", order["status"])
    return order


async def _refunds(books, request, *_rest):
    return _page(request, books.refunds[_order(books, request)["id"]])


async def _refund(books, request, given, fault):
    made = books.refund(_order(books, request), given, fault)
    if books.on_commit:
        await books.on_commit(made)
    return made
