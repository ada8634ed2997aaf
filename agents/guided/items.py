"""The item picker. It offers only the units that the request can still be for."""

from collections import Counter
from collections.abc import Collection
from decimal import Decimal

from agents.guided import availability
from agents.guided.availability import clean_name, has_all_items
from agents.guided.intents import Intent
from agents.guided.state import BUTTONS, MenuState, Selection, ToolResult, Tools
from approvals.policy.rules import Category
from chat.pickers import MAX_UNITS, SHIPPING, ItemOption, Pick, Picker
from stores.money import Money
from stores.shipments import Progress

MAX_QUANTITY_CHOICES = 4  # Other quantities are reached by adding the item again.
EVERYTHING, ONLY_SHIPPING = "Everything", "Only the shipping"
RESERVED = (*BUTTONS, EVERYTHING, ONLY_SHIPPING, SHIPPING)
HELD_UP = (Progress.LATE, Progress.STALLED)


def picker(order: ToolResult, menu_state: MenuState, tools: Tools) -> Picker:
    """`order` is a `get_order` result, and may be one page of many."""
    intent, picked = menu_state.intent, menu_state.picked
    assert intent is not None
    items = _options(order, picked, intent)
    if picked.category == Category.NOT_RECEIVED and not (picked.items or picked.shipping):
        for item in items:
            item.ticked = min(item.quantity, _units_held_up(order, item.id))
    answers: dict[str, Pick] = {}
    for item in items:
        is_bare = item.quantity == 1 and not (
            item.label in RESERVED or item.label.startswith("Order ")
        )
        for count in sorted(
            {*range(1, min(item.quantity, MAX_QUANTITY_CHOICES) + 1), item.quantity}
        ):
            choice = item.label if is_bare else f"{count} × {item.label}"
            answers[unique(choice, answers)] = Pick(items={item.id: count})

    shipping = None
    has_shipping = intent == Intent.REFUND and availability.refunds_shipping(order, tools)
    if has_shipping and not picked.shipping:
        left = order.get("shipping_left_to_refund") or order["shipping"]
        shipping = Money.from_decimal(Decimal(left), order["currency"])
        answers[SHIPPING if picked.items else ONLY_SHIPPING] = Pick(shipping=True)
    if len(items) + bool(shipping) > 1 and has_all_items(order):
        answers[EVERYTHING] = Pick(items={i.id: i.quantity for i in items}, shipping=bool(shipping))
    return Picker(kind="items", items=items, shipping=shipping, answers=answers)


def can_add(order: ToolResult, menu_state: MenuState, tools: Tools) -> bool:
    return bool(picker(order, menu_state, tools).answers) or not has_all_items(order)


def labels(order: ToolResult, intent: Intent) -> dict[str, str]:
    """By id, as the picker tells the items apart."""
    return {item.id: item.label for item in _options(order, Selection(), intent)}


def _options(order: ToolResult, picked: Selection, intent: Intent) -> list[ItemOption]:
    lines: dict[str, ToolResult] = {}
    left, closed = Counter[str](), set[str]()  # One item can be on several lines.
    for line in order["items"]:
        if availability.item_refusal(intent, order, line):
            continue
        item_id = line["item_id"]
        if not left[item_id]:
            lines[item_id] = line
        # A draft takes an id's units in line order. So if a later line has the same id but another
        # name, option or price, it is not offered until the earlier lines are used up.
        if any(line[field] != lines[item_id][field] for field in ("name", "options", "unit_price")):
            closed.add(item_id)
        if item_id not in closed:
            left[item_id] += availability.units(intent, order, line)
    names = Counter(clean_name(line["name"]) for line in lines.values())

    options, labels = [], set[str]()
    for item_id, line in lines.items():
        name, price = (
            clean_name(line["name"]),
            Money.from_decimal(Decimal(line["refund_each"]), order["currency"]),
        )
        detail = ", ".join(line["options"].values())[:200]
        label = f"{name} ({clean_name(detail) or price})" if names[name] > 1 else name
        labels.add(label := unique(label, labels))
        if (quantity := left[item_id] - picked.items.get(item_id, 0)) > 0:
            options.append(
                ItemOption(
                    id=item_id,
                    name=name,
                    options=detail,
                    price=price,
                    quantity=min(quantity, MAX_UNITS),
                    label=label,
                )
            )
    return options


def _units_held_up(order: ToolResult, item_id: str) -> int:
    """Those in a late or stalled parcel. An earlier request may have been for some of them."""
    lines = [line for line in order["items"] if line["item_id"] == item_id]
    parcels = lines[0].get("in_parcels", ()) if order["status"] == "shipped" else ()
    counts = [units for progress, units in parcels if progress in HELD_UP]
    if parcels and counts == [0] * len(parcels):  # All are held up, and none lists its contents.
        return sum(line.get("returnable_quantity", line["refundable_quantity"]) for line in lines)
    taken = sum(line["quantity"] - line["refundable_quantity"] for line in lines)
    return max(0, sum(counts) - int(taken))


def unique(label: str, taken: Collection[str]) -> str:
    numbered = (f"{label} ({number})" for number in range(2, len(taken) + 2))
    return label if label not in taken else next(one for one in numbered if one not in taken)
