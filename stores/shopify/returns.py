"""Returns and exchanges. They take no idempotency key, so ours goes in each line's note."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from stores import remote
from stores.catalog import STORE_CREDIT
from stores.changes import CloseReturn, OpenReturn, Swap
from stores.interface import ChangeInstruction, Outcome, StoreRefused
from stores.money import Money
from stores.orders import RefundStatus, Return, ReturnStatus
from stores.shopify import operations, payments, prices
from stores.shopify.api import Api, order_gid
from stores.shopify.fields import gid, id_from_gid, minor, money_input

MAX_NOTE = 255
# From our categories to the handles of Shopify's standard return reasons.
REASONS = {
    "damaged": "damaged-or-defective",
    "wrong_item": "received-the-wrong-item",
    "late": "arrived-late",
    "changed_mind": "changed-my-mind",
}
OTHER_REASON = "other-reason"
STATUSES = {
    "CLOSED": ReturnStatus.DONE,
    "CANCELED": ReturnStatus.CANCELLED,
    "DECLINED": ReturnStatus.CANCELLED,
}


@dataclass
class Exchanged:
    """What has come back in exchanges. Its worth, less any refund, paid for the new items."""

    units: Counter[str] = field(default_factory=Counter)
    refunded: int = 0
    refund_ids: set[str] = field(default_factory=set)  # An even exchange may have no Refund.
    booked: Counter[str] = field(default_factory=Counter)  # The units that those list.


def fetch(api: Api, order_id: str) -> list[Any]:
    return list(api.nodes(operations.RETURNS, ("order", "returns"), id=order_id))


def find(api: Api, order: ChangeInstruction) -> Outcome | None:
    found = map(read, fetch(api, order_gid(order)))
    ours = next((entry for entry in found if entry.key == order.key), None)
    return Outcome(RefundStatus.PAID, ours.reference) if ours else None


def create(api: Api, order: ChangeInstruction, change: OpenReturn) -> None:
    if change.method_id == STORE_CREDIT:
        raise StoreRefused("The shop chooses in Shopify how a return is refunded.")
    path = ("returnableFulfillments",)
    with remote.before_write():
        parcels = list(api.nodes(operations.RETURNABLE, path, id=order_gid(order)))
        handle = REASONS.get(order.category, OTHER_REASON)
        library = api.query(operations.RETURN_REASON, handle=handle)
        node = api.whole_order(order) if change.swaps else None
    why = {"returnReasonNote": note(order.reason, order.key)}
    for reason in library["returnReasonDefinitions"]["nodes"]:
        why |= {} if reason["deleted"] else {"returnReasonDefinitionId": reason["id"]}
    request: dict[str, Any] = {
        "orderId": order_gid(order),
        "returnLineItems": [line | why for line in lines_for(change.item_ids, parcels)],
        "exchangeLineItems": [_exchange_line(node, swap) for swap in change.swaps],
    }
    if change.fee:
        request["returnShippingFee"] = {"amount": money_input(Money(change.fee, order.currency))}
    api.mutate(operations.CREATE_RETURN, order, input=request)


def close(api: Api, order: ChangeInstruction, change: CloseReturn) -> None:
    """It neither refunds nor restocks. One that has ended already is left as it is."""
    if api.query(operations.STATE, id=order_gid(order))["order"] is None:
        raise StoreRefused("Shopify no longer shows the order to this app.")
    mutation = operations.CLOSE_RETURN if change.has_arrived else operations.CANCEL_RETURN
    for node in fetch(api, order_gid(order)):
        if (entry := read(node)).key == change.return_key and entry.status == ReturnStatus.OPEN:
            api.mutate(mutation, order, id=node["id"])


def exchanged(order: Any, return_nodes: list[Any]) -> Exchanged:
    exchanges = {one["id"]: one for one in return_nodes if one["exchangeLineItems"]["nodes"]}
    found = Exchanged()
    for line in (x for one in exchanges.values() for x in one["returnLineItems"]["nodes"]):
        if sent := line.get("fulfillmentLineItem"):
            found.units[id_from_gid(sent["lineItem"]["id"])] += line["processedQuantity"]
    theirs = [r for r in order["refunds"] if r["return"] and r["return"]["id"] in exchanges]
    found.refund_ids = {refund["id"] for refund in theirs}
    for entry in (one for refund in theirs for one in refund["refundLineItems"]["nodes"]):
        found.booked[id_from_gid(entry["lineItem"]["id"])] += entry["quantity"]
    ids = {entry["id"] for refund in theirs for entry in refund["transactions"]["nodes"]}
    going = (t for t in order["transactions"] if t["id"] in ids and not payments.has_failed(t))
    found.refunded = minor(order, *(entry["amountSet"] for entry in going))
    return found


def read(node: Any) -> Return:
    lines = node["returnLineItems"]["nodes"]
    # Version 1 only requested its returns, and put the key in the customer's note.
    notes = (line[name] or "" for line in lines for name in ("returnReasonNote", "customerNote"))
    # An exchanged unit is counted on its line once it is processed, with or without a refund.
    is_exchange = bool(node["exchangeLineItems"]["nodes"])

    def counted(line: Any) -> int:
        return int(max(line["refundedQuantity"], line["processedQuantity"] * is_exchange))

    return Return(
        item_ids=tuple(
            id_from_gid(line["fulfillmentLineItem"]["lineItem"]["id"])
            for line in lines
            if "fulfillmentLineItem" in line
            for _ in range(line["quantity"] - counted(line))
        ),
        key=remote.find_key(" ".join(notes)),
        status=STATUSES.get(node["status"], ReturnStatus.OPEN),
        reference=node["name"],
    )


def note(reason: str, key: str) -> str:
    # Text in the reason that looks like a key would be mistaken for this return's key.
    words = " ".join(remote.IDEMPOTENCY_KEY.sub(" ", reason).split())
    room = MAX_NOTE - len(f" ({key})")
    shown = words if len(words) <= room else f"{words[: room - 1]}…"
    return f"{shown} ({key})" if shown else key


def lines_for(item_ids: tuple[str, ...], parcels: list[Any]) -> list[dict[str, Any]]:
    """Shopify identifies returned units by their fulfillment line, not their order line."""
    wanted, lines = Counter(item_ids), []
    for entry in (e for p in parcels for e in p["returnableFulfillmentLineItems"]["nodes"]):
        sent = entry["fulfillmentLineItem"]
        item = id_from_gid(sent["lineItem"]["id"])
        if count := min(wanted[item], entry["quantity"]):
            wanted[item] -= count
            lines.append({"fulfillmentLineItemId": sent["id"], "quantity": count})
    if wanted.total():
        raise StoreRefused("Shopify does not list all of those items as returnable.")
    return lines


def _exchange_line(order: Any, swap: Swap) -> dict[str, Any]:
    """The new unit keeps the old one's discount, or the customer would owe the shop for it."""
    old = next(x for x in order["lineItems"]["nodes"] if id_from_gid(x["id"]) == swap.item_id)
    line: dict[str, Any] = {"variantId": gid("ProductVariant", swap.new_item_id), "quantity": 1}
    if off := swap.new_price - prices.after_swap(order, old, swap):
        amount = money_input(Money(off, order["presentmentCurrencyCode"]))
        line["appliedDiscount"] = {"description": "Exchange", "value": {"amount": amount}}
    return line
