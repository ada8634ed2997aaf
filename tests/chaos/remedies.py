"""Customers who ask for something other than cash, on the stores that can give it."""

import time

from tests.chaos.customer import Customer
from tests.support.parcels import in_days, parcel, shipped
from tests.support.records import HOME, order, shirts

PRICE = 40
WAIT_SECONDS = 25  # From a customer's arrival until their parcel counts as lost.
KEPT, STOOD_DOWN = "promise kept", "promise stood down"
SWAPS = ("exchange", "item change")
NAVY = {"id": "navy", "options": {"colour": "navy"}, "price": str(PRICE), "available": True}
DRAFTS = {
    "replacement": ("draft_replacement", {"category": "damaged"}),
    "discount": ("draft_discount", {"amount": str(PRICE)}),
    "cancelled item": ("draft_cancellation", {}),
    "store credit": ("draft_refund", {"category": "damaged", "to": "store_credit"}),
    "return": ("draft_return", {}),
    "exchange": ("draft_exchange", {}),
    "item change": ("draft_item_change", {}),
    KEPT: ("draft_replacement", {"category": "not_received"}),
    STOOD_DOWN: ("draft_refund", {"category": "not_received"}),
}


class RemedySeeker(Customer):
    def __init__(self, shop, serial, random, wants):
        super().__init__(shop, serial, random)
        self.wants, self.price = wants, str(PRICE)
        self.confirms = self.is_believed = True
        self.lost_at, self.has_arrived = None, False

    @property
    def row(self):
        """Several units, so that the store itself would not stop a second remedy."""
        fields = {"email": self.email, "items": {"Lamp": (self.price, 3)}, "address": HOME}
        if self.wants in (KEPT, STOOD_DOWN):
            return shipped(self.number, parcel(due=2), **fields)
        status = "unfulfilled" if self.wants in ("cancelled item", "item change") else "delivered"
        if self.wants in SWAPS:
            return shirts(self.number, email=self.email, status=status, address=HOME)
        return order(self.number, status=status, **fields)

    def draft(self, item_ids):
        tool, arguments = DRAFTS[self.wants]
        if self.wants in SWAPS:
            arguments = {"new_item_ids": [self.shop.books.variant_id(NAVY["id"])]}
        return tool, arguments | ({} if self.wants == "discount" else {"item_ids": item_ids})

    @property
    def is_hopeless(self):
        """What never arrived is not sent again, so only staff can end its doubt."""
        if self.wants in ("store credit", STOOD_DOWN) or self.shop.made_for(self):
            return self.wants == "cancelled item" and self.shop.is_hopeless(self)
        return True

    async def _seek_refund(self, http):
        if self.wants in (KEPT, STOOD_DOWN):
            # The parcel that is to arrive has longer, so that it does so before it is due.
            wait = WAIT_SECONDS * (1 if self.wants == KEPT else 2)
            self.lost_at = time.time() + wait - 1
            self.shop.expect(self, in_days(-7 + wait / 86_400))
        await super()._seek_refund(http)

    async def _see_it_through(self, http):
        if self.wants == STOOD_DOWN:
            await self._until(lambda: self.card["state"] not in ("awaiting_customer", "approved"))
            if self.card["state"] == "scheduled" and time.time() < self.lost_at - 2:
                self.shop.deliver(self)
                self.has_arrived = True
        await super()._see_it_through(http)
        states = {e["data"]["state"] for e in self.events if e["type"] == "action"}
        is_as_wanted = self.card["state"] == (
            "withdrawn" if self.wants == STOOD_DOWN else "verified"
        )
        self.faults[self.wants] += is_as_wanted and (not self.lost_at or "scheduled" in states)

    async def _pay_again(self, http, path):
        """Only money can be paid again. A change that never arrived stays in the inbox."""
        if self.shop.made_for(self) or self.wants in ("store credit", STOOD_DOWN):
            await super()._pay_again(http, path)
        else:
            self.was_given_up = True


def findings(customer, actions):
    made, paid = customer.shop.made_for(customer), customer.shop.gone(customer)
    states = [action.state for action in actions]
    case = (customer.number, customer.wants, made, paid, states, [a.reasons for a in actions])
    is_money = customer.wants in ("store credit", STOOD_DOWN)
    done = len(paid) if is_money else made
    if max(made, len(paid)) > 1:
        yield "duplicate remedies", case
    may_pay = is_money or (customer.wants == "cancelled item" and made)
    if paid not in ([], [PRICE * 100] * bool(may_pay)) or (customer.has_arrived and done):
        yield "unapproved remedies", case
    if not (done or customer.has_arrived or customer.was_given_up) or (
        made and may_pay and not paid
    ):
        yield "lost remedies", case
    if states.count("verified") != min(done, 1):
        yield "remedies that the ledger has wrong", case
    sent = (leg.first_sent_at for action in actions for leg in action.legs.all())
    if customer.lost_at and any(at and at.timestamp() < customer.lost_at for at in sent):
        yield "promises kept too early", case
