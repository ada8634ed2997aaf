"""A Shopify shop's own records, and what its staff do in the admin."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from itertools import count
from uuid import uuid4

from tests.simulators.faults import Faulty

serials = count(5000)


def gid(kind):
    return f"gid://shopify/{kind}/{next(serials)}"


def now():
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class UserError(Exception):
    pass


@dataclass
class Books(Faulty):
    platform = "shopify"

    address: str = field(default_factory=lambda: f"s{uuid4().hex[:12]}.myshopify.com")
    key: str = field(default_factory=lambda: uuid4().hex)
    secret: str = field(default_factory=lambda: f"shpss_{uuid4().hex}")
    scopes: tuple = ("write_orders", "write_returns")
    shares_customer_data: bool = True
    tokens: dict = field(default_factory=dict)  # Each one's expiry.
    token_seconds: int = 86399

    bucket: float = 2000
    restore_rate: float = 100_000
    throttled: int = 0

    orders: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)
    jobs: dict = field(default_factory=dict)
    posts: list = field(default_factory=list)
    searches: list = field(default_factory=list)
    new_status: str = "SUCCESS"
    jobs_wait: bool = False

    def add(self, order):
        """From a shop file's row. Discount and tax are spread over the lines."""
        lines = [(line, Decimal(line["unit_price"]) * line["quantity"]) for line in order["lines"]]

        def part(name, price):
            return round(Decimal(order.get(name, 0)) * price / sum(p for _, p in lines), 2)

        place = order.get("address")
        made = self.orders[gid("Order")] = {
            "name": order["number"],
            "email": order["email"],
            "currency": order["currency"],
            "confirmation": uuid4().hex[:9].upper(),
            "created": now(),
            "cancelled": None,
            "shipping": Decimal(order.get("shipping", 0)),
            "address": place and {"firstName": "Ada", "lastName": "Amsel", "phone": "+15555550100"}
            | {name: place[name] for name in ("address1", "city", "zip")}
            | {"provinceCode": place["state"], "countryCode": place["country"]},
            "lines": [
                line | {"id": gid("LineItem"), "sent_as": gid("FulfillmentLineItem")}
                | {"discount": part("discount", price), "tax": part("tax", price)}
                for line, price in lines
            ],
            "parcels": [],
            "transactions": [],
            "refunds": [],
            "returns": [],
            "disputes": [],
        }  # fmt: skip
        for charge in order["payments"]:
            gateway = "manual" if charge["method_id"] == "bank" else "shopify_payments"
            self._transaction(made, "SALE", charge["amount"], gateway=gateway)
        if order["status"] != "unfulfilled":
            self.ship(order["number"], order.get("tracking", ()), order["status"] == "delivered")
        return made

    def named(self, number):
        return next(order for order in self.orders.values() if order["name"] == number)

    def ship(self, number, tracking=(), arrived=False):
        parcel = {"status": "SUCCESS", "deliveredAt": now() if arrived else None}
        self.named(number)["parcels"] += [
            parcel | {"trackingInfo": [{"number": n} for n in tracking]}
        ]

    def gone(self, number):
        return [int(t["amount"] * 100) for t in self._refunded(self.named(number))]

    def is_cancelled(self, number):
        return bool(self.named(number)["cancelled"])

    def recipient(self, number):
        address = self.named(number)["address"]
        return address.get("firstName"), address["address1"]

    def refund_by_hand(self, number, amount, units=None, **fields):
        order = self.named(number)
        payment = {"parentId": order["transactions"][0]["id"], "amount": amount, "kind": "REFUND"}
        items = [
            {"lineItemId": line["id"], "quantity": units[line["name"]]}
            for line in order["lines"]
            if line["name"] in (units or ())
        ]
        self.refund(order, {"transactions": [payment], "refundLineItems": items, **fields})

    def refund(self, order, given):
        items = {
            item["lineItemId"]: item["quantity"] for item in given.get("refundLineItems") or ()
        }
        lines = {line["id"]: line for line in order["lines"]}
        if any(n > self.refundable(order, lines[id]) for id, n in items.items()):
            raise UserError("Quantity cannot refund more items than were purchased")
        if given.get("currency", order["currency"]) != order["currency"]:
            raise UserError("Currency must match parent transaction")
        payments = given.get("transactions") or ()
        for payment in payments:
            [parent] = [t for t in order["transactions"] if t["id"] == payment["parentId"]]
            gone = sum(t["amount"] for t in self._refunded(order) if t["parent"] == parent["id"])
            if payment["kind"] != "REFUND" or Decimal(payment["amount"]) > parent["amount"] - gone:
                raise UserError("Refund amount is greater than net payment received")
        made = [
            self._transaction(order, "REFUND", p["amount"], p["parentId"], self.new_status)
            for p in payments
        ]
        refund = {"id": gid("Refund"), "note": given.get("note"), "items": items, "paid": made}
        refund |= {"shipping": bool(given.get("shipping")), "return": given.get("return")}
        order["refunds"].append(refund)
        return refund

    def refundable(self, order, line):
        return line["quantity"] - sum(r["items"].get(line["id"], 0) for r in order["refunds"])

    def returnable(self, order, line):
        standing = [r for r in order["returns"] if r["status"] in ("REQUESTED", "OPEN")]
        held = sum(e["quantity"] for r in standing for e in r["lines"] if e["line"] is line)
        return self.refundable(order, line) - held

    def process_return(self, number, amount):
        order = self.named(number)
        entry = order["returns"][-1]
        units = {e["line"]["name"]: e["quantity"] for e in entry["lines"]}
        self.refund_by_hand(number, amount, units, **{"return": entry["id"]})
        entry["status"] = "CLOSED"

    def run_jobs(self, error=None):
        for job in (job for job in self.jobs.values() if job["status"] == "STARTED"):
            job["status"] = "FAILED" if error else "SUCCEEDED"
            job["errors"] = [{"message": error}] if error else []
            job["subject"]["cancelled"] = None if error else now()

    def _refunded(self, order):
        refunds = (t for t in order["transactions"] if t["kind"] == "REFUND")
        return [t for t in refunds if t["status"] not in ("FAILURE", "ERROR")]

    def _transaction(self, order, kind, amount, parent=None, status="SUCCESS", gateway=None):
        made = {"id": gid("OrderTransaction"), "kind": kind, "amount": Decimal(amount)}
        made |= {"status": status, "parent": parent, "gateway": gateway, "createdAt": now()}
        order["transactions"].append(made)
        return made
