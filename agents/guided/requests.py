"""From an order to a draft: a refund, a return or a cancellation."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any

from agents.guided import picking
from agents.guided.moves import CANCEL, PERSON, Place, Say, Use
from agents.guided.words import Intent
from approvals.policy import Category
from approvals.states import State

TOOL_FOR = {
    Intent.REFUND: "draft_refund",
    Intent.RETURN: "draft_return",
    Intent.CANCEL: "draft_cancellation",
}
REFUND, RETURN = "Refund this order", "Return from this order"
ORDER_BUTTONS = (REFUND, RETURN, CANCEL)
REASONS = {
    "It arrived damaged": Category.DAMAGED,
    "It is the wrong item": Category.WRONG_ITEM,
    "It never arrived": Category.NOT_RECEIVED,
    "It came late": Category.LATE,
    "I changed my mind": Category.CHANGED_MIND,
    "Another reason": Category.OTHER,
}

Order = dict[str, Any]  # A `get_order` result.


def buttons_for(order: Order) -> tuple[str, ...]:
    if order["status"] == "unfulfilled":
        return (CANCEL,)
    if order["status"] == "cancelled":
        return ()
    return (REFUND, RETURN) if order["can_be_sent_back"] else (REFUND,)


def next_move(place: Place, order: Order, tools: Collection[str]) -> Say | Use:
    if place.intent == Intent.CANCEL:
        if order["status"] != "unfulfilled":
            return _too_late(order, "It can no longer be cancelled.")
        reason = place.reason or "The customer asked to cancel it."
        return Use("draft_cancellation", {"order_number": order["number"], "reason": reason})
    if place.intent == Intent.RETURN and not order["can_be_sent_back"]:
        return _too_late(order, "There is nothing to send back.")
    return _for_items(place, order, tools)


def drafted(result: dict[str, Any]) -> Say:
    if "error" in result:
        return Say(f"I can't draft that. {result['error']}")
    if result["state"] != State.AWAITING_CUSTOMER:
        return Say(f"You have asked for this already. {result['next']}", (PERSON,))
    review = " Our team will then review it." if result["needs_staff_approval"] else ""
    return Say(f"Please check the details, and press Confirm if they are right.{review}", ())


def _too_late(order: Order, so: str) -> Say:
    status = {"unfulfilled": "has not shipped", "cancelled": "was cancelled"}
    stands = status.get(order["status"], f"has been {order['status']}")
    text = f"Order {order['number']} {stands}. {so}"
    return Say(text, (*buttons_for(order), PERSON), Place(order=order["number"]))


def _for_items(place: Place, order: Order, tools: Collection[str]) -> Say | Use:
    number, is_return = order["number"], place.intent == Intent.RETURN
    may_cancel = order["status"] == "unfulfilled" and "draft_cancellation" in tools
    if is_return:
        order, place.amount = order | {"shipping_refundable": False}, None
    picks = picking.offered(order)
    if not Decimal(order["left_to_refund"]) or not (picks or place.amount):
        text = f"Order {number} has nothing left to refund that isn't already requested."
        return Say(text, ("Any news on my refund?", PERSON))
    if may_cancel and place.category == Category.CHANGED_MIND:
        text = f"Order {number} has not shipped, so you can cancel it. Would you like to?"
        return Say(text, (CANCEL, PERSON), Place(order=number))
    if (pick := picking.chosen(order, place.about, place.amount)) is None:
        place.asked, place.offered = "items", tuple(pick.label for pick in picks)
        question = f"Which of these would you like {'to send back' if is_return else 'refunded'}?"
        return Say(question, (*place.offered, *[CANCEL] * may_cancel, PERSON), place)
    if place.category is None and not is_return:
        place.asked = "reason"
        return Say("Sorry about that. What went wrong?", tuple(REASONS), place)
    what: dict[str, Any] = {"order_number": number, "reason": place.reason or None}
    can_return = bool(pick.item_ids and order["can_be_sent_back"] and "draft_return" in tools)
    if is_return or (can_return and place.category == Category.CHANGED_MIND):
        return Use("draft_return", what | {"item_ids": list(pick.item_ids)})
    if pick.item_ids or pick.shipping:
        what |= {"item_ids": list(pick.item_ids), "shipping": pick.shipping}
    else:
        what["amount"] = str(place.amount)
    return Use("draft_refund", what | {"category": place.category})
