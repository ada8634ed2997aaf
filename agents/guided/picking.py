"""Which part of an order a refund is for."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from agents.guided import words

SHOWN = 12
EACH_UP_TO = 4
DOUBT = "not|except|but|apart from|half|part|partial|partly|some|percent"
SHIPPING = "shipping|postage|delivery (fee|cost|charge)"


@dataclass(frozen=True)
class Pick:
    label: str
    item_ids: tuple[str, ...] = ()
    shipping: bool = False
    price: Decimal | None = None
    product: str = ""


def offered(order: dict[str, Any]) -> list[Pick]:
    """From a `get_order` result."""
    items = [item for item in order.get("items", ()) if item["refundable_quantity"]]
    picks = []
    for item in items:
        label, price = item["name"], Decimal(item["refund_each"])
        if sum(other["name"] == label for other in items) > 1:
            label += f" ({item['options'] or item['item_id']})"
        count = item["refundable_quantity"]
        for units in sorted({*range(1, min(count, EACH_UP_TO) + 1), count}):
            counted = f"{units} × {label}" if count > 1 else label
            picks.append(
                Pick(counted, (item["item_id"],) * units, False, price * units, item["name"])
            )
    picks = list({pick.label: pick for pick in picks}.values())[:SHOWN]
    shipping = bool(order.get("shipping_refundable"))
    if shipping:
        picks.append(Pick("Only the shipping", shipping=True))
    if len(items) + shipping > 1 and "cut" not in order:
        units_left = tuple(i["item_id"] for i in items for _ in range(i["refundable_quantity"]))
        picks.append(Pick("Everything", units_left, shipping, Decimal(order["left_to_refund"])))
    return picks


def chosen(order: dict[str, Any], text: str, amount: Decimal | None) -> Pick | None:
    """None unless the words leave no doubt."""
    picks = offered(order)
    last = text.splitlines()[-1].strip().casefold() if text else ""
    if pressed := [pick for pick in picks if pick.label.casefold() == last]:
        return pressed[0]
    mentioned = {item["name"] for item in order["items"] if words.names(item["name"], text)}
    candidates = [pick for pick in picks if pick.product in mentioned or not mentioned]
    if amount is not None:
        priced = [pick for pick in candidates if pick.price == amount]
        return priced[0] if len(priced) == 1 else Pick("A bare amount")
    # "It did not arrive" is a reason, and leaves no doubt about what is meant.
    if "%" in text or words.has(f"{DOUBT}|{SHIPPING}", words.without_reasons(text)):
        return None
    if words.has("everything|(whole|entire|full) order|all of it", text) and not mentioned:
        return picks[-1] if picks and (len(picks) == 1 or picks[-1].label == "Everything") else None
    is_plain = len(mentioned) == 1 or len(order["items"]) == 1
    return candidates[0] if is_plain and len(candidates) == 1 else None
