"""The store's records for one request, fetched before any lock is taken."""

from dataclasses import dataclass, replace

from accounts import scope
from approvals.models import Leg
from stores.catalog import Account, Product
from stores.interface import Store
from stores.orders import Order, RefundStatus


@dataclass(frozen=True)
class Evidence:
    store: Store
    order: Order
    others: tuple[Order, ...]
    account: Account | None = None
    products: tuple[Product, ...] = ()
    has_forgotten: bool = False  # The order has a refund of Makegood's that the ledger lacks.


def gather(store: Store, email: str, order_number: str, *, fresh: bool = False) -> Evidence | None:
    """None unless the order is this customer's. With no number, it is about their account.

    `fresh` adds what a quote needs, and asks the payment provider too.
    """
    if not order_number:
        account = store.account(email)
        orders = store.orders_of(email) if account else []
        stand_in = Order.for_account(email, orders[0].currency if orders else "USD")
        return Evidence(store, stand_in, (), account)
    if (found := _orders(store, email, order_number)) and fresh and store.refresh(*found):
        found = _orders(store, email, order_number)
    if found is None:
        return None
    order, others = found
    if forgotten := _forgotten(store, order):
        refunds = (replace(r, key=None) if r.key in forgotten else r for r in order.refunds)
        order = replace(order, refunds=tuple(refunds))
    if not fresh:
        return Evidence(store, order, tuple(others), has_forgotten=bool(forgotten))
    products = tuple(store.products({line.product_id for line in order.lines}))
    return Evidence(store, order, tuple(others), store.account(email), products, bool(forgotten))


def _forgotten(store: Store, order: Order) -> set[str]:
    """Keys from after the backup that was restored. Their refunds count as made elsewhere."""
    if not (keys := {r.key for r in order.refunds if r.key and r.status != RefundStatus.FAILED}):
        return set()
    with scope.tenant(store.tenant_id):
        return keys - {leg.key for leg in Leg.objects.filter(pk__in=Leg.ids_in(keys)).only("id")}


def _orders(store: Store, email: str, number: str) -> tuple[Order, list[Order]] | None:
    if (order := store.order(number, email)) is None:
        return None
    return order, [other for other in store.orders_of(email) if other.key != order.key]
