"""Finding the order that a request is about, and the buttons for what it allows."""

from decimal import Decimal

from agents.guided import availability
from agents.guided.intents import Intent
from agents.guided.state import (
    ORDER_BUTTONS,
    OTHER_ORDERS,
    TALK_TO_PERSON,
    MenuState,
    Reply,
    ToolResult,
    Tools,
)
from agents.wording import Menu
from approvals.kinds.base import ORDER_STATES
from approvals.wording import Refusal
from chat.languages.texts import Text, join
from chat.pickers import OrderOption, Pick, Picker
from stores.money import Money

MAX_ITEMS_LISTED = 3
UNREACHABLE = Reply(Menu.STORE_UNAVAILABLE())


def find(menu_state: MenuState, tools: Tools) -> ToolResult | Reply:
    """The `get_order` result for the chosen order, or else a reply, such as "Which order?"."""
    if menu_state.order:
        order = read(menu_state.order, tools)
        if "error" not in order:
            return order
        if order["message"] == UNREACHABLE.text:
            return UNREACHABLE
    elif named := _mentioned_orders(menu_state, tools):
        menu_state.rest.orders, menu_state.shown = tuple(order["number"] for order in named), 0
        return _ask_for_order(Menu.WHICH_ORDER(), named, menu_state, has_more=True)

    typed = [*filter(None, [menu_state.order]), *menu_state.rest.orders]
    # A bare word is more often small talk, and a number in a new address its postal code.
    numbers = (one for one in typed if any(map(str.isdigit, one)))
    is_missing = any("#" in one or menu_state.intent != Intent.ADDRESS for one in numbers)
    menu_state.order, menu_state.rest.order, menu_state.rest.orders = None, None, ()
    listed = tools.use("search_orders", **({"skip": menu_state.skip} if menu_state.skip else {}))
    if "error" in listed:
        return UNREACHABLE
    if not (orders := listed.get("orders", [])):
        return Reply(Menu.NO_ORDERS(), (TALK_TO_PERSON,))
    has_more = bool(listed["more"] or "cut" in listed)
    if len(orders) == 1 and not (is_missing or has_more or menu_state.skip or menu_state.asked):
        order = read(orders[0]["number"], tools)
        return UNREACHABLE if "error" in order else order
    text = join(
        Menu.NO_SUCH_ORDER() if is_missing else "",
        Menu.WHICH_ORDER(),
        Menu.OLDER_ORDER() if has_more else "",
    )
    menu_state.shown = len(orders)
    return _ask_for_order(text, orders, menu_state, has_more=has_more)


def read(number: str, tools: Tools, skip: int = 0) -> ToolResult:
    return tools.use("get_order", order_number=number, **({"skip": skip} if skip else {}))


def state_of(order: ToolResult) -> Text:
    return ORDER_STATES[order["status"]](order=order["number"])


def with_buttons(text: Text, order: ToolResult, tools: Tools) -> Reply:
    """A reply with a button for each request that this order allows."""
    is_to_refund = order["status"] not in ("unfulfilled", "cancelled")  # Else it is to cancel.
    buttons = [
        button
        for intent, button in ORDER_BUTTONS.items()
        if (is_to_refund or intent != Intent.REFUND) and availability.allows(intent, order, tools)
    ]
    return Reply(text, (*buttons, TALK_TO_PERSON), MenuState(order=order["number"]))


def too_late_reply(order: ToolResult, consequence: Text, tools: Tools) -> Reply:
    return with_buttons(join(state_of(order), consequence), order, tools)


def account_failure(result: ToolResult) -> Reply:
    is_unreachable = result["message"] == UNREACHABLE.text
    return UNREACHABLE if is_unreachable else Reply(Refusal.NO_ACCOUNT(), (TALK_TO_PERSON,))


def _mentioned_orders(menu_state: MenuState, tools: Tools) -> list[ToolResult]:
    """Of several typed order numbers, the orders that belong to this customer."""
    found = [read(number, tools) for number in menu_state.rest.orders]
    return [
        order | {"items": [item["name"] for item in order["items"]]}
        for order in found
        if "error" not in order
    ]


def _ask_for_order(
    text: Text, orders: list[ToolResult], menu_state: MenuState, *, has_more: bool
) -> Reply:
    options = [
        OrderOption(
            number=order["number"],
            status="payment_failed" if order.get("payment_failed") else order["status"],
            placed_at=order["placed_at"],
            total=Money.from_decimal(
                Decimal(order.get("total_now") or order["paid"]), order["currency"]
            ),
            items=[name[:80] for name in order["items"][:MAX_ITEMS_LISTED]],
            more_items=order.get("item_count", len(order["items"]))
            - len(order["items"][:MAX_ITEMS_LISTED]),
        )
        for order in orders
    ]
    answers = {str(option.label): Pick(order=option.number) for option in options}
    menu_state.asked = "order"
    picker = Picker(kind="order", orders=options, answers=answers)
    return Reply(text, (*answers, *[OTHER_ORDERS] * has_more), menu_state, picker)
