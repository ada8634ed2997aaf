"""Which part of an order a refund is for."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from agents.guided import words

SHOWN = 8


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
        label, price = item["name"], Decimal(item["unit_price"])
        if sum(other["name"] == label for other in items) > 1:
            label += f" ({item['options'] or item['item_id']})"
        count = item["refundable_quantity"]
        for units in sorted({1, count}):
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


def chosen(picks: list[Pick], text: str, amount: Decimal | None) -> Pick | None:
    """None unless the words leave no doubt."""
    last = text.splitlines()[-1].strip().casefold() if text else ""
    if pressed := [pick for pick in picks if pick.label.casefold() == last]:
        return pressed[0]
    named = [pick for pick in picks if pick.product and words.names(pick.product, text)]
    if amount is not None:
        priced = [pick for pick in named or picks if pick.price == amount]
        return priced[0] if len(priced) == 1 else Pick("A bare amount")
    if words.has("not|except|but|apart from", text) and len(picks) > 1:
        return None
    if words.has("everything|(whole|entire|full) order|all of it", text) and not named:
        return picks[-1] if picks else None
    candidates = named or picks
    return candidates[0] if len(candidates) == 1 else None
