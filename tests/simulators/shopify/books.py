"""A Shopify shop's own records, and what its staff do in the admin."""

from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from uuid import uuid4

from tests.simulators.faults import Faulty
from tests.simulators.shopify import parcels, sales
from tests.simulators.shopify.catalog import Catalog, restock
from tests.simulators.shopify.sales import gid, moment, now

FAILED = ("FAILURE", "ERROR")
GATEWAYS = {"bank": "manual", "gift": "gift_card"}
STORE_CREDIT = "shopify_store_credit"
VERSION_1_SCOPES = ("write_orders", "write_returns")
SCOPES = (
    *VERSION_1_SCOPES,
    *("read_products", "read_locations", "read_customers", "write_order_edits", "write_discounts"),
    "write_store_credit_account_transactions",
)


class UserError(Exception):
    pass


def _cancelled(order, items):
    lines = {line["id"]: line for line in order["lines"]}
    asked = [item for item in items if item.get("restockType") == "CANCEL"]
    if not all(item.get("locationId") for item in asked):
        raise UserError("You need to set a location to restock items")
    found = [(lines[item["lineItemId"]], item["quantity"]) for item in asked]
    if any(units > sales.waiting(order, line) for line, units in found):
        raise UserError("Quantity cannot be more than is unfulfilled")
    return found


@dataclass
class Books(Faulty):
    platform = "shopify"

    address: str = field(default_factory=lambda: f"s{uuid4().hex[:12]}.myshopify.com")
    key: str = field(default_factory=lambda: uuid4().hex)
    secret: str = field(default_factory=lambda: f"shpss_{uuid4().hex}")
    scopes: tuple = SCOPES
    currency: str = "USD"
    customer_accounts: str = "NEW_CUSTOMER_ACCOUNTS"
    shares_customer_data: bool = True
    tokens: dict = field(default_factory=dict)  # Each one's expiry.
    token_seconds: int = 86399

    bucket: float = 2000
    restore_rate: float = 100_000
    throttled: int = 0

    orders: dict = field(default_factory=dict)
    catalog: Catalog = field(default_factory=Catalog)
    customers: dict = field(default_factory=dict)  # By email.
    discounts: dict = field(default_factory=dict)  # By code.
    open_edits: dict = field(default_factory=dict)
    stages_like_reads: bool = False  # An edit's steps before its commit meet `read_faults`.
    search_lags: bool = False  # A new order is not found until `index` is called.
    product_searches: list = field(default_factory=list)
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
        """From a shop file's row, with the extras that `sales.of` takes.

        It may also be a `guest` order, and have an `exchange_rate` to the shop's currency.
        """
        place = order.get("address")
        made = self.orders[gid("Order")] = sales.of(order) | {
            "name": order["number"],
            "email": order["email"],
            "currency": order["currency"],
            "confirmation": uuid4().hex[:9].upper(),
            "customer": None if order.get("guest") else self._customer(order["email"]),
            "exchange_rate": Decimal(order.get("exchange_rate", 1)),
            "source": None,
            "tags": [],
            "attributes": [],
            "metafields": {},
            "is_indexed": True,
            "created": moment(order.get("placed_at")) or now(),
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
        for line, given in zip(made["lines"], order["lines"], strict=False):
            if "variant" not in given:
                line["variant"] = self.catalog.variant_for(line)
        parcels.ship_from_row(made, order)
        return made

    def add_product(self, row, **visibility):
        """From a shop file's row. Gives its id. `visibility` is `status` or `published_at`."""
        return self.catalog.add(row, **visibility)["id"].rpartition("/")[2]

    def variant_id(self, key):
        """Shopify's id for a shop file's."""
        return self.catalog.named(key)["id"].rpartition("/")[2]

    def stock(self, key):
        return self.catalog.named(key)["stock"]

    def credit(self, email):
        """The customer's store credit, in cents."""
        return int(sum(self.customers[email]["credit"].values()) * 100)

    def replacements(self):
        """The orders that an app has made."""
        return [order for order in self.orders.values() if order["source"]]

    def index(self):
        for order in self.orders.values():
            order["is_indexed"] = True

    def next_number(self):
        digits = ("".join(filter(str.isdigit, order["name"])) for order in self.orders.values())
        return f"#{max(int(one or 0) for one in digits) + 1}"

    def named(self, number):
        return next(order for order in self.orders.values() if order["name"] == number)

    def ship(self, number, tracking=(), arrived=False, units=None, due=None, **label):
        """All that is waiting, unless `units` names some. `arrived` may say when.

        `label` is the `carrier` and the `url`.
        """
        return parcels.ship(self.named(number), tracking, arrived, units, due, **label)

    def scan(self, number, status, at=None, place=None, text=None, parcel=-1):
        """The carrier reports on the newest parcel, or on the one at that position."""
        parcels.scan(self.named(number)["parcels"][parcel], status, at, place, text)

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

    def credit_by_hand(self, number, amount):
        order = self.named(number)
        credit = {"amount": {"amount": amount, "currencyCode": order["currency"]}}
        return self.refund(order, {"refundMethods": [{"storeCreditRefund": credit}]})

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
        credits = [one["storeCreditRefund"]["amount"] for one in given.get("refundMethods") or ()]
        self._check_money(order, payments, credits)
        for line, units in _cancelled(order, given.get("refundLineItems") or ()):
            restock(line["variant"], units)
        made = [
            self._transaction(order, "REFUND", p["amount"], p["parentId"], self.new_status)
            for p in payments
        ]
        for credit in credits:
            order["customer"]["credit"][order["currency"]] += Decimal(credit["amount"])
            made.append(self._transaction(order, "REFUND", credit["amount"], gateway=STORE_CREDIT))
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

    def process_return(self, number, amount, booked="as a refund"):
        """The newest return has arrived. Its exchange items join the order.

        The schema does not say how an even exchange is `booked`: "as a refund" of no money, only
        "on the line", whose quantities then fall, or "nowhere" but on the return.
        """
        order = self.named(number)
        entry = order["returns"][-1]
        units = {e["line"]["name"]: e["quantity"] for e in entry["lines"]}
        if booked == "as a refund":
            self.refund_by_hand(number, amount, units, **{"return": entry["id"]})
        for one in entry["lines"] * (booked == "on the line"):
            one["line"]["exchanged"] = one["line"].get("exchanged", 0) + one["quantity"]
        entry |= {"status": "CLOSED", "is_refunded": booked == "as a refund"}
        for new in entry["exchanges"]:
            order["lines"].append(sales.new_line(order, *new["line"]))

    def run_jobs(self, error=None):
        for job in (job for job in self.jobs.values() if job["status"] == "STARTED"):
            job["status"] = "FAILED" if error else "SUCCEEDED"
            job["errors"] = [{"message": error}] if error else []
            if not error:
                order = job["subject"]
                order["cancelled"] = now()
                left = {line["id"]: sales.refundable(order, line) for line in order["lines"]}
                sales.book_refund(order, {id: n for id, n in left.items() if n}, {})

    def _customer(self, email):
        new = {"id": gid("Customer"), "credit": Counter()}
        return self.customers.setdefault((email or "").lower(), new)

    def _check_money(self, order, payments, credits):
        for payment in payments:
            [parent] = [t for t in order["transactions"] if t["id"] == payment["parentId"]]
            is_too_much = Decimal(payment["amount"]) > self._left_of(order, parent)
            if payment["kind"] != "REFUND" or is_too_much:
                raise UserError("Refund amount is greater than net payment received")
        for credit in credits:
            if self.customer_accounts != "NEW_CUSTOMER_ACCOUNTS" or not order["customer"]:
                raise UserError("Store credit needs a customer, and new customer accounts")
            if credit["currencyCode"] != order["currency"]:
                raise UserError("Currency must match the order's presentment currency")
        received = sum(t["amount"] for t in order["transactions"] if t["kind"] == "SALE")
        going = (*payments, *credits, *self._refunded(order))
        if sum(Decimal(one["amount"]) for one in going) > received:
            raise UserError("Refund amount is greater than net payment received")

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
