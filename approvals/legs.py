"""A leg as the store is asked for it: the action's change, or one of its refunds."""

from datetime import datetime

from approvals.models import Leg
from approvals.states import LegState
from stores.changes import Change
from stores.interface import ChangeOrder, Outcome, RefundOrder, Store
from stores.orders import Order


def route(store: Store, order: Order, leg: Leg) -> str | None:
    if leg.is_change:
        return store.route_for_change(order)
    return store.route_for(order, leg.payment_id, leg.method_id, leg.amount)


def send(store: Store, leg: Leg, send_by: datetime) -> None:
    if leg.is_change:
        leg.reference = store.change(change_order(leg, send_by=send_by))
    else:
        store.refund(_refund_order(leg, send_by))


def read_back(store: Store, leg: Leg) -> Outcome | None:
    if leg.is_change:
        return store.find_change(change_order(leg))
    found = store.find_refund(_refund_order(leg))
    return Outcome(found.status, found.reference, found.detail, found.amount) if found else None


def note_done(store: Store, leg: Leg) -> None:
    """The shop did it by hand."""
    if leg.is_change:
        store.note_change(change_order(leg), leg.reference)
    else:
        store.note_refund(_refund_order(leg), leg.reference)


def change_order(
    leg: Leg, change: Change | None = None, send_by: datetime | None = None
) -> ChangeOrder:
    action = leg.action
    change = change or action.terms.change
    assert change is not None
    return ChangeOrder(
        key=leg.key,
        action_id=str(action.id),
        order_number=action.order_number,
        route=leg.route,
        send_by=send_by,
        email=action.customer.email,
        currency=action.currency,
        change=change,
        ticket="" if leg.state == LegState.PAID else leg.reference,
    )


def _refund_order(leg: Leg, send_by: datetime | None = None) -> RefundOrder:
    effect = leg.action.terms
    # After a change, the money is a price difference, and refunds no item.
    items = effect.items if leg.position == 0 else ()
    return RefundOrder(
        key=leg.key,
        action_id=str(leg.action_id),
        order_number=leg.action.order_number,
        route=leg.route,
        send_by=send_by,
        payment_id=leg.payment_id,
        method_id=leg.method_id,
        money=leg.money,
        units=tuple((item.item_id, item.quantity, item.amount) for item in items),
        shipping=effect.shipping if leg.position == 0 else 0,
    )
