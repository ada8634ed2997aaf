"""The store's records for one request, fetched before any lock is taken."""

from dataclasses import dataclass

from stores.catalog import Account, Product
from stores.interface import Store
from stores.orders import Order


@dataclass(frozen=True)
class Evidence:
    store: Store
    order: Order
    others: tuple[Order, ...]
    account: Account | None = None
    products: tuple[Product, ...] = ()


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
    if not fresh:
        return Evidence(store, order, tuple(others))
    products = store.products({line.product_id for line in order.lines})
    return Evidence(store, order, tuple(others), store.account(email), tuple(products))


def _orders(store: Store, email: str, number: str) -> tuple[Order, list[Order]] | None:
    if (order := store.order(number, email)) is None:
        return None
    return order, [other for other in store.orders_of(email) if other.key != order.key]
