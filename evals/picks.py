"""What a case's customer picks when guided mode asks. A language model never sees it."""

from decimal import Decimal
from typing import Literal

from pydantic import Field

from agents.guided import state
from agents.guided.intents import Intent
from agents.guided.state import CANCEL, FLOW_BUTTONS, MORE_ITEMS, ORDER_BUTTONS, OTHER_ORDERS
from approvals.kinds.base import Destination
from approvals.policy.rules import Category, Frozen, Remedy
from chat.pickers import Answer, Offer, Units
from stores.orders import match_key
from stores.parsing import Id

FLOWS = {
    "refund": Intent.REFUND,
    "return": Intent.RETURN,
    "cancellation": Intent.CANCEL,
    "replacement": Intent.REFUND,
    "discount": Intent.REFUND,
}


class Picks(Frozen):
    """The picks that lead to one request."""

    after_turn: int = Field(1, ge=1, description="The message that they follow, counted from 1")
    kind: Literal["refund", "return", "cancellation", "replacement", "discount"]
    order: Id
    items: Units = Field({})
    shipping: bool = False
    reason: Category = Category.OTHER
    to: Destination = "original"
    # For a discount code. The customer never picks it, so it stands in for the policy's.
    goodwill_amount: Decimal | None = Field(None, gt=0, max_digits=15)

    def reply_to(self, offer: Offer, sent: list[str | Answer]) -> str | Answer | None:
        """The next message after those in `sent`, or None when the request is complete."""
        if CANCEL in sent or state.CANCEL_PICKED in sent:
            return None
        if any(isinstance(one, Answer) and one.reason for one in sent):
            return self._other_remedy(offer, sent)
        flow = FLOWS[self.kind]
        # A message that asks for one of these may have started another flow, such as an exchange.
        if not sent and (self.kind in ("replacement", "discount") or self.to == "store_credit"):
            return FLOW_BUTTONS[flow]
        if offer.picker:
            return self._answer(offer)
        for button in (state.CANCEL_PICKED, state.CANCEL_SOME):
            if flow == Intent.CANCEL and self.items and button in offer.choices:
                return button
        if ORDER_BUTTONS[flow] in offer.choices and ORDER_BUTTONS[flow] not in sent:
            return ORDER_BUTTONS[flow]
        can_start = FLOW_BUTTONS[flow] in offer.choices or not offer.choices
        return FLOW_BUTTONS[flow] if can_start and not sent else None

    def _other_remedy(self, offer: Offer, sent: list[str | Answer]) -> str | None:
        """The menu drafts the policy's first remedy, which may not be this one."""
        if self.kind == "cancellation":
            return None
        remedy = Remedy(self.to if self.to == "store_credit" else self.kind)
        button = state.REMEDY_BUTTONS[remedy]
        return button if button in offer.choices and button not in sent else None

    def _answer(self, offer: Offer) -> str | Answer:
        """It may be an option that was not offered, to test that the runtime refuses it."""
        picker = offer.picker
        assert picker is not None
        if picker.kind == "reason":
            return Answer(picker=picker.id, reason=self.reason)
        if picker.kind == "items":
            is_here = self.items.keys() <= {item.id for item in picker.items}
            if not is_here and MORE_ITEMS in offer.choices:
                return MORE_ITEMS
            return Answer(picker=picker.id, items=self.items, shipping=self.shipping)
        listed = {match_key(order.number): order.number for order in picker.orders}
        if match_key(self.order) not in listed and OTHER_ORDERS in offer.choices:
            return OTHER_ORDERS
        return Answer(picker=picker.id, order=listed.get(match_key(self.order), self.order))
