"""A customer's orders and spend, as the conversation's pane and the customer's page show them."""

from collections.abc import Collection
from dataclasses import dataclass, field

from approvals.drafting import eligibility
from stores.customers import CustomerSummary
from stores.interface import Store, StoreRefused, StoreUnavailable
from stores.orders import Order, match_key

# Each button opens the form on the first of its kinds that the order allows.
BUTTONS = {
    "Refund": ("refund",),
    "Replace": ("replacement",),
    "Return": ("return",),
    "Edit order": ("address_change", "delivery_date"),
    "Cancel": ("cancellation",),
    "Discount": ("discount",),
}
MAX_PRELOADED = 3


@dataclass(frozen=True)
class Row:
    order: Order
    is_open: bool = False
    is_loaded: bool = False  # If not, its details are fetched when it is opened.
    admin_url: str = ""
    buttons: dict[str, str] = field(default_factory=dict)  # Each label's kind of request.


@dataclass(frozen=True)
class Orders:
    summary: CustomerSummary | None = None
    rows: list[Row] = field(default_factory=list)
    has_failed: bool = False


def orders_for(store: Store, email: str, limit: int, *, focus: str, can_draft: bool) -> Orders:
    """The newest orders. The one numbered `focus`, however old, comes first and is open."""
    try:
        listed = store.orders_for(email, limit)
        number = focus or (listed[0].number if listed else "")
        loaded = listed[:MAX_PRELOADED] if store.lists_whole_orders else []
        if number and match_key(number) not in [one.key for one in loaded]:
            loaded += filter(None, [store.order(number, email)])
        rows = {one.key: Row(one) for one in listed}
        rows |= _loaded_rows(store, loaded, number, can_draft=can_draft)
        summary = store.customer_summary(email)
    except (StoreUnavailable, StoreRefused):
        return Orders(has_failed=True)
    return Orders(summary, sorted(rows.values(), key=lambda row: not row.is_open))


def row_for(store: Store, email: str, number: str, *, can_draft: bool) -> Row | None:
    """None if the store does not give it."""
    try:
        if (order := store.order(number, email)) is None:
            return None
        return _loaded_rows(store, [order], number, can_draft=can_draft)[order.key]
    except (StoreUnavailable, StoreRefused):
        return None


def _loaded_rows(
    store: Store, orders: list[Order], open_number: str, *, can_draft: bool
) -> dict[str, Row]:
    kinds = eligibility.kinds_by_order(store, orders) if can_draft else {}
    return {
        order.key: Row(
            order,
            is_open=order.key == match_key(open_number),
            is_loaded=True,
            admin_url=store.admin_url(order),
            buttons=_buttons(kinds.get(order.key, ())),
        )
        for order in orders
    }


def _buttons(allowed: Collection[str]) -> dict[str, str]:
    return {
        label: possible[0]
        for label, kinds in BUTTONS.items()
        if (possible := [kind for kind in kinds if kind in allowed])
    }
