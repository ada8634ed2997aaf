"""What one customer has at Stripe, and how it is invoiced."""

import time
from dataclasses import dataclass, field
from decimal import Decimal
from uuid import uuid4

from tests.simulators.faults import Faulty

MONTH, DAY = 30 * 86400, 86400


def made(prefix, object, **fields):
    return {
        "id": f"{prefix}_{uuid4().hex[:16]}",
        "object": object,
        "created": int(time.time()),
    } | fields


def listed(found):
    return {"object": "list", "data": list(found), "has_more": False, "url": "/"}


def price_of(price, units):
    """In cents."""
    if "tiers" in price:
        free, rest = price["tiers"]
        return round(max(0, units - int(free["up_to"])) * Decimal(rest["unit_amount_decimal"]))
    return round(units * Decimal(price.get("unit_amount_decimal") or price["unit_amount"]))


def _set_period(items, start):
    for item in items:
        item |= {"current_period_start": start, "current_period_end": start + MONTH}


@dataclass
class Customer(Faulty):
    """Its `faults` meet its meter events."""

    id: str
    subscriptions: list = field(default_factory=list)
    invoices: list = field(default_factory=list)
    usage: list = field(default_factory=list)  # Meter, time and value.
    identifiers: set = field(default_factory=set)
    events: list = field(default_factory=list)  # Webhooks that are still to be sent.
    card_works: bool = True
    card_needs_authentication: bool = False  # For a change of plan; renewals are exempt.
    holds_events: bool = False

    @property
    def subscription(self):
        return self.subscriptions[0]

    def used(self, meter, start=0, end=float("inf")):
        return sum(value for name, at, value in self.usage if name == meter and start <= at < end)

    def tell(self, type, subject):
        self.events.append((f"evt_{uuid4().hex}", type, dict(subject)))

    def subscribe(self, prices):
        items = listed(made("si", "subscription_item", price=price) for price in prices)
        subscription = made("sub", "subscription", customer=self.id, items=items, status="active")
        self.subscriptions.insert(
            0,
            subscription
            | {"cancel_at": None, "cancel_at_period_end": False, "pending_update": None},
        )
        self.tell("customer.subscription.created", self.subscription | {"status": "incomplete"})
        self.begin_period(int(time.time()), 0)
        return self.subscription

    def owed_for_usage(self):
        return sum(
            price_of(item["price"], self.used(item["price"]["meter"], item["current_period_start"]))
            for item in self.subscription["items"]["data"]
            if item["price"]["meter"]
        )

    def renew(self):
        """As if the period ended now."""
        if self.subscription["cancel_at"] or self.subscription["cancel_at_period_end"]:
            self.end(self.subscription)
        else:
            self.begin_period(int(time.time()) + 1, self.owed_for_usage())

    def begin_period(self, start, owed):
        items = self.subscription["items"]["data"]
        _set_period(items, start)
        self._invoice(items, owed, "subscription_cycle")
        self.collect()

    def hold_update(self, items, site):
        """The items replace the present ones once the invoice is paid."""
        self.drop_update()
        invoice = self._invoice(items, self.owed_for_usage(), "subscription_update")
        invoice["hosted_invoice_url"] = f"{site}/invoice/{self.id}"
        waiting = {"subscription_items": items, "expires_at": int(time.time()) + 23 * 3600}
        self.subscription["pending_update"] = waiting
        self.tell("invoice.payment_action_required", invoice)

    def authenticate(self):
        items = self.subscription["pending_update"]["subscription_items"]
        _set_period(items, int(time.time()))
        self.subscription.update(items=listed(items), pending_update=None)
        self.invoices[0]["status"] = "paid"
        self.tell("customer.subscription.pending_update_applied", self.subscription)

    def drop_update(self):
        if self.subscription["pending_update"]:
            self.subscription["pending_update"], self.invoices[0]["status"] = None, "void"
            self.tell("customer.subscription.pending_update_expired", self.subscription)

    def _invoice(self, items, owed, reason):
        owed += sum(price_of(item["price"], 1) for item in items if not item["price"]["meter"])
        number = f"MG-{len(self.invoices) + 1:04}"
        invoice = made("in", "invoice", customer=self.id, number=number, total=owed, status="open")
        self.invoices.insert(0, invoice | {"hosted_invoice_url": None, "billing_reason": reason})
        self.subscription["latest_invoice"] = invoice["id"]
        return self.invoices[0]

    def collect(self):
        for invoice in self.invoices:
            if invoice["status"] == "open":
                invoice["status"] = "paid" if self.card_works else "open"
                self.tell("invoice.paid" if self.card_works else "invoice.payment_failed", invoice)
        self.subscription["status"] = "active" if self.card_works else "past_due"
        self.tell("customer.subscription.updated", self.subscription)

    def end(self, subscription):
        subscription["status"] = "canceled"
        self.tell("customer.subscription.deleted", subscription)
