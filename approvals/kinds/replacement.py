"""The same items again, at no charge and with nothing sent back."""

from pydantic import Field

from approvals.drafting.evidence import Reads, units_shipped
from approvals.drafting.quotes import CannotQuote, Effect, Item, Quote, Row, Summary
from approvals.kinds import items
from approvals.kinds.base import ItemIds, Kind, OrderRequest, QuoteContext, ReasonText, Trait
from approvals.policy.rules import Category
from approvals.wording import Done, Label, Noun, Refusal, Title
from chat.languages.texts import join
from stores.changes import SendReplacement
from stores.orders import Line, Status


class Replacement(OrderRequest):
    reason: ReasonText = Field(description="What went wrong, in the customer's words")
    item_ids: ItemIds
    category: Category

    def identity(self) -> object:
        return sorted(self.item_ids)


def quote(request: Replacement, context: QuoteContext) -> Quote:
    """Propose sending damaged, wrong, missing or lost items again, free, with nothing sent back.
    This or a refund for a parcel that is still on its way waits until it counts as lost."""
    context.require_status(Status.SHIPPED, Status.DELIVERED, otherwise=Refusal.CANNOT_REPLACE)
    order, priced = context.order, items.priced_units(sorted(request.item_ids), context)
    if order.replaces and not order.original:  # Its prices are what the first ones cost.
        priced = [(line, line.unit_price) for line, _paid in priced]
    replaced, lines = items.group_units(priced), {line.item_id: line for line, _paid in priced}
    for item in replaced:
        _require_sendable(item, lines[item.item_id], context)
    where = Label.SEND_TO(address=str(order.address)) if order.address else ""
    has_it = request.category != Category.NOT_RECEIVED
    summary = Summary(
        title=Title.SEND_AGAIN(count=len(priced)),
        rows=tuple(Row(label=item.label, detail=item.detail) for item in replaced),
        note=join(Label.NOTHING_BACK() if has_it else "", where),
    )
    change = SendReplacement(units=items.as_units(replaced), address=order.address)
    effect = Effect(change=change, items=replaced, category=request.category)
    return Quote(effect, summary, value=sum(item.amount for item in replaced))


def _require_sendable(item: Item, line: Line, context: QuoteContext) -> None:
    if units_shipped(context.order, item.item_id) < item.quantity:
        raise CannotQuote(Refusal.NOT_SENT_YET(item=item.name))
    same = (product for product in context.evidence.products if product.id == line.product_id)
    for variant in (v for product in same for v in product.variants if v.id == line.catalog_id):
        is_short = variant.stock is not None and variant.stock < item.quantity
        if is_short or not variant.available:
            raise CannotQuote(Refusal.OUT_OF_STOCK(item=item.name))


KIND = Kind(
    "replacement",
    Noun.REPLACEMENT,
    Replacement,
    quote,
    Done.REPLACEMENT,
    traits=Trait.COMPENSATES | Trait.AFTER_SALE | Trait.WAITS_FOR_PARCEL,
    reads=Reads.PRODUCTS,
    topics=("exchange",),
    side_topics=("order", "other"),
)
