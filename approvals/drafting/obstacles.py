"""What an order would refuse, so that a menu need not offer it.

Each kind's own quote is tried, so no rule is repeated here. Nothing is locked or saved, and a draft
is checked in full all the same.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from uuid import UUID

from django.utils import timezone
from pydantic import BaseModel

from accounts import scope
from approvals import holds
from approvals.drafting.evidence import Evidence
from approvals.drafting.quotes import CannotQuote, Quote
from approvals.kinds import KINDS, addresses, delivery_date
from approvals.kinds.base import QuoteContext
from approvals.parcels import Parcels
from approvals.policy import evaluation, limits
from approvals.policy.rules import Category, Rules
from chat.languages.texts import Text
from stores.catalog import Product
from stores.interface import Ability, Store, StoreRefused, StoreUnavailable
from stores.orders import Line, Order, Status

WHOLE = ""  # The option that stands for the order itself. For a refund, that is its shipping.
# A quote's cost grows with the order, and a product can take a request of its own.
MAX_LINES, MAX_PRODUCTS, MAX_VARIANTS = 30, 5, 200
ITEM_KINDS = ("refund", "replacement", "return", "cancellation")


class Obstacles(BaseModel, frozen=True):
    """Whatever was not tried counts as possible."""

    # By kind, and then by option: one unit of an item, a date, a payment method or `WHOLE`.
    refusals: dict[str, dict[str, Text]] = {}
    # By item, the variants in stock that could take its place, each with its refusal or nothing.
    swaps: dict[str, dict[str, Text]] = {}

    def refusal(self, kind: str, option: str = WHOLE) -> Text:
        return self.refusals.get(kind, {}).get(option, "")

    def can_swap(self, item_id: str) -> bool:
        return item_id not in self.swaps or not all(self.swaps[item_id].values())


@scope.outside_transaction
def gather(store: Store, order: Order) -> Evidence:
    lines = () if order.status == Status.CANCELLED else _lines(order)
    can_repay = Ability.PAYMENT_CHANGE in store.abilities and order.status == Status.UNFULFILLED
    account = store.account(order.email) if can_repay else None
    return Evidence(store, order, (), account, tuple(_products(store, lines)))


def find(evidence: Evidence, rules: Rules, conversation_id: UUID | None) -> Obstacles:
    """The conversation's unconfirmed drafts are in nothing's way, as a new one replaces them."""
    order, lines = evidence.order, _lines(evidence.order)
    if order.status == Status.CANCELLED:
        return Obstacles()
    held = holds.holds_for(order, evidence.store.identity, except_drafts_of=conversation_id)
    context = QuoteContext(evidence, held, rules)
    refusals: dict[str, dict[str, Text]] = {}
    for kind, option, arguments in _requests(context, lines):
        if refusal := _try(kind, context, **arguments):
            refusals.setdefault(kind, {})[option] = refusal
    try:
        addresses.require_redirectable(context)
    except CannotQuote as error:
        refusals["address_change"] = {WHOLE: error.text}
    swaps = {x.item_id: _swaps(x, context) for x in lines} if evidence.products else {}
    return Obstacles(refusals=refusals, swaps=swaps)


def _lines(order: Order) -> Collection[Line]:
    return order.lines if len(order.lines) <= MAX_LINES else ()


def _products(store: Store, lines: Collection[Line]) -> list[Product]:
    """Empty if they are not known. The order is still worth showing."""
    ids = {line.product_id for line in lines if line.product_id}
    if 0 < len(ids) <= MAX_PRODUCTS and Ability.PRODUCTS in store.abilities:
        with suppress(StoreUnavailable, StoreRefused):
            found = store.products(ids)
            return found if sum(len(one.variants) for one in found) <= MAX_VARIANTS else []
    return []


def _requests(
    context: QuoteContext, lines: Collection[Line]
) -> Iterator[tuple[str, str, dict[str, object]]]:
    order, account = context.order, context.evidence.account
    yield "cancellation", WHOLE, {}
    yield "refund", WHOLE, {"shipping": True}
    for item_id in {line.item_id for line in lines}:
        for kind in ITEM_KINDS:
            yield kind, item_id, {"item_ids": [item_id]}
    for option in delivery_date.available_options(order) if order.delivery_options else ():
        yield "delivery_date", str(option.date), {"date": option.date}
    for method in account.methods if account else ():
        yield "payment_change", method.id, {"payment_method_id": method.id}


def _swaps(line: Line, context: QuoteContext) -> dict[str, Text]:
    is_unshipped = context.order.status == Status.UNFULFILLED
    kind = "item_change" if is_unshipped else "exchange"
    return {
        variant.id: _try(kind, context, item_ids=[line.item_id], new_item_ids=[variant.id])
        for product in context.evidence.products
        if product.id == line.product_id
        for variant in product.variants
        if variant.available and not (is_unshipped and variant.id == line.catalog_id)
    }


def _try(kind: str, context: QuoteContext, /, **arguments: object) -> Text:
    shape = KINDS[kind].request
    if "category" in shape.model_fields:
        arguments["category"] = Category.DAMAGED  # No quote is refused for its reason.
    request = shape.model_construct(None, order_number=context.order.number, **arguments)
    try:
        quote = KINDS[kind].quote(request, context)
    except CannotQuote as error:
        return error.text
    return _return_denial(quote, context) if quote.effect.is_return else ""


def _return_denial(quote: Quote, context: QuoteContext) -> Text:
    order, items = context.order, quote.effect.items
    delivered_at = Parcels(order, items).delivered_at
    age = timezone.now() - delivered_at if delivered_at else None
    denials = evaluation.return_denials(context.rules, limits.goods(order, items), age)
    return denials[0] if denials else ""
