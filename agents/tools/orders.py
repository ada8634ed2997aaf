from datetime import date, tzinfo

from pydantic import Field

from accounts import scope
from agents.tools import order_views
from agents.tools.boundary import MAX_RESULT_CHARACTERS
from agents.tools.contract import (
    Access,
    Arguments,
    Caller,
    Contract,
    Observation,
    Permission,
    Undo,
    tool,
)
from approvals import originals
from approvals.drafting import obstacles
from approvals.policy import mandates
from stores.orders import Order, local_date, match_key
from stores.parsing import Id, ShortText

BUDGET = MAX_RESULT_CHARACTERS - 200  # Leaves room for the note on what is left out.

READS_ORDERS = Contract(
    access=Access.READ,
    undo=Undo.IDEMPOTENT,
    permission=Permission.CUSTOMER,
    safe_to_retry="Any error.",
    partial_success="A result that is too long is cut, and says so.",
    confirmed_by="The store's order record.",
    data_leaving="The customer's own orders go to the model, with their shipping addresses. The "
    "latest go with every message.",
)


class Search(Arguments):
    query: ShortText | None = Field(
        None, description="Words of a product's name, or an order number"
    )
    since: date | None = None
    until: date | None = None
    limit: int = Field(5, ge=1, le=20)
    skip: int = Field(0, ge=0)


class OneOrder(Arguments):
    order_number: Id
    skip: int = Field(0, ge=0)


def no_such_order(number: str, caller: Caller) -> Observation:
    """The same answer whether the order is missing or somebody else's."""
    return Observation.failure(
        f"No order {number} can be found for this customer. {caller.store.visibility_note}".strip()
    )


@tool(Search, READS_ORDERS)
def search_orders(caller: Caller, search: Search) -> Observation:
    """Find orders of the customer's that are not in the present facts, newest first."""
    end = search.skip + search.limit
    is_filtered = search.query or search.since or search.until
    listed = caller.store.orders_for(caller.customer_email, None if is_filtered else end + 1)
    found = [order for order in listed if _matches(order, search, caller.zone)]
    return order_views.listing(found[search.skip : end], caller, BUDGET, has_more=len(found) > end)


@tool(OneOrder, READS_ORDERS)
def get_order(caller: Caller, wanted: OneOrder) -> Observation:
    """Read one order in full, if you do not have its item ids yet."""
    if (order := originals.read(caller.store, wanted.order_number, caller.customer_email)) is None:
        return no_such_order(wanted.order_number, caller)
    policy = caller.policy if caller.is_menu else None
    evidence = obstacles.gather(caller.store, order) if policy else None
    with scope.tenant(caller.tenant_id):
        view = order_views.details(order, caller, BUDGET, wanted.skip)
        seen = order_views.observation([order], caller, view)
        if policy and evidence:
            seen.obstacles = obstacles.find(
                evidence, mandates.rules_for(policy), caller.conversation_id
            )
    return seen


def _matches(order: Order, search: Search, zone: tzinfo) -> bool:
    # An order with no date may lie in any period, so it is kept.
    if order.placed_at and not (
        (search.since or date.min)
        <= local_date(order.placed_at, zone)
        <= (search.until or date.max)
    ):
        return False
    query = search.query or ""
    text = " ".join([order.key, order.status, *(f"{x.name} {x.detail}" for x in order.lines)])
    words = [match_key(word).removesuffix("s") for word in query.split()]
    return match_key(query) == order.key or all(word in text.casefold() for word in words)
