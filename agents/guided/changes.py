"""The requests that are drafted from a list of options: another variant, date or payment method."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from decimal import Decimal

from agents.guided import availability, orders, requests
from agents.guided.intents import Intent
from agents.guided.questions import ask_for_option
from agents.guided.state import (
    ORDER_BUTTONS,
    TALK_TO_PERSON,
    MenuState,
    Reply,
    ToolRequest,
    ToolResult,
    Tools,
)
from agents.wording import Menu
from approvals.kinds import methods
from approvals.wording import Refusal
from chat.languages.texts import Day, Text, join, paragraphs
from chat.pickers import Option
from stores.money import Money


def exchange_reply(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    is_unshipped = order["status"] == "unfulfilled"
    if not (is_unshipped or order["can_be_sent_back"]):
        return orders.too_late_reply(order, Menu.CANNOT_EXCHANGE(), tools)
    if (tool := availability.swap_tool(order)) not in tools:
        return orders.too_late_reply(order, Menu.PERSON_CAN(), tools)
    if not menu_state.picked.items:
        return requests.ask_for_items(menu_state, order, tools)
    if isinstance(swaps := picked_swaps(menu_state, order, tools), Reply):
        return swaps
    raise ToolRequest(tool, {"order_number": order["number"]} | swaps)


def picked_swaps(
    menu_state: MenuState, order: ToolResult, tools: Tools
) -> dict[str, list[str]] | Reply:
    """The draft's arguments once each picked item has a variant, or else the next question."""
    picked = menu_state.picked
    item_ids = sorted(picked.items)
    if len(picked.options) < len(item_ids):
        return _ask_for_variant(item_ids[len(picked.options)], menu_state, order, tools)
    new_ids = dict(zip(item_ids, picked.options, strict=True))
    units = list(Counter(picked.items).elements())
    return {"item_ids": units, "new_item_ids": [new_ids[unit] for unit in units]}


def delivery_reply(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    number = order["number"]
    if order["status"] not in ("unfulfilled", "shipped"):
        return orders.too_late_reply(order, Refusal.CANNOT_RESCHEDULE(), tools)
    if picked := menu_state.picked.options:
        raise ToolRequest("draft_delivery_date", {"order_number": number, "date": picked[0]})
    # A draft takes the cheapest service of its day, which is the last one here.
    by_fee = sorted(order.get("delivery_options", ()), key=lambda one: -Decimal(one["fee"]))
    by_day = {one["date"]: one for one in by_fee if one["date"] != order.get("delivery_date")}
    options = [
        Option(
            id=day,
            label=Day(date=date.fromisoformat(day), with_weekday=True),
            detail=join(one["service"], price_text(one["fee"], order["currency"]), separator=" · "),
        )
        for day, one in sorted(by_day.items())
    ]
    if not options:
        return orders.with_buttons(Refusal.NO_DATES(order=number), order, tools)
    refusals = availability.obstacles(order).refusals.get("delivery_date", {})
    return _ask(Menu.WHICH_DATE(order=number), options, refusals, menu_state, order, tools)


def payment_reply(menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    number = order["number"]
    if order["status"] != "unfulfilled":
        return orders.too_late_reply(order, Refusal.CANNOT_CHANGE_PAYMENT(), tools)
    if picked := menu_state.picked.options:
        arguments = {"order_number": number, "payment_method_id": picked[0]}
        raise ToolRequest("draft_payment_change", arguments)
    if "error" in (account := tools.use("get_account")):
        return orders.account_failure(account)
    in_use = [method["id"] for method in order["paid_with"]]
    options = [
        Option(id=method["id"], label=methods.name(method["label"]))
        for method in account["payment_methods"]
        if method["id"] not in in_use
    ]
    if not options:
        return Reply(Menu.NO_OTHER_METHOD(), (TALK_TO_PERSON,))
    refusals = availability.obstacles(order).refusals.get("payment_change", {})
    return _ask(Menu.WHICH_METHOD(order=number), options, refusals, menu_state, order, tools)


def _ask(
    question: Text,
    options: list[Option],
    refusals: Mapping[str, Text],
    menu_state: MenuState,
    order: ToolResult,
    tools: Tools,
) -> Reply:
    """The options that would be refused are left out, each with its reason."""
    why = availability.explain((one.label, refusals.get(one.id, "")) for one in options)
    if not (possible := [one for one in options if not refusals.get(one.id)]):
        return orders.with_buttons(why, order, tools)
    return ask_for_option(paragraphs(why, question), possible, menu_state)


def _ask_for_variant(item_id: str, menu_state: MenuState, order: ToolResult, tools: Tools) -> Reply:
    page = orders.read(order["number"], tools, menu_state.skip)
    line = next((one for one in page.get("items", ()) if one["item_id"] == item_id), None)
    if line is None:
        return orders.UNREACHABLE
    product = tools.use("get_product", product_id=line["product_id"])
    if product["message"] == orders.UNREACHABLE.text:
        return orders.UNREACHABLE
    is_unshipped, name = order["status"] == "unfulfilled", line["name"][:120]
    # A price in another currency would mislead. The card shows what the change costs.
    has_prices = product.get("currency") == order["currency"]
    tried = availability.obstacles(order).swaps.get(item_id)
    options = [
        Option(
            id=variant["item_id"],
            label=", ".join(variant["options"].values())[:120] or name,
            detail=join(
                price_text(variant["price"], order["currency"]) if has_prices else "",
                Menu.SAME_AGAIN() if variant["item_id"] == item_id else "",
                separator=" · ",
            ),
        )
        for variant in product.get("variants", ())
        if variant["available"] and not (is_unshipped and variant["item_id"] == item_id)
        if tried is None or variant["item_id"] in tried
    ]
    if not options:
        instead = Intent.CANCEL if is_unshipped else Intent.RETURN
        buttons = [ORDER_BUTTONS[instead]] * availability.allows(instead, order, tools)
        text = Menu.NO_VARIANTS(item=name, order=order["number"])
        return Reply(text, (*buttons, TALK_TO_PERSON), MenuState(order=order["number"]))
    current = join(name, ", ".join(line["options"].values())[:120], separator=" · ")
    return _ask(Menu.WHICH_VARIANT(item=current), options, tried or {}, menu_state, order, tools)


def price_text(amount: str, currency: str) -> Text:
    with suppress(ValueError):  # A catalogue's price can have more decimals than its currency.
        return Money.from_decimal(Decimal(amount), currency)
    return ""
