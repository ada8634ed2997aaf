"""An order as a model reads it, and as a card shows it."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from datetime import tzinfo
from itertools import takewhile
from typing import Any

from django.utils import timezone

from accounts import scope
from agents.tools import parcel_views
from agents.tools.contract import Caller, Observation, Shown
from approvals import holds, originals
from approvals.holds import Holds
from approvals.kinds.delivery_date import available_options
from stores import cancelled_units
from stores.catalog import STORE_CREDIT
from stores.orders import Order, Refund, Status, local_date

MAX_CARD_ITEMS = 4
MAX_LISTED_ITEMS = 10
MAX_REFUNDS = 5
# A store that lists only summaries needs more requests for each order's detail.
MAX_REMOTE_READS = 3

View = dict[str, Any]


def details(order: Order, caller: Caller, budget: int, skip: int = 0) -> View:
    """All that a draft needs. It lists as many items as fit in `budget` characters."""
    held = holds.holds_for(order, caller.store.identity)
    dates = available_options(order) if order.delivery_options else []
    shipping_left = held.shipping_left if held.left else 0
    facts = {
        "delivered_at": parcel_views.day(order.delivered_at, caller.zone),
        "delivery_date": order.delivery_date and order.delivery_date.isoformat(),
        "tracking": _other_tracking(order),
        "shipments": parcel_views.for_model(order, caller.zone) or None,
        "replacement_for_order": order.replaces or None,
        "replacement_orders": [one.number for one in order.replacements] or None,
        "refunds": [_refund(r, order, caller.zone) for r in order.refunds[-MAX_REFUNDS:]] or None,
        "delivery_options": [
            {"date": str(o.date), "service": o.service, "fee": str(order.money(o.fee).decimal)}
            for o in dates
        ]
        or None,
        "address": order.address and asdict(order.address),
        "paid_with": [{"id": p.method_id, "label": p.label} for p in order.payments],
        "can_be_sent_back": any(order.may_have_received(x.item_id) for x in order.lines),
        "shipping": str(order.money(order.shipping).decimal),
        "shipping_refundable": shipping_left > 0,
        "shipping_left_to_refund": str(order.money(shipping_left).decimal)
        if 0 < shipping_left < order.shipping
        else None,
        "left_to_refund": str(order.money(held.left).decimal),
        "item_count": len(order.lines),
    }
    view = _heading(order, caller.zone) | {k: v for k, v in facts.items() if v is not None}
    items: list[View] = []
    room = budget - size(view)
    for item in _items(order, held, skip):
        if caller.is_menu and (parcels := order.parcels_with(item_id := item["item_id"])):
            now = timezone.now()
            item["in_parcels"] = [(p.progress(now), p.item_ids.count(item_id)) for p in parcels]
        if (room := room - size(item) - len(", ")) < 0 and items:
            break
        items.append(item)
    view["items"] = items
    if (read := skip + len(items)) < len(order.lines):
        view["more_items"] = f"{len(order.lines) - read} more: call get_order with skip={read}"
    return view


def summary(order: Order, zone: tzinfo) -> View:
    names = _item_names(order)
    return _heading(order, zone) | {"item_count": len(names), "items": names[:MAX_LISTED_ITEMS]}


def listing(orders: list[Order], caller: Caller, budget: int, *, has_more: bool) -> Observation:
    """These orders' summaries, each replaced by its details if those still fit."""
    whole = [] if caller.is_menu else _in_full(orders, caller)
    whole = [originals.with_original(caller.store, order) for order in whole]
    orders = [*whole, *orders[len(whole) :]]
    views = [summary(order, caller.zone) for order in orders]
    room = budget - size(views)
    with scope.tenant(caller.tenant_id):
        for index, order in enumerate(whole):
            view = details(order, caller, budget)
            if (growth := size(view) - size(views[index])) <= room:
                views[index], room = view, room - growth
    return observation(orders, caller, {"orders": views, "more": has_more})


def observation(orders: list[Order], caller: Caller, result: View) -> Observation:
    return Observation(
        result=result,
        order_cards=[order_card(order, caller.zone) for order in orders],
        shown=[Shown.from_record("order", order.number, order, order.email) for order in orders],
    )


def order_card(order: Order, zone: tzinfo) -> View:
    names = _item_names(order)
    return _heading(order, zone) | {
        "status": "payment_failed" if order.payment_failed else order.status.value,
        "total": str(order.money(cancelled_units.total_without(order))),
        "items": names[:MAX_CARD_ITEMS],
        "more_items": len(names[MAX_CARD_ITEMS:]),
        "tracking": list(order.tracking[:MAX_CARD_ITEMS]),
        "shipments": parcel_views.for_card(order, zone),
    }


def size(view: object) -> int:
    return len(json.dumps(view, ensure_ascii=False))


def _in_full(listed: list[Order], caller: Caller) -> list[Order]:
    """The first of the listed orders, with all their detail."""
    if caller.store.lists_whole_orders:
        return listed
    read = (caller.store.order(o.number, caller.customer_email) for o in listed[:MAX_REMOTE_READS])
    return list(filter(None, takewhile(bool, read)))


def _items(order: Order, held: Holds, skip: int) -> Iterator[View]:
    # If an item is on several lines, units that are already taken come off the earliest line.
    taken = {line.item_id: held.units_taken(line.item_id) for line in order.lines}
    before = Counter[str]()  # The units of each item on earlier lines.
    # Cancelling pays back the whole order as an amount, so the store counts no refunded units.
    is_paid_back = order.status == Status.CANCELLED and not held.left
    for index, line in enumerate(order.lines):
        first = before[line.item_id]
        before[line.item_id] += line.quantity
        gone = min(line.quantity, taken[line.item_id])
        taken[line.item_id] -= gone
        if index < skip:
            continue
        each = order.worth(line.item_id, first + 1) - order.worth(line.item_id, first)
        left = 0 if is_paid_back else line.quantity - gone
        item = {
            "item_id": line.item_id,
            "product_id": line.product_id,
            "name": line.name,
            "options": dict(line.options),
            "quantity": line.quantity,
            "unit_price": str(order.money(line.unit_price).decimal),
            "refund_each": str(order.money(each).decimal),
            "refundable_quantity": left,
        }
        if line.shipped is not None and line.shipped < line.quantity:
            item["returnable_quantity"] = min(line.shipped, left)
            if order.status == Status.SHIPPED and left > line.shipped:
                item["not_shipped_quantity"] = left - line.shipped
        yield item


def _heading(order: Order, zone: tzinfo) -> View:
    total = cancelled_units.total_without(order)
    return {
        "number": order.number,
        "status": order.status.value,
        "placed_at": parcel_views.day(order.placed_at, zone),
        "currency": order.currency,
        "paid": str(order.money(order.paid).decimal),
        **({"total_now": str(order.money(total).decimal)} if total != order.paid else {}),
        "refunded": str(order.money(order.refunded).decimal),
    } | ({"payment_failed": True} if order.payment_failed else {})


def _other_tracking(order: Order) -> list[str]:
    """The numbers that no shipment gives."""
    known = {parcel.number for parcel in order.shipments[: parcel_views.MAX_PARCELS]}
    return [number for number in order.tracking if number not in known]


def _refund(refund: Refund, order: Order, zone: tzinfo) -> View:
    view = {"amount": str(order.money(refund.amount).decimal), "status": refund.status.value}
    view |= {"sent_on": local_date(refund.made_by, zone).isoformat()} if refund.is_dated else {}
    return view | ({"to": STORE_CREDIT} if refund.to_store_credit else {})


def _item_names(order: Order) -> list[str]:
    """Without the units that have been taken off the order, unless that is all of them."""
    counts = [(line, line.quantity - cancelled_units.count(order, line)) for line in order.lines]
    left = [(line, units) for line, units in counts if units]
    shown = left or [(line, line.quantity) for line in order.lines]
    return [line.name if units == 1 else f"{units} × {line.name}" for line, units in shown]
