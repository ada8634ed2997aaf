"""The menu. Typed words choose where to start, and a draft is made from picks alone."""

from collections.abc import Collection
from dataclasses import replace

from agents.context import Brief, Said
from agents.guided import hearing, orders, requests, words
from agents.guided.moves import (
    FLOW_BUTTONS,
    MAIN,
    ORDER_BUTTONS,
    PERSON,
    TOOL_FOR,
    Place,
    Rest,
    Say,
    Tools,
)
from agents.guided.words import Intent
from approvals.states import State
from stores.orders import match_key

WHICH = "I can help with an order, or fetch a person. Which of these would you like?"
USE_THE_CARD = (
    "A message can't answer the card. To go ahead, press Confirm; to drop it or choose again, "
    "press “No, thanks”."
)
ONE_AT_A_TIME = "I take one request at a time."
ASK_AGAIN = "If you asked for anything else, please ask again after this, or ask for a person."


def on_offer(choices: Collection[str], tools: Collection[str]) -> list[str]:
    """Without the buttons for what this agent, on this store, cannot do."""
    lacking = [intent for intent, tool in TOOL_FOR.items() if tool not in tools]
    barred = [buttons[intent] for buttons in (FLOW_BUTTONS, ORDER_BUTTONS) for intent in lacking]
    return [choice for choice in dict.fromkeys(choices) if choice not in barred]


def reply(brief: Brief, tools: Tools) -> Say:
    """Raises `Use` for each tool whose result it needs."""
    if brief.is_for_staff:
        return Say("I need a language model to answer. An admin can add one under Models.", ())
    before = Place.model_validate(brief.memo)
    news = [card.sentence for card in brief.news]
    if brief.is_follow_up:
        # News of an earlier request must not take away the question that they are answering.
        is_asking = before.asked or before.rest != Rest()
        choices = brief.offer.choices if is_asking else ()
        return Say("\n\n".join(news), choices, before, brief.offer.picker)

    place = hearing.hear(before, brief.said)
    if place.intent == Intent.STOP and before.intent is None and brief.signed_in:
        place.intent = Intent.TAKE_BACK  # No flow is under way, so it is about a request.
    say = _answer(brief, place, tools)
    if typed := "\n".join(said.text for said in brief.said if hearing.is_typed(said)):
        say = _with_what_was_not_done(say, typed, brief, before, place)
    if say.place.intent is None and say.place.rest == Rest():
        say = _with_the_rest(say, place)
    return replace(say, text="\n\n".join([*news, say.text]))


def _answer(brief: Brief, place: Place, tools: Tools) -> Say:
    for use, result in reversed(tools.used):
        if use.tool.startswith("draft_"):
            return requests.drafted(place, use.tool, result)
    if place.intent == Intent.PERSON:
        return Say(_hand_off(brief, tools), ())
    if place.intent == Intent.STOP:
        return _unsure(brief, "I have not changed anything. ")
    if place.intent is None and len(place.rest.intents) > 1:
        choices = (*(FLOW_BUTTONS[intent] for intent in place.rest.intents), PERSON)
        return Say(f"{ONE_AT_A_TIME} Which would you like first?", choices, place)
    if place.intent in (Intent.QUESTION, None):
        return _look_up(brief, place, tools)
    if place.intent in TOOL_FOR and TOOL_FOR[place.intent] not in tools:
        return Say("I can't do that here, but a person can.", (PERSON,))
    return _for_a_customer(brief, place, tools)


def _for_a_customer(brief: Brief, place: Place, tools: Tools) -> Say:
    if not brief.signed_in:
        tools.use("request_sign_in")
        return Say("Please sign in first, so that I show your orders to nobody else.", (), place)
    if place.intent == Intent.TAKE_BACK:
        return _take_back(brief, tools)
    if place.intent == Intent.NEWS and brief.requests:
        return Say("\n\n".join(card.sentence for card in brief.requests), (PERSON,))
    if isinstance(order := orders.find(place, tools), Say):
        return order
    place.order = order["number"]
    if place.intent in TOOL_FOR:
        return requests.next_move(place, order, tools)
    return orders.track(order)


def _hand_off(brief: Brief, tools: Tools, about: str = "") -> str:
    # After a sign-in, what they asked for is among the earlier messages.
    earlier = [entry for _, entry in brief.entries if isinstance(entry, Said)][-1:]
    wrote = " ".join(said.text for said in brief.said or earlier)
    summary = f"{about}The customer wrote: {wrote}"[:1000]
    if "hand_off" not in tools or "error" in tools.use("hand_off", summary=summary):
        return "I can't fetch a person here. Please contact the shop directly."
    return "I have asked our team to join."


def _take_back(brief: Brief, tools: Tools) -> Say:
    """The menu cannot withdraw a request, and must not seem to."""
    if stands := _what_stands(brief):
        asked = _hand_off(brief, tools, "They may want to take back a request that is still open. ")
        text = f"I can't take a request back, so it may still go ahead. {asked}"
        return Say("\n\n".join([*stands, text, *[USE_THE_CARD] * _has_a_card(brief)]), ())
    latest = [card.sentence for card in brief.requests[:1] if card.tone in ("good", "bad")]
    return _unsure(brief, "\n\n".join(["I have not changed anything.", *latest, ""]))


def _look_up(brief: Brief, place: Place, tools: Tools) -> Say:
    text = " ".join(said.text for said in brief.said)
    is_a_question = place.intent == Intent.QUESTION or "?" in text or len(text.split()) > 3
    if not is_a_question or "search_knowledge" not in tools:
        return _unsure(brief)
    if found := tools.use("search_knowledge", query=text[-500:]).get("passages"):
        return Say(f"This may help:\n\n{found[0]['text']} [{found[0]['mark']}]")
    return _unsure(brief, "I don't know the answer to that. ")


def _unsure(brief: Brief, opening: str = "") -> Say:
    return Say(opening + USE_THE_CARD, (PERSON,)) if _has_a_card(brief) else Say(opening + WHICH)


def _has_a_card(brief: Brief) -> bool:
    return any(card.state == State.AWAITING_CUSTOMER for card in brief.requests)


def _what_stands(brief: Brief) -> list[str]:
    """Of the requests that they have confirmed, and that are not over."""
    waiting = [card for card in brief.requests if card.tone == "wait" and card.state != State.SENT]
    return [f"Your {card.subject} is still open, and it still stands." for card in waiting]


def _with_what_was_not_done(say: Say, typed: str, brief: Brief, before: Place, now: Place) -> Say:
    """Typed words may ask for anything, so the reply says what the menu has left as it was."""
    first, last, choices = list[str](), list[str](), say.choices
    is_elsewhere = now.intent == Intent.TRACK and not words.may_ask_for_more(typed)
    if not (now.intent in (Intent.TAKE_BACK, Intent.NEWS) or is_elsewhere):
        first = _what_stands(brief)
    if first and now.intent != Intent.PERSON:
        choices = (*choices, PERSON)
    was, asks = ((one.asked, one.intent, one.order) for one in (before, say.place))
    if before.asked not in (None, "order") and was == asks:
        first.append("I can't take that from a message, so please choose below.")
    elif words.may_ask_for_more(typed) and now.intent != Intent.PERSON:
        is_for_a_person = now.intent == Intent.TAKE_BACK and not say.choices
        if (now.intent or now.rest.intents) and not is_for_a_person:
            note = ASK_AGAIN if ONE_AT_A_TIME in say.text else f"{ONE_AT_A_TIME} {ASK_AGAIN}"
            (first if say.place.intent else last).append(note)
    return replace(say, text="\n\n".join([*first, say.text, *last]), choices=choices)


def _with_the_rest(say: Say, place: Place) -> Say:
    """One request is through, so the others of the same message come up again."""
    rest, done = place.rest, match_key(place.order or "")
    others = tuple(number for number in rest.orders if match_key(number) != done)
    if rest.intents:
        text = "You mentioned something else too. Choose it below if you still need it."
        buttons = tuple(FLOW_BUTTONS[intent] for intent in rest.intents)
    elif others and place.order:
        text, buttons = " ".join(f"You also mentioned order {n}." for n in others), MAIN
    else:
        return say
    carried = Place(order=say.place.order, rest=rest.model_copy(update={"orders": others}))
    return Say(f"{say.text}\n\n{text}", (*buttons, *say.choices), carried)
