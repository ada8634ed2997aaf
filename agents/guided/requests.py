"""Asking for items, a reason and a photo, and saying what was drafted."""

from agents.context import RunBrief, SystemNotice
from agents.guided import availability, items, orders, state
from agents.guided.intents import Intent
from agents.guided.state import (
    TALK_TO_PERSON,
    MenuState,
    Reply,
    ToolResult,
    Tools,
)
from agents.wording import Complaint, Menu
from approvals.cards import Card
from approvals.policy.rules import Category
from approvals.states import State
from approvals.wording import Denial
from chat.languages.texts import join, paragraphs
from chat.pickers import Pick, Picker, ReasonOption

REASONS = {
    Category.DAMAGED: Complaint.DAMAGED(),
    Category.WRONG_ITEM: Complaint.WRONG_ITEM(),
    Category.NOT_RECEIVED: Complaint.NOT_RECEIVED(),
    Category.LATE: Complaint.LATE(),
    Category.CHANGED_MIND: Complaint.CHANGED_MIND(),
    Category.OTHER: Complaint.OTHER(),
}
WHICH_ITEMS = {
    Intent.REFUND: Menu.WHAT_TO_REFUND,
    Intent.RETURN: Menu.WHAT_TO_RETURN,
    Intent.EXCHANGE: Menu.WHAT_TO_EXCHANGE,
    Intent.CANCEL: Menu.WHAT_TO_CANCEL,
}


def draft_reply(menu_state: MenuState, tool: str, result: ToolResult) -> Reply:
    if "error" in result:
        return Reply(join(Menu.CANNOT_DRAFT(), result["message"]))
    if result["state"] != State.AWAITING_CUSTOMER:
        return Reply(join(Menu.ASKED_ALREADY(), result["message"]), (TALK_TO_PERSON,))
    is_redirected = tool == "draft_return" and menu_state.intent == Intent.REFUND
    is_no_fault = menu_state.picked.category == Category.CHANGED_MIND
    text = join(
        Menu.RETURN_FIRST() if is_redirected and is_no_fault else "",
        Menu.CHECK_AND_CONFIRM(),
        Menu.TEAM_WILL_REVIEW() if result["needs_staff_approval"] else "",
    )
    return Reply(text, ())


def no_remedy_reply(earlier: Card | None) -> Reply:
    """`earlier` is the request that has used up what there was to offer."""
    if earlier:
        return Reply(paragraphs(Menu.CONFIRMED_ALREADY(), earlier.sentence), (TALK_TO_PERSON,))
    return Reply(Denial.NO_REMEDIES(), (TALK_TO_PERSON,))


def ask_for_items(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    number, intent = order["number"], menu_state.intent
    assert intent is not None
    page = orders.read(number, tools, menu_state.skip) if menu_state.skip else order
    if "error" in page:
        return orders.UNREACHABLE
    picker, left_out = items.picker(page, menu_state, tools), availability.left_out(intent, page)
    menu_state.shown = len(page["items"])
    has_more = menu_state.skip + menu_state.shown < page.get("item_count", 0)
    if has_more and not picker.answers:
        menu_state.skip += menu_state.shown
        return ask_for_items(menu_state, order, tools)
    if not (picker.answers and availability.has_money_left(order)):
        if intent != Intent.CANCEL and (menu_state.picked.items or menu_state.picked.shipping):
            return ask_for_reason(menu_state, order, tools)
        return _nothing_to_pick_reply(intent, page, tools)

    menu_state.asked = "items"
    # Whoever has a faulty item may want another, and not their money.
    may_swap = intent == Intent.REFUND and order["can_be_sent_back"]
    buttons = [state.MORE_ITEMS] * has_more + [
        state.ORDER_BUTTONS[other]
        for other in (Intent.CANCEL, *[Intent.EXCHANGE] * may_swap)
        if availability.allows(other, order, tools)
    ]
    lacks_refunds = intent == Intent.REFUND and "draft_refund" not in tools
    question = WHICH_ITEMS[intent]
    if menu_state.picked.category == Category.NOT_RECEIVED:
        question = Menu.WHAT_IS_MISSING
    elif lacks_refunds:
        question = Menu.WHAT_IS_WRONG
    text = join(Menu.NO_REFUNDS() if lacks_refunds else "", question(order=number))
    choices = (*picker.answers, *buttons, TALK_TO_PERSON)
    return Reply(paragraphs(left_out, text), choices, menu_state, picker)


def _nothing_to_pick_reply(intent: Intent, order: ToolResult, tools: Tools) -> Reply:
    number, why = order["number"], availability.left_out(intent, order)
    if intent == Intent.EXCHANGE:
        has_products = any(line["product_id"] for line in order["items"])
        text = paragraphs(Menu.NOTHING_TO_EXCHANGE(order=number), why if has_products else "")
        return orders.with_buttons(text, order, tools)
    has_items = any(line["refundable_quantity"] for line in order["items"])
    if why and has_items and availability.has_money_left(order):
        return orders.with_buttons(why, order, tools)
    return Reply(Menu.NOTHING_LEFT(order=number), (state.NEWS, TALK_TO_PERSON))


def ask_for_reason(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    is_return = menu_state.intent == Intent.RETURN
    reasons = [
        ReasonOption(id=category, label=label)
        for category, label in REASONS.items()
        if not (is_return and category == Category.NOT_RECEIVED)
    ]
    answers = {str(reason.label): Pick(reason=reason.id) for reason in reasons}
    can_add = items.can_add(order, menu_state, tools)
    menu_state.asked = "reason"
    return Reply(
        Menu.WHY_RETURN() if is_return else Menu.WHY_REFUND(),
        (*answers, *[state.ADD_ITEM] * can_add, TALK_TO_PERSON),
        menu_state,
        Picker(kind="reason", reasons=reasons, answers=answers),
    )


def ask_for_photo(brief: RunBrief, menu_state: MenuState, tools: Tools) -> Reply | None:
    """None unless the reason's rule needs a photo, and the conversation has none."""
    rule = tools.abilities.rules.rule_for(menu_state.picked.category)
    has_photo = any(isinstance(one, SystemNotice) and one.photo_id for _, one in brief.entries)
    if has_photo or not rule.needs_photo:
        return None
    text = Menu.NO_PHOTO_YET() if menu_state.asked == "photo" else Menu.ATTACH_PHOTO()
    menu_state.asked = "photo"
    return Reply(text, (state.PHOTO_ATTACHED, TALK_TO_PERSON), menu_state)
