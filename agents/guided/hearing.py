"""How a customer's messages move their place in the menu."""

from collections.abc import Sequence
from itertools import groupby

from agents.context import Said
from agents.guided import moves, words
from agents.guided.moves import FLOW_BUTTONS, ORDER_BUTTONS, Picked, Place, Rest
from agents.guided.words import Intent
from approvals.policy import Category
from chat.pickers import Pick

MAX_ORDERS_NAMED = 5
FLOW_OF = {button: intent for intent, button in FLOW_BUTTONS.items()}
ORDER_FLOW_OF = {button: intent for intent, button in ORDER_BUTTONS.items()}
# These are answered first, and whatever else the message asks for comes after.
URGENT = (Intent.PERSON, Intent.TAKE_BACK, Intent.STOP)


def is_typed(said: Said) -> bool:
    return not (said.pick or said.is_choice or said.text in FLOW_OF)


def hear(place: Place, messages: Sequence[Said]) -> Place:
    """Messages that were typed in a row count as one, so that the last does not hide the first."""
    place = place.model_copy(deep=True)
    for were_typed, group in groupby(messages, is_typed):
        if were_typed:
            place = _typed(place, "\n".join(said.text for said in group))
            continue
        for said in group:
            place = _picked(place, said.pick) if said.pick else _pressed(place, said.text)
    return place


def _picked(place: Place, pick: Pick) -> Place:
    if place.asked == "order" and pick.order:
        return Place(intent=place.intent, order=pick.order, rest=place.rest)
    if place.asked == "items" and (pick.items or pick.shipping):
        for item_id, count in pick.items.items():
            place.picked.items[item_id] = place.picked.items.get(item_id, 0) + count
        place.picked.shipping |= pick.shipping
        place.asked = "reason"
    elif place.asked == "reason" and pick.reason:
        place.picked.category = Category(pick.reason)
    return place


def _pressed(place: Place, button: str) -> Place:
    if intent := FLOW_OF.get(button):
        others = tuple(other for other in place.rest.intents if other != intent)
        rest = place.rest.model_copy(update={"intents": others})
        return Place(intent=intent, order=rest.order, rest=rest)
    if intent := ORDER_FLOW_OF.get(button):
        picked = Picked(cancellation=intent == Intent.CANCEL and place.order is not None)
        return Place(intent=intent, order=place.order, picked=picked, rest=place.rest)
    if button == moves.KEEP:
        return Place(intent=Intent.STOP, rest=place.rest)
    if button in (moves.OTHER_ORDERS, moves.MORE_ITEMS):
        place.skip += place.shown
        if button == moves.OTHER_ORDERS:
            place.rest.orders = ()
    elif button == moves.ADD_ITEM:
        place.asked, place.skip = "items", 0
    elif place.asked == "order":  # It was offered before there were pickers.
        return _typed(place, button)
    return place


def _typed(place: Place, text: str) -> Place:
    heard, numbers = words.intents(text), words.order_numbers(text)
    if place.asked in ("items", "reason"):
        # An item's name can hold digits, and "it was returned to the sender" is a reason.
        is_marked = "#" in text or "order" in text.casefold() or text.strip() in numbers
        numbers = numbers if is_marked or heard else []
        if place.asked == "reason" and not numbers:
            heard = [intent for intent in heard if intent in URGENT]
    elif place.asked == "order" and not (heard or numbers) and len(text.split()) <= 2:
        numbers = [text.split()[-1][:100]]  # Some have no digits.

    named = Rest(order=numbers[0]) if len(numbers) == 1 else Rest()
    named.orders = tuple(numbers[:MAX_ORDERS_NAMED]) if len(numbers) > 1 else ()
    if place.intent not in (None, Intent.QUESTION) and heard in ([], [place.intent]):
        if not numbers:
            return place
        asked_about = place.rest.orders if place.asked == "order" else ()
        rest = Rest(intents=place.rest.intents, orders=named.orders or asked_about)
        return Place(intent=place.intent, order=named.order, rest=rest)

    flows = tuple(one for one in heard if one not in (*URGENT, Intent.QUESTION))
    intent = next((one for one in heard if one in URGENT), None)
    if intent or len(flows) > 1:
        return Place(intent=intent, rest=named.model_copy(update={"intents": flows}))
    intent = [*flows, *heard, Intent.TRACK if numbers else None][0]
    return Place(intent=intent, order=named.order, rest=Rest(orders=named.orders))
