"""Cancelling a whole order, or some of its items."""

from collections import Counter

from agents.guided import availability, items, orders, requests, state
from agents.guided.intents import Intent
from agents.guided.state import (
    CANCEL,
    KEEP_ORDER,
    TALK_TO_PERSON,
    MenuState,
    Reply,
    Selection,
    ToolRequest,
    ToolResult,
    Tools,
)
from agents.wording import Menu
from chat.languages.texts import join

TOOL = "draft_cancellation"


def next_reply(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    picked, can_split = menu_state.picked, _can_cancel_some(order, tools)
    arguments = {"order_number": order["number"], "reason": "The customer asked to cancel it."}
    if picked.only_some and can_split:
        if picked.cancellation and picked.items:
            raise ToolRequest(TOOL, arguments | {"item_ids": [*Counter(picked.items).elements()]})
        if menu_state.asked == "items" or not picked.items:
            return requests.ask_for_items(menu_state, order, tools)
        return _ask_to_go_ahead(menu_state, order, tools)
    if order["status"] != "unfulfilled":
        if not can_split:
            return orders.too_late_reply(order, Menu.TOO_LATE_TO_CANCEL(), tools)
        reply = orders.too_late_reply(order, Menu.REST_CAN_BE_CANCELLED(), tools)
        return reply.with_buttons(state.CANCEL_SOME)
    if picked.cancellation and not picked.only_some:
        raise ToolRequest(TOOL, arguments)
    return ask_how_much(menu_state, order, tools)


def ask_how_much(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    """Items that were picked for a refund need not be picked again."""
    found, can_split = availability.obstacles(order), _can_cancel_some(order, tools)
    refusal = found.refusal("cancellation")
    if refusal and not can_split:
        return orders.with_buttons(refusal, order, tools)
    picked = Selection(items=menu_state.picked.items)
    some = state.CANCEL_PICKED if picked.items else state.CANCEL_SOME
    next_state = MenuState(
        intent=Intent.CANCEL,
        order=order["number"],
        asked="cancellation",
        picked=picked,
        rest=menu_state.rest,
    )
    choices = (*[CANCEL] * (not refusal), *[some] * can_split, KEEP_ORDER, TALK_TO_PERSON)
    if refusal:
        return Reply(join(refusal, Menu.CHOOSE()), choices, next_state)
    return Reply(join(orders.state_of(order), Menu.CANCEL_ALL()), choices, next_state)


def _can_cancel_some(order: ToolResult, tools: Tools) -> bool:
    units = sum(availability.units(Intent.CANCEL, order, line) for line in order["items"])
    is_unshipped, has_more = order["status"] == "unfulfilled", not availability.has_all_items(order)
    is_divisible = (units > 1 or has_more) if is_unshipped else units > 0
    return tools.takes(TOOL, "item_ids") and is_divisible


def _ask_to_go_ahead(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    can_add = items.can_add(order, menu_state, tools)
    menu_state.asked = "cancellation"
    choices = (state.CANCEL_PICKED, *[state.ADD_ITEM] * can_add, KEEP_ORDER, TALK_TO_PERSON)
    names, picked = items.labels(order, Intent.CANCEL), menu_state.picked.items
    # The order's card stands under the question, with all of its items.
    listed = [f"{count} × {names[id]}" for id, count in picked.items() if id in names]
    listed = listed if len(listed) == len(picked) else []  # Some are on a long order's later pages.
    return Reply(join(Menu.CANCEL_PICKED(), *listed, separator="\n"), choices, menu_state)
