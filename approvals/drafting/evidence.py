"""The store's records for one request, fetched before any lock is taken."""

from dataclasses import dataclass, replace
from datetime import timedelta
from enum import Enum, auto

from django.db.models import Q

from accounts import scope
from approvals import holds, originals
from approvals.models import Action, Leg
from approvals.states import OPEN, LegState
from stores.catalog import Account, Product
from stores.interface import Store
from stores.orders import Order, Refund, RefundStatus, Status

# An outside refund matches a leg that was paid by hand only up to this long after staff settled it
# here. A later refund of the same amount counts as a separate one.
RECORDED_WITHIN = timedelta(hours=1)


class Reads(Enum):
    """What a kind's quote needs from the store, besides the order and the account."""

    NOTHING = auto()
    PRODUCTS = auto()  # Those of the order's items.
    DISCOUNTS = auto()  # Whether it makes discount codes in the order's currency.


@dataclass(frozen=True)
class Evidence:
    store: Store
    order: Order
    others: tuple[Order, ...]
    account: Account | None = None
    products: tuple[Product, ...] = ()
    has_unknown_refund: bool = False  # The order has a refund of Makegood's that the ledger lacks.
    makes_discounts: bool = True

    def refunds_elsewhere(self) -> list[tuple[Order, Refund]]:
        """The customer's refunds that the ledger does not count.

        Other cancelled orders are left out, because their refunds are not compensation.
        """
        orders = [self.order, *(one for one in self.others if one.status != Status.CANCELLED)]
        outside = {one.paid_order.key: one.outside_refunds for one in orders if one.outside_refunds}
        if not outside:
            return []
        actions = Action.on_orders(self.store.identity, *outside)
        by_hand = Leg.objects.filter(paid_by_hand=True, action__in=actions)
        recorded = _refund_keys(orders)
        for leg in by_hand.select_related("action"):
            if leg.key not in recorded:
                until = leg.action.changed_at + RECORDED_WITHIN
                holds.pop_manual_refund(leg, outside.get(leg.action.paid_order_key, []), until)
        return [(one, refund) for one in orders for refund in outside.get(one.paid_order.key, ())]


def gather(
    store: Store,
    email: str,
    order_number: str,
    *,
    fresh: bool = False,
    reads: Reads = Reads.NOTHING,
) -> Evidence | None:
    """Fetch the order, or None if it is not this customer's.

    With no order number, fetch the customer's account. `fresh` adds what every quote needs, and
    asks the payment provider too.
    """
    if (found := _gather_orders(store, email, order_number, fresh=fresh)) is None:
        return None
    ids = {line.product_id for line in found.order.lines if line.product_id}
    if reads is Reads.PRODUCTS and ids:
        return replace(found, products=tuple(store.products(ids)))
    if reads is Reads.DISCOUNTS:
        return replace(found, makes_discounts=store.makes_discounts_in(found.order.currency))
    return found


def _gather_orders(store: Store, email: str, order_number: str, *, fresh: bool) -> Evidence | None:
    if not order_number:
        account, orders = store.account(email), store.refund_history(email)
        placeholder = Order.for_account(email, orders[0].currency if orders else "USD")
        return Evidence(store, placeholder, tuple(orders), account)
    found = _fetch_orders(store, email, order_number)
    if found and fresh and store.refresh(found[0].paid_order, found[1]):
        found = _fetch_orders(store, email, order_number)
    if found is None:
        return None
    unknown_keys = _unknown_refund_keys(store, [found[0], *found[1]])
    has_unknown_refund = any(refund.key in unknown_keys for refund in found[0].refunds)
    order, *others = (_without_keys(one, unknown_keys) for one in (found[0], *found[1]))
    account = store.account(email) if fresh else None
    return Evidence(store, order, tuple(others), account, has_unknown_refund=has_unknown_refund)


def units_shipped(order: Order, item_id: str) -> int:
    """If the store does not count shipped units by line, assume that orders ship whole."""
    lines = [line for line in order.lines if line.item_id == item_id]
    is_whole = order.status != Status.UNFULFILLED
    return sum(x.quantity * is_whole if x.shipped is None else x.shipped for x in lines)


def _unknown_refund_keys(store: Store, orders: list[Order]) -> set[str]:
    """Keys of our refunds that a restored backup lacks. They count as outside refunds."""
    if not (keys := _refund_keys(orders)):
        return set()
    known = ~Q(first_sent_at=None) | Q(state=LegState.PAID) | Q(action__state__in=OPEN)
    with scope.tenant(store.tenant_id):
        legs = Leg.objects.filter(known, pk__in=Leg.ids_from_keys(keys))
        return keys - {leg.key for leg in legs.only("id")}


def _refund_keys(orders: list[Order]) -> set[str]:
    made = (r for order in orders for r in order.refunds if r.status != RefundStatus.FAILED)
    return {refund.key for refund in made if refund.key}


def _without_keys(order: Order, keys: set[str]) -> Order:
    refunds = (replace(r, key=None) if r.key in keys else r for r in order.refunds)
    if original := order.original:
        original = replace(original, order=_without_keys(original.order, keys))
    return replace(order, refunds=tuple(refunds), original=original)


def _fetch_orders(store: Store, email: str, number: str) -> tuple[Order, list[Order]] | None:
    if (order := originals.read(store, number, email)) is None:
        return None
    same = order.key, order.paid_order.key
    return order, [other for other in store.refund_history(email) if other.key not in same]
