from approvals.drafting.evidence import Reads
from approvals.drafting.quotes import CannotQuote, Effect, Quote, Summary
from approvals.kinds import items, methods
from approvals.kinds.base import Kind, QuoteContext, Trait
from approvals.wording import Done, Noun, Refusal, Title
from stores.changes import SwapItems
from stores.orders import Status


def quote(request: items.SwapRequest, context: QuoteContext) -> Quote:
    """Propose changing items of an order that has not shipped, each to another available variant
    of the same product. The difference is charged or refunded at once."""
    context.require_status(Status.UNFULFILLED, otherwise=Refusal.CANNOT_CHANGE_ITEMS)
    context.require_first_change()
    context.require_none_open(Trait.WHOLE_ORDER)
    changed, swaps, differences = items.quote_swaps(request, context)
    variants = {line.item_id: line.catalog_id for line in context.order.lines}
    if any(variants[swap.item_id] == swap.new_item_id for swap in swaps):
        raise CannotQuote(Refusal.SAME_ITEM())
    method = methods.resolve(request.payment_method_id, context)
    charge, shares, rows = methods.settle_difference(
        sum(swap.extra for swap in swaps), context, method
    )
    change = SwapItems(swaps=swaps, charge=charge)
    effect = Effect(change=change, items=changed, claims_items="while open")
    title = Title.CHANGE_ITEM() if len(swaps) == 1 else Title.CHANGE_ITEMS(count=len(swaps))
    return Quote(effect, Summary(title=title, differences=differences, rows=rows), shares)


KIND = Kind(
    "item_change",
    Noun.ITEM_CHANGE,
    items.SwapRequest,
    quote,
    Done.ITEMS,
    traits=Trait.MOVES_MONEY | Trait.CHANGES_ITEMS,
    reads=Reads.PRODUCTS,
    topics=("charge", "change", "order"),
    side_topics=("refund", "exchange"),
)
