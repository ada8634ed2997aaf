"""The menu: pick an order, pick the items, give a reason. It asks whenever it is unsure."""

from collections.abc import Collection
from typing import Any

from agents.context import Brief
from agents.guided import requests, words
from agents.guided.moves import CANCEL, MAIN, PERSON, Place, Results, Say, Use
from agents.guided.requests import REASONS, TOOL_FOR
from agents.guided.words import Intent
from approvals.policy import Category
from approvals.states import OPEN, State

WHERE = {
    "unfulfilled": "has not been shipped yet",
    "shipped": "is on its way",
    "delivered": "has been delivered",
    "cancelled": "was cancelled",
}


def on_offer(choices: Collection[str], tools: Collection[str]) -> list[str]:
    """Without the buttons for what this agent, on this store, cannot do."""
    barred = [intent for intent, tool in TOOL_FOR.items() if tool not in tools]
    buttons = (*MAIN, *requests.ORDER_BUTTONS)
    return [c for c in choices if c not in buttons or words.intent(c) not in barred]


def next_move(brief: Brief, results: Results, tools: Collection[str]) -> Say | Use:
    if brief.is_for_staff:
        return Say("I need a language model to answer. An admin can add one under Models.", ())
    place = Place.model_validate(brief.memo)
    news = [card.sentence for card in brief.news]
    if brief.is_follow_up:
        unhappy = any(card.tone == "bad" for card in brief.news)
        return Say("\n\n".join(news), (PERSON,) if unhappy else (), place)
    for text in brief.said:
        place = _hear(place, text)
    move = _answer(brief, place, results, tools)
    if isinstance(move, Say) and news:
        return Say("\n\n".join([*news, move.text]), move.choices, move.place)
    return move


def _hear(place: Place, text: str) -> Place:
    # A button's label is a product's name, which can hold any word or number.
    if place.asked == "items" and text in place.offered:
        return place.model_copy(update={"about": text, "amount": None})
    intent = words.intent(text)
    answers_a_question = place.asked in ("items", "reason")
    is_a_button = text in (*MAIN, CANCEL)
    # "It was returned to the sender" and "where I left it" are reasons, and no new request.
    is_loose = intent in (Intent.TRACK, Intent.QUESTION) or (
        place.asked == "reason" and intent in TOOL_FOR
    )
    if answers_a_question and is_loose and not is_a_button:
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
    if place.intent == Intent.QUESTION and number:  # It is about an order, and not the shop.
        place.intent = words.intent(text, besides=Intent.QUESTION)
    if place.asked == "reason" and answers_a_question:
        place.reason = text[:1000]
        place.category = REASONS.get(text) or words.category(text) or Category.OTHER
        return place
    place.about = text if place.asked == "items" else f"{place.about}\n{text}"[-2000:]
    place.amount = words.amount(text) or (None if place.asked == "items" else place.amount)
    if category := words.category(text):
        place.reason, place.category = text[:1000], category
    return place


def _answer(brief: Brief, place: Place, results: Results, tools: Collection[str]) -> Say | Use:
    if drafted := [result for tool, result in results.items() if tool.startswith("draft_")]:
        return requests.drafted(drafted[-1])
    if place.intent == Intent.PERSON:
        if "hand_off" in results:
            return Say("I have asked our team to join.", ())
        return Use("hand_off", {"summary": f"The customer wrote: {' '.join(brief.said)}"[:1000]})
    if place.intent == Intent.STOP:
        unconfirmed = any(card.state == State.AWAITING_CUSTOMER for card in brief.requests)
        return _unsure(brief) if unconfirmed else Say("No problem. Is there anything else?")
    if place.intent == Intent.QUESTION or (place.intent is None and place.order is None):
        return _look_up(brief, place, results, tools)
    if place.intent in TOOL_FOR and TOOL_FOR[place.intent] not in tools:
        return Say("I can't do that here, but a person can.", (PERSON,))
    if not brief.signed_in:
        if "request_sign_in" in results:
            return Say(
                "Please sign in first, so that I show your orders to nobody else.", (), place
            )
        return Use("request_sign_in")
    if place.intent == Intent.NEWS and brief.requests:
        return Say("\n\n".join(card.sentence for card in brief.requests), (PERSON,))
    return _with_order(place, results, tools)


def _look_up(brief: Brief, place: Place, results: Results, tools: Collection[str]) -> Say | Use:
    text = " ".join(brief.said)
    is_a_question = place.intent == Intent.QUESTION or "?" in text or len(text.split()) > 3
    if not is_a_question or "search_knowledge" not in tools:
        return _unsure(brief)
    if "search_knowledge" not in results:
        return Use("search_knowledge", {"query": text[-500:]})
    if found := results["search_knowledge"].get("passages"):
        return Say(f"This may help:\n\n{found[0]['text']} [{found[0]['mark']}]")
    unsure = _unsure(brief)
    return Say(f"I don't know the answer to that. {unsure.text}", unsure.choices)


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
    return Say("I can help with an order, or fetch a person. Which of these would you like?")


def _with_order(place: Place, results: Results, tools: Collection[str]) -> Say | Use:
    order, listed = results.get("get_order"), results.get("search_orders")
    if order and "error" not in order:
        place.order = order["number"]
        return (
            requests.next_move(place, order, tools) if place.intent in TOOL_FOR else _track(order)
        )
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
    asking.intent = place.intent if place.intent in TOOL_FOR else Intent.TRACK
    return Say(text, tuple(f"Order {number}" for number in numbers), asking)


def _track(order: dict[str, Any]) -> Say:
    is_out_of_sight = order["status"] == "shipped" and order["can_be_sent_back"]
    where = "has been shipped" if is_out_of_sight else WHERE[order["status"]]
    text = f"Order {order['number']} {where}."
    if order["status"] in ("unfulfilled", "shipped") and order.get("delivery_date"):
        text += f" It is due on {order['delivery_date']}."
    return Say(text, (*requests.buttons_for(order), PERSON), Place(order=order["number"]))
