"""Which kinds of request an order allows now.

Each kind's own quote is asked for the smallest requests that it takes, so no rule is repeated here.
The policy has no say: it is shown with a draft's terms, where an admin can override it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from accounts import scope
from approvals import holds, originals
from approvals.drafting.evidence import Evidence
from approvals.drafting.quotes import CannotQuote
from approvals.kinds import DRAFTABLE
from approvals.kinds.base import QuoteContext
from approvals.policy.rules import Category, Rules
from stores.interface import Ability, Store
from stores.orders import Order, Status

ANY_ADDRESS = {"address1": "1 High Street", "city": "London", "zip": "N1 1AA", "country": "GB"}


@scope.outside_transaction
def kinds_by_order(store: Store, orders: Sequence[Order]) -> dict[str, list[str]]:
    """By each order's key. The orders must be whole, and not a list's summaries.

    No lock is held, so the answer is only for display. Kinds that need a choice of variant or
    payment method are left out.
    """
    orders = [originals.with_original(store, order) for order in orders]
    sent = (line for one in orders if one.status != Status.UNFULFILLED for line in one.lines)
    ids = {line.product_id for line in sent if line.product_id}
    products = tuple(store.products(ids)) if ids and Ability.REPLACEMENT in store.abilities else ()
    with scope.tenant(store.tenant_id):
        return {one.key: _kinds_for(Evidence(store, one, (), products=products)) for one in orders}


def _kinds_for(evidence: Evidence) -> list[str]:
    order, store = evidence.order, evidence.store
    context = QuoteContext(evidence, holds.holds_for(order, store.identity), Rules())
    found: list[str] = []
    for name, arguments in _smallest_requests(order):
        if name in store.abilities and name not in found and _can_quote(name, arguments, context):
            found.append(name)
    return found


def _smallest_requests(order: Order) -> Iterator[tuple[str, dict[str, Any]]]:
    least = {"amount": order.money(1).decimal}
    yield from (("refund", least), ("discount", least))
    yield from (("cancellation", {}), ("address_change", ANY_ADDRESS))
    for option in order.delivery_options:
        yield "delivery_date", {"date": option.date}
    for line in order.lines:
        unit = {"item_ids": [line.item_id]}
        yield "replacement", unit | {"category": Category.DAMAGED}
        yield from (("return", unit | {"category": Category.DAMAGED}), ("cancellation", unit))


def _can_quote(name: str, arguments: dict[str, Any], context: QuoteContext) -> bool:
    kind = DRAFTABLE[name]
    request = kind.request.model_construct(order_number=context.order.number, **arguments)
    try:
        kind.quote(request, context)
    except CannotQuote:
        return False
    return True
