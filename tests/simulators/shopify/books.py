"""A Shopify shop's own records, and what its staff do in the admin."""

from dataclasses import dataclass, field
from decimal import Decimal
from uuid import uuid4

from tests.simulators.faults import Faulty
from tests.simulators.shopify import sales
from tests.simulators.shopify.sales import gid, now

FAILED = ("FAILURE", "ERROR")
GATEWAYS = {"bank": "manual", "gift": "gift_card"}


class UserError(Exception):
    pass


def _moment(text):
    """A shop file may give only the day."""
    return f"{text}T12:00:00Z" if text and "T" not in text else text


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
    cut_lists: dict = field(default_factory=dict)  # How many "refunds" or "transactions" it shows.
    # Where prices include tax, the schema does not say whether refunded shipping does.
    refunded_shipping_is_net: bool = False

    def add(self, order):
        """From a shop file's row, with the extras that `sales.of` takes."""
        place = order.get("address")
        made = self.orders[gid("Order")] = sales.of(order) | {
            "name": order["number"],
            "email": order["email"],
            "currency": order["currency"],
            "confirmation": uuid4().hex[:9].upper(),
            "created": _moment(order.get("placed_at")) or now(),
            "cancelled": None,
            "address": place and {"firstName": "Ada", "lastName": "Amsel", "phone": "+15555550100"}
            | {name: place[name] for name in ("address1", "city", "zip")}
            | {"provinceCode": place["state"], "countryCode": place["country"]},
            "parcels": [],
            "shown_as": None,  # In place of the fulfilment status that its parcels give it.
            "fulfillment_orders": [{"status": "OPEN", "requestStatus": "UNSUBMITTED"}],
            "transactions": [],
            "refunds": [],
            "returns": [],
            "disputes": [],
        }  # fmt: skip
        for charge in order["payments"]:
            self._charge(made, charge["amount"], charge["method_id"])
        if order["status"] != "unfulfilled":
            arrived = order["status"] == "delivered" and (
                _moment(order.get("delivered_at")) or True
            )
            due = _moment(order.get("delivery_date"))
            self._ship(made, order.get("tracking", ()), arrived, None, due)
        return made

    def named(self, number):
        return next(order for order in self.orders.values() if order["name"] == number)

    def ship(self, number, tracking=(), arrived=False, units=None, due=None):
        """All that is waiting, unless `units` names some. `arrived` may say when."""
        return self._ship(self.named(number), tracking, arrived, units, due)

    def gone(self, number):
        return [int(t["amount"] * 100) for t in self._refunded(self.named(number))]

    def is_cancelled(self, number):
        return bool(self.named(number)["cancelled"])

    def recipient(self, number):
        address = self.named(number)["address"]
        return address.get("firstName"), address["address1"]

    def edit(self, number, **changes):
        sales.edit(self.named(number), **changes)

    def collect(self, number, amount):
        self._charge(self.named(number), amount, "visa")

    def refund_by_hand(self, number, amount, units=None, **fields):
        """Out of each payment in turn. With no amount, it only marks the units as refunded."""
        order, rest, payments = self.named(number), Decimal(amount), []
        for paid in (t for t in order["transactions"] if t["kind"] == "SALE"):
            if part := min(rest, self._left_of(order, paid)):
                payments.append({"parentId": paid["id"], "amount": part, "kind": "REFUND"})
                rest -= part
        if rest:
            raise UserError("Refund amount is greater than net payment received")
        items = [
            {"lineItemId": line["id"], "quantity": units[line["name"]]}
            for line in order["lines"]
            if line["name"] in (units or ())
        ]
        return self.refund(order, {"transactions": payments, "refundLineItems": items, **fields})

    def fail_late(self, number):
        """The bank sends back the newest refund that had been paid."""
        paid = [t for t in self._refunded(self.named(number)) if t["status"] == "SUCCESS"]
        paid[-1] |= {"status": "FAILURE", "errorCode": "CARD_DECLINED"}
        return paid[-1]

    def refund(self, order, given):
        items = {
            item["lineItemId"]: item["quantity"] for item in given.get("refundLineItems") or ()
        }
        lines = {line["id"]: line for line in order["lines"]}
        if any(not 0 < n <= sales.refundable(order, lines[id]) for id, n in items.items()):
            raise UserError("Quantity cannot refund more items than were purchased")
        if given.get("currency", order["currency"]) != order["currency"]:
            raise UserError("Currency must match parent transaction")
        shipping = sales.shipping_to_refund(order, given.get("shipping") or {})
        if given.get("shipping") and not shipping:
            raise UserError("Shipping has been refunded already")
        duties = sales.duties_to_refund(order, given.get("refundDuties") or (), items)
        if not all(duties.values()):
            raise UserError("There is nothing to refund of that duty")
        payments = given.get("transactions") or ()
        for payment in payments:
            [parent] = [t for t in order["transactions"] if t["id"] == payment["parentId"]]
            is_too_much = Decimal(payment["amount"]) > self._left_of(order, parent)
            if payment["kind"] != "REFUND" or is_too_much:
                raise UserError("Refund amount is greater than net payment received")
        made = [
            self._transaction(order, "REFUND", p["amount"], p["parentId"], self.new_status)
            for p in payments
        ]
        if not (items or shipping or duties):  # It first pays what an edit left owing.
            order["outstanding"] += min(
                sum(t["amount"] for t in made), max(0, -order["outstanding"])
            )
        facts = {"note": given.get("note"), "paid": made, "return": given.get("return")}
        return sales.book_refund(order, items, shipping, duties=duties, **facts)

    def returnable(self, order, line):
        standing = [r for r in order["returns"] if r["status"] in ("REQUESTED", "OPEN")]
        held = sum(e["quantity"] for r in standing for e in r["lines"] if e["line"] is line)
        return min(sales.refundable(order, line), sales.shipped(order, line)) - held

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
            if not error:
                order = job["subject"]
                order["cancelled"] = now()
                left = {line["id"]: sales.refundable(order, line) for line in order["lines"]}
                sales.book_refund(order, {id: n for id, n in left.items() if n}, {})

    def _ship(self, order, tracking, arrived, units, due):
        sent = {
            line["id"]: units.get(line["name"], 0) if units else sales.waiting(order, line)
            for line in order["lines"]
        }
        parcel = {
            "id": gid("Fulfillment"),
            "status": "SUCCESS",
            "requiresShipping": True,
            "deliveredAt": now() if arrived is True else arrived or None,
            "estimatedDeliveryAt": due,
            "trackingInfo": [{"number": n} for n in tracking],
            "units": {id: n for id, n in sent.items() if n},
        }
        order["parcels"].append(parcel)
        return parcel

    def _refunded(self, order):
        refunds = (t for t in order["transactions"] if t["kind"] == "REFUND")
        return [t for t in refunds if t["status"] not in FAILED]

    def _left_of(self, order, payment):
        gone = sum(t["amount"] for t in self._refunded(order) if t["parent"] == payment["id"])
        return payment["amount"] - gone

    def _charge(self, order, amount, method):
        self._transaction(order, "SALE", amount, gateway=GATEWAYS.get(method, "shopify_payments"))
        order["outstanding"] -= Decimal(amount)

    def _transaction(self, order, kind, amount, parent=None, status="SUCCESS", gateway=None):
        gateway = gateway or next(t["gateway"] for t in order["transactions"] if t["id"] == parent)
        made = {"id": gid("OrderTransaction"), "kind": kind, "amount": Decimal(amount)}
        made |= {"status": status, "parent": parent, "gateway": gateway, "createdAt": now()}
        order["transactions"].append(made)
        return made
