"""Which requests an order would take. The menu offers no others, and says why where it matters."""

from collections.abc import Iterable
from decimal import Decimal

from agents.guided.intents import Intent
from agents.guided.state import ToolResult, Tools
from agents.wording import Menu, Tracking
from approvals.drafting.obstacles import Obstacles
from approvals.wording import Refusal
from chat.languages.texts import Phrase, Text, join

MAX_NAME_LENGTH = 120


def obstacles(order: ToolResult) -> Obstacles:
    """`order` is a `get_order` result."""
    found: Obstacles = order.get("obstacles") or Obstacles()
    return found


def allows(intent: Intent, order: ToolResult, tools: Tools) -> bool:
    """Whether this request on the order has something to pick that would not be refused."""
    status, found = order["status"], obstacles(order)
    is_unshipped = status == "unfulfilled"
    match intent:
        case Intent.REFUND:
            has_shipping = refunds_shipping(order, tools)
            return has_money_left(order) and (has_shipping or has_units(intent, order))
        case Intent.RETURN:
            return order["can_be_sent_back"] and not is_unshipped and has_units(intent, order)
        case Intent.CANCEL:
            return is_unshipped and not found.refusal("cancellation")
        case Intent.EXCHANGE:
            is_possible = (is_unshipped or order["can_be_sent_back"]) and has_money_left(order)
            return is_possible and swap_tool(order) in tools.names and has_units(intent, order)
        case Intent.ADDRESS:
            has_tool = "draft_address_change" in tools.names
            return is_unshipped and has_tool and not found.refusal("address_change")
        case Intent.DELIVERY:
            days = (one["date"] for one in order.get("delivery_options", ()))
            is_to_come = is_unshipped or status == "shipped"
            return is_to_come and any(not found.refusal("delivery_date", day) for day in days)
    raise ValueError(intent)


def has_money_left(order: ToolResult) -> bool:
    return bool(Decimal(order["left_to_refund"]))


def refunds_shipping(order: ToolResult, tools: Tools) -> bool:
    is_left = order["shipping_refundable"] and not obstacles(order).refusal("refund")
    return is_left and "draft_refund" in tools.names


def swap_tool(order: ToolResult) -> str:
    """Before it ships, the order's items are changed. Afterwards they are sent back."""
    return "draft_item_change" if order["status"] == "unfulfilled" else "draft_exchange"


def has_all_items(order: ToolResult) -> bool:
    return len(order["items"]) >= int(order.get("item_count", 0))


def has_units(intent: Intent, order: ToolResult) -> bool:
    """A long order may have some on a later page."""
    return not has_all_items(order) or any(units(intent, order, one) for one in order["items"])


def units(intent: Intent, order: ToolResult, line: ToolResult) -> int:
    """How many of this line's units can be picked."""
    return 0 if item_refusal(intent, order, line) else _units_in_place(intent, order, line)


def item_refusal(intent: Intent, order: ToolResult, line: ToolResult) -> Text:
    found, item_id = obstacles(order), line["item_id"]
    if intent == Intent.REFUND:  # Another remedy may be possible where money is not.
        return "" if Decimal(line["refund_each"]) else Refusal.NOTHING_PAID()
    if intent != Intent.EXCHANGE:
        return found.refusal("return" if intent == Intent.RETURN else "cancellation", item_id)
    cannot_go_back = "" if order["status"] == "unfulfilled" else found.refusal("return", item_id)
    if line["product_id"] and item_id not in found.swaps:
        return cannot_go_back
    if line["product_id"] and found.can_swap(item_id):
        return ""
    why = next(iter(found.swaps.get(item_id, {}).values()), "")
    return cannot_go_back or join(Menu.NO_VARIANTS(item=name_of(line), order=order["number"]), why)


def left_out(intent: Intent, order: ToolResult) -> Text:
    """Why some of the order's items are not in the list."""
    taken, refused = [], []
    for line in order["items"]:
        if gone := line["quantity"] - line["refundable_quantity"]:
            taken.append(name_of(line) if line["quantity"] == 1 else f"{gone} × {name_of(line)}")
        if line["refundable_quantity"]:
            refused.append((name_of(line), item_refusal(intent, order, line)))
    used_up = Menu.USED_UP(items=", ".join(taken)) if taken else ""
    return join(used_up, explain(refused), separator="\n")


def explain(options: Iterable[tuple[Text, Text]]) -> Text:
    """Each option is a name, and its refusal if it has one. A refusal is given only once."""
    names: dict[Text, list[Text]] = {}
    for name, refusal in options:
        names.setdefault(refusal, []).append(name)
    lines = [
        refusal
        if len(names) == 1 or _names_an_item(refusal)
        else Tracking.ABOUT(parcel=join(*theirs, separator=", "), news=refusal)
        for refusal, theirs in names.items()
        if refusal
    ]
    return join(*lines, separator="\n")


def name_of(line: ToolResult) -> str:
    return clean_name(line["name"])


def clean_name(text: str) -> str:
    return " ".join(text[:MAX_NAME_LENGTH].split())


def _units_in_place(intent: Intent, order: ToolResult, line: ToolResult) -> int:
    """A return takes units that have left, and a cancellation those that have not."""
    left: int = line["refundable_quantity"]
    if intent == Intent.REFUND or order["status"] == "unfulfilled":
        return left
    if intent == Intent.CANCEL:
        return int(line.get("not_shipped_quantity", 0))
    return int(line.get("returnable_quantity", left))


def _names_an_item(refusal: Text) -> bool:
    first = getattr(refusal, "parts", [refusal])[0]
    return isinstance(first, Phrase) and "item" in first.facts
