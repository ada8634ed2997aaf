"""Making it good: the policy's first remedy is drafted, and the others stand beside its card."""

from collections import Counter
from dataclasses import replace

from agents.context import RunBrief
from agents.guided import (
    availability,
    cancellations,
    changes,
    discounts,
    order_numbers,
    orders,
    requests,
    state,
)
from agents.guided.earlier_requests import WITHDRAW
from agents.guided.intents import Intent
from agents.guided.reading import Reading
from agents.guided.state import (
    REMEDY_BUTTONS,
    TALK_TO_PERSON,
    MenuState,
    RemedyOffer,
    Reply,
    ToolResult,
    Tools,
)
from agents.wording import Menu
from approvals.policy.reason_rules import REPLACEABLE
from approvals.policy.rules import Category, ReasonRule, Remedy
from approvals.states import NOT_EXECUTED, State
from chat.languages.texts import join, paragraphs

# A wish for another remedy is read as one of these. Store credit can sound like a way to pay.
REMEDY_INTENTS = {Intent.REFUND, Intent.RETURN, Intent.EXCHANGE, Intent.PAYMENT}


def open_offer(brief: RunBrief, menu_state: MenuState) -> RemedyOffer | None:
    """The other remedies, for as long as the card that they stand beside is unconfirmed."""
    offer = menu_state.offer
    unconfirmed = (str(card.id) for card in brief.requests if card.state == State.AWAITING_CUSTOMER)
    return offer if offer and offer.action_id in unconfirmed else None


def offer_again(brief: RunBrief, before: MenuState, typed: Reading) -> Reply | None:
    """The reply to text that may ask for another remedy. It may also be about other items."""
    offer = open_offer(brief, before)
    if not (offer and offer.buttons) or before.asked or order_numbers.find(typed.text):
        return None
    meant = [one for one in typed.intents if one != Intent.THANKS] or typed.guesses
    is_a_remedy = REMEDY_INTENTS.issuperset(meant) or not typed.intents
    if REMEDY_INTENTS.isdisjoint(meant) or not is_a_remedy:
        return None
    choices = (*offer.buttons, *(state.FLOW_BUTTONS[one] for one in meant), TALK_TO_PERSON)
    text = join(Menu.NO_CHANGE(), Menu.OR_INSTEAD())
    return Reply(text, choices, MenuState(offer=offer, rest=before.rest))


def next_reply(brief: RunBrief, menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    picked = menu_state.picked
    if menu_state.intent == Intent.RETURN and not order["can_be_sent_back"]:
        return orders.too_late_reply(order, Menu.NOTHING_TO_RETURN(), tools)
    if menu_state.asked in (None, "order", "items") or not (picked.items or picked.shipping):
        return requests.ask_for_items(menu_state, order, tools)
    if picked.category is None:
        return requests.ask_for_reason(menu_state, order, tools)
    is_no_fault = picked.category == Category.CHANGED_MIND
    if is_no_fault and order["status"] == "unfulfilled" and "draft_cancellation" in tools:
        return cancellations.ask_how_much(menu_state, order, tools)
    if not (offered := _on_offer(brief, menu_state, order, tools)):
        has_code = Remedy.DISCOUNT in _rule(menu_state, tools).remedies
        return requests.no_remedy_reply(discounts.earlier_code(brief, order) if has_code else None)
    picked.remedy = picked.remedy if picked.remedy in offered else offered[0]
    if photo_request := requests.ask_for_photo(brief, menu_state, tools):
        return photo_request
    # The first is drafted even if it will be refused, so that the customer hears why.
    others = tuple(
        REMEDY_BUTTONS[remedy]
        for remedy in offered
        if remedy != picked.remedy and not _would_be_refused(remedy, menu_state, order, tools)
    )
    return _too_late_to_switch(brief, menu_state) or _draft(brief, menu_state, order, tools, others)


def _rule(menu_state: MenuState, tools: Tools) -> ReasonRule:
    return tools.abilities.rules.rule_for(menu_state.picked.category)


def _on_offer(
    brief: RunBrief, menu_state: MenuState, order: ToolResult, tools: Tools
) -> list[Remedy]:
    listed = list(_rule(menu_state, tools).remedies)
    if not _has_preference(menu_state, tools):
        listed = _usual(menu_state, order, tools)
    if menu_state.intent == Intent.RETURN:
        listed.sort(key=lambda remedy: remedy != Remedy.RETURN)
    if not discounts.is_on_offer(brief, menu_state.picked.category, order, tools):
        listed = [remedy for remedy in listed if remedy != Remedy.DISCOUNT]
    return [remedy for remedy in listed if _is_possible(remedy, menu_state, order, tools)]


def _has_preference(menu_state: MenuState, tools: Tools) -> bool:
    return _rule(menu_state, tools).remedies != ReasonRule().remedies


def _usual(menu_state: MenuState, order: ToolResult, tools: Tools) -> list[Remedy]:
    """For a policy that allows everything. What the customer asked for comes first."""
    money = Remedy.RETURN if _goes_back(menu_state, order, tools) else Remedy.REFUND
    may_swap = menu_state.picked.category in (Category.WRONG_ITEM, Category.CHANGED_MIND)
    is_late = menu_state.picked.category == Category.LATE
    extras = [Remedy.EXCHANGE] * may_swap + [Remedy.DISCOUNT] * is_late
    return [money, Remedy.REPLACEMENT, Remedy.STORE_CREDIT, *extras]


def _goes_back(menu_state: MenuState, order: ToolResult, tools: Tools) -> bool:
    """Whether money or credit is given for sending the items back."""
    picked = menu_state.picked
    is_wanted = menu_state.intent == Intent.RETURN or picked.category == Category.CHANGED_MIND
    is_allowed = Remedy.RETURN in _rule(menu_state, tools).remedies
    # A return does not refund shipping, so it would drop that part of the selection.
    can_return = _is_possible(Remedy.RETURN, menu_state, order, tools) and not picked.shipping
    return is_wanted and is_allowed and can_return


def _is_possible(remedy: Remedy, menu_state: MenuState, order: ToolResult, tools: Tools) -> bool:
    picked, tool = menu_state.picked, f"draft_{remedy}"
    is_lost = picked.category == Category.NOT_RECEIVED
    has_items = bool(picked.items) and order["can_be_sent_back"] and not is_lost
    match remedy:
        case Remedy.REFUND | Remedy.DISCOUNT:
            return tool in tools
        case Remedy.STORE_CREDIT:
            return tools.takes(_tool_for(remedy, menu_state, order, tools), "to")
        case Remedy.REPLACEMENT:
            was_sent = bool(picked.items) and order["status"] in ("shipped", "delivered")
            return tool in tools and was_sent and picked.category in REPLACEABLE
        case Remedy.RETURN:
            return tool in tools and has_items
        case Remedy.EXCHANGE:
            known = {line["item_id"] for line in order["items"] if line["product_id"]}
            has_variants = "get_product" in tools and picked.items.keys() <= known
            return tool in tools and has_items and has_variants


def _would_be_refused(
    remedy: Remedy, menu_state: MenuState, order: ToolResult, tools: Tools
) -> bool:
    item_ids, found = menu_state.picked.items, availability.obstacles(order)
    if remedy == Remedy.EXCHANGE:
        lines = (line for line in order["items"] if line["item_id"] in item_ids)
        return any(availability.item_refusal(Intent.EXCHANGE, order, line) for line in lines)
    kind = _tool_for(remedy, menu_state, order, tools).removeprefix("draft_")
    return any(found.refusal(kind, item_id) for item_id in item_ids)


def _tool_for(remedy: Remedy, menu_state: MenuState, order: ToolResult, tools: Tools) -> str:
    if remedy == Remedy.STORE_CREDIT:
        return "draft_return" if _goes_back(menu_state, order, tools) else "draft_refund"
    return f"draft_{remedy}"


def _too_late_to_switch(brief: RunBrief, menu_state: MenuState) -> Reply | None:
    """Once the first card is confirmed, another remedy would come on top of it."""
    earlier = menu_state.offer and menu_state.offer.action_id
    for card in (card for card in brief.requests if str(card.id) == earlier):
        if card.state not in (State.AWAITING_CUSTOMER, *NOT_EXECUTED):
            buttons = [state.FLOW_BUTTONS[Intent.TAKE_BACK]] * card.can_withdraw
            text = paragraphs(Menu.CONFIRMED_ALREADY(), card.sentence)
            return Reply(text, (*buttons, TALK_TO_PERSON))
    return None


def _draft(
    brief: RunBrief, menu_state: MenuState, order: ToolResult, tools: Tools, others: tuple[str, ...]
) -> Reply:
    picked, is_switch = menu_state.picked, menu_state.offer is not None
    assert menu_state.intent is not None
    assert picked.category is not None
    assert picked.remedy is not None
    menu_state.offer = offer = RemedyOffer(
        intent=menu_state.intent,
        order=order["number"],
        picked=picked.model_copy(update={"options": []}),
        action_id=menu_state.offer.action_id if menu_state.offer else "",
        buttons=menu_state.offer.buttons if menu_state.offer else (),
    )
    tool = _tool_for(picked.remedy, menu_state, order, tools)
    arguments: dict[str, object] = {
        "order_number": order["number"],
        "reason": str(requests.REASONS[picked.category]),
        "category": picked.category,
    }
    units = {"item_ids": list(Counter(picked.items).elements())}
    arguments |= discounts.arguments(order, tools) if picked.remedy == Remedy.DISCOUNT else units
    if picked.remedy == Remedy.EXCHANGE:
        menu_state.skip = 0
        if isinstance(swaps := changes.picked_swaps(menu_state, order, tools), Reply):
            kept = swaps.menu_state.model_copy(update={"offer": offer})
            return replace(swaps.with_buttons(*others), menu_state=kept)
        arguments |= swaps
    arguments |= {"shipping": picked.shipping} if tool == "draft_refund" else {}
    arguments |= {"to": "store_credit"} if picked.remedy == Remedy.STORE_CREDIT else {}

    result = tools.use(tool, **arguments)
    reply = requests.draft_reply(menu_state, tool, result)
    if "error" in result:
        # What stops a plain refund or return, such as an open request, stops the others too.
        if not (others and (is_switch or _has_preference(menu_state, tools))):
            return reply
        return Reply(reply.text, (*others, TALK_TO_PERSON), MenuState(offer=offer))
    if refusal := _withdraw_earlier(brief, offer.action_id, result, tools):
        return Reply(paragraphs(refusal["message"], reply.text), (TALK_TO_PERSON,))
    if result["state"] != State.AWAITING_CUSTOMER:
        return reply
    # Whoever wants money that the agent cannot give needs a way on.
    person = () if "draft_refund" in tools or tool == "draft_return" else (TALK_TO_PERSON,)
    if not others:
        return replace(reply, choices=person)
    offer.action_id, offer.buttons = result["action_id"], others
    return Reply(join(reply.text, Menu.OR_INSTEAD()), (*others, *person), MenuState(offer=offer))


def _withdraw_earlier(
    brief: RunBrief, action_id: str, drafted: ToolResult, tools: Tools
) -> ToolResult | None:
    """Both drafts would stand if one is a code, or if there is another unit. Returns a refusal."""
    gone = {drafted["action_id"], *(one["action_id"] for one in drafted.get("replaced", ()))}
    unconfirmed = {str(card.id) for card in brief.requests if card.state == State.AWAITING_CUSTOMER}
    if action_id not in unconfirmed - gone:
        return None
    result = tools.use(WITHDRAW, action_id=action_id)
    return result if "error" in result else None
