"""The menu: pick an order, pick the items, give a reason. It asks whenever it is unsure."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel

from agents.context import Brief
from agents.guided import picking, words
from agents.guided.words import Intent
from approvals.policy import Category
from approvals.states import OPEN, State

PERSON = "Talk to a person"
MAIN = ("Where is my order?", "I'd like a refund", PERSON)
REASONS = {
    "It arrived damaged": Category.DAMAGED,
    "It is the wrong item": Category.WRONG_ITEM,
    "It never arrived": Category.NOT_RECEIVED,
    "It came late": Category.LATE,
    "I changed my mind": Category.CHANGED_MIND,
    "Another reason": Category.OTHER,
}
WHERE = {
    "unfulfilled": "has not been shipped yet",
    "shipped": "is on its way",
    "delivered": "has been delivered",
    "cancelled": "was cancelled",
}


class Place(BaseModel):
    """Where the customer is in the menu, carried from one run to the next."""

    intent: Intent | None = None
    asked: Literal["order", "items", "reason"] | None = None
    offered: tuple[str, ...] = ()
    order: str | None = None
    about: str = ""  # What they have said that may name the items.
    amount: Decimal | None = None
    reason: str = ""
    category: Category | None = None


@dataclass(frozen=True)
class Say:
    text: str
    choices: tuple[str, ...] = MAIN
    place: Place = field(default_factory=Place)


@dataclass(frozen=True)
class Use:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)


Results = dict[str, dict[str, Any]]  # This run's, by tool.


def next_move(brief: Brief, results: Results) -> Say | Use:
    place = Place.model_validate(brief.memo)
    news = [card.sentence for card in brief.news]
    if brief.is_follow_up:
        unhappy = any(card.tone == "bad" for card in brief.news)
        return Say("\n\n".join(news), (PERSON,) if unhappy else (), place)
    for text in brief.said:
        place = _hear(place, text)
    move = _answer(brief, place, results)
    if isinstance(move, Say) and news:
        return Say("\n\n".join([*news, move.text]), move.choices, move.place)
    return move


def _hear(place: Place, text: str) -> Place:
    # A button's label is a product's name, which can hold any word or number.
    if place.asked == "items" and text in place.offered:
        return place.model_copy(update={"about": text, "amount": None})
    intent = words.intent(text)
    answers_a_question = place.asked in ("items", "reason")
    if answers_a_question and intent == Intent.TRACK and text not in MAIN:
        intent = None
    if intent and (intent != place.intent or text in MAIN):
        place = Place(intent=intent, order=None if text in MAIN else place.order)
        answers_a_question = False
    # An item's name can hold digits, so in an answer only "#" or "order" marks a number.
    number = words.order_number(text)
    if number and (not answers_a_question or "#" in text or words.has("order", text)):
        place.order = number
    elif place.asked == "order" and not intent and len(text.split()) <= 2:
        place.order = text.split()[-1][:100]
    if place.asked == "reason" and answers_a_question:
        place.reason = text[:1000]
        place.category = REASONS.get(text) or words.category(text) or Category.OTHER
        return place
    place.about = text if place.asked == "items" else f"{place.about}\n{text}"[-2000:]
    place.amount = words.amount(text) or (None if place.asked == "items" else place.amount)
    if category := words.category(text):
        place.reason, place.category = text[:1000], category
    return place


def _answer(brief: Brief, place: Place, results: Results) -> Say | Use:
    if drafted := results.get("draft_refund"):
        return _drafted(drafted)
    if place.intent == Intent.PERSON:
        if "hand_off" in results:
            return Say("I have asked our team to join. They will answer here.", ())
        return Use("hand_off", {"summary": f"The customer wrote: {' '.join(brief.said)}"[:1000]})
    if place.intent == Intent.STOP:
        unconfirmed = any(card.state == State.AWAITING_CUSTOMER for card in brief.requests)
        return _unsure(brief) if unconfirmed else Say("No problem. Is there anything else?")
    if place.intent is None and place.order is None:
        return _unsure(brief)
    if not brief.signed_in:
        if "request_sign_in" in results:
            return Say(
                "Please sign in first, so that I show your orders to nobody else.", (), place
            )
        return Use("request_sign_in")
    if place.intent == Intent.NEWS and brief.requests:
        return Say("\n\n".join(card.sentence for card in brief.requests), (PERSON,))
    return _with_order(place, results)


def _unsure(brief: Brief) -> Say:
    waiting = [card for card in brief.requests if card.state in OPEN]
    if any(card.state == State.AWAITING_CUSTOMER for card in waiting):
        return Say(
            "A message can't answer the card. To go ahead, press Confirm; to drop it or choose "
            "again, press “No, thanks”.",
            (PERSON,),
        )
    if waiting:
        return Say(waiting[0].sentence)
    return Say("I can look up an order, start a refund or fetch a person. Which would you like?")


def _with_order(place: Place, results: Results) -> Say | Use:
    order, listed = results.get("get_order"), results.get("search_orders")
    if order and "error" not in order:
        place.order = order["number"]
        return _refund(place, order) if place.intent == Intent.REFUND else _track(order)
    if place.order and order is None:
        return Use("get_order", {"order_number": place.order})
    if listed is None:
        return Use("search_orders")
    if "error" in listed:
        return Say("I can't reach the shop's orders just now. Please try again shortly.")
    numbers = [entry["number"] for entry in listed.get("orders", ())]
    if not numbers:
        return Say("I can't find any orders under your email address.", (PERSON,))
    if len(numbers) == 1 and order is None:
        return Use("get_order", {"order_number": numbers[0]})
    text = "I can't find that order under your email address. " if order else ""
    text += "Which order is it?" + (" For an older one, type its number." if listed["more"] else "")
    asking = place.model_copy(update={"asked": "order", "order": None})
    asking.intent = Intent.REFUND if place.intent == Intent.REFUND else Intent.TRACK
    return Say(text, tuple(f"Order {number}" for number in numbers), asking)


def _track(order: dict[str, Any]) -> Say:
    text = f"Order {order['number']} {WHERE[order['status']]}."
    if order["status"] in ("unfulfilled", "shipped") and order.get("delivery_date"):
        text += f" It is due on {order['delivery_date']}."
    return Say(text, ("Refund this order", PERSON), Place(order=order["number"]))


def _refund(place: Place, order: dict[str, Any]) -> Say | Use:
    picks = picking.offered(order)
    if not Decimal(order["left_to_refund"]) or not (picks or place.amount):
        text = f"Order {order['number']} has nothing left to refund that isn't already requested."
        return Say(text, ("Any news on my refund?", PERSON))
    pick = picking.chosen(order, place.about, place.amount)
    if pick is None:
        place.asked, place.offered = "items", tuple(pick.label for pick in picks)
        return Say("Which of these would you like refunded?", (*place.offered, PERSON), place)
    if place.category is None:
        place.asked = "reason"
        return Say("Sorry about that. What went wrong?", tuple(REASONS), place)
    what: dict[str, Any] = {"item_ids": list(pick.item_ids), "shipping": pick.shipping}
    if not (pick.item_ids or pick.shipping):
        what = {"amount": str(place.amount)}
    why = {"reason": place.reason, "category": place.category.value}
    return Use("draft_refund", {"order_number": order["number"], **why, **what})


def _drafted(result: dict[str, Any]) -> Say:
    if "error" in result:
        return Say(f"I can't draft that. {result['error']}")
    if result["state"] != State.AWAITING_CUSTOMER:
        return Say(f"You have asked for this already. {result['next']}", (PERSON,))
    review = " Our team will then review it." if result["needs_staff_approval"] else ""
    return Say(f"Please check the details, and press Confirm if they are right.{review}", ())
