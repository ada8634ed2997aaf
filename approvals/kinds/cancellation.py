from collections import Counter
from collections.abc import Iterator

from pydantic import Field, field_validator

from approvals.drafting.evidence import units_shipped
from approvals.drafting.quotes import CannotQuote, Difference, Effect, Quote, Row, Summary
from approvals.kinds import items, methods
from approvals.kinds.base import Kind, OrderRequest, QuoteContext, ReasonText, Trait
from approvals.wording import Done, Label, Noun, Refusal, Title
from stores import cancelled_units
from stores.changes import Cancel, CancelItems
from stores.interface import Ability
from stores.orders import Order, Status, options_label
from stores.parsing import Id

MAX_LINES_SHOWN = 8


class Cancellation(OrderRequest):
    reason: ReasonText = Field(description="Why, in the customer's words")
    item_ids: list[Id] | None = Field(
        None, max_length=1000, description="Only to cancel some: an id once for each unit"
    )

    @field_validator("item_ids")
    @classmethod
    def _check_not_empty(cls, item_ids: list[str] | None) -> list[str] | None:
        """A model that found no item must not cancel the whole order in its place."""
        if item_ids == []:
            raise ValueError("give the items to cancel, or leave it out to cancel the whole order")
        return item_ids

    def identity(self) -> object:
        return {"item_ids": sorted(self.item_ids)} if self.item_ids else {}


def quote(request: Cancellation, context: QuoteContext) -> Quote:
    """Propose cancelling an order that has not shipped, or some unshipped items of one. Each
    payment method gets back what it paid."""
    if request.item_ids and not _is_all_that_is_left(request.item_ids, context):
        return _quote_items(request.item_ids, context)
    context.require_status(Status.UNFULFILLED, otherwise=Refusal.CANNOT_CANCEL)
    context.require_first_change()
    # If one of these then fell through, the customer would be left short.
    context.require_none_open(Trait.MOVES_MONEY)
    amount = context.holds.left
    shares = methods.split_refund(amount, context)
    title = (
        Title.CANCEL_AND_REFUND(amount=context.order.money(amount)) if amount else Title.CANCEL()
    )
    before = Label.PAYMENT_FAILED() if context.order.payment_failed else Label.BEING_PREPARED()
    status = Difference(label=Label.ORDER(), before=before, after=Label.CANCELLED())
    rows = (*_contents(context.order), *methods.rows(shares))
    summary = Summary(title=title, differences=(status,), rows=rows)
    return Quote(Effect(change=Cancel()), summary, shares)


def _is_all_that_is_left(item_ids: list[str], context: QuoteContext) -> bool:
    """Then there is no parcel, so the order is cancelled and its shipping refunded too."""
    order, held = context.order, context.holds
    left = Counter({line.item_id: held.units_left(line.item_id) for line in order.lines})
    return order.status == Status.UNFULFILLED and Counter(item_ids) == left


def _quote_items(item_ids: list[str], context: QuoteContext) -> Quote:
    order = context.order
    if order.status != Status.SHIPPED:
        context.require_status(Status.UNFULFILLED, otherwise=Refusal.CANNOT_CANCEL)
    elif order.is_being_packed:
        raise CannotQuote(Refusal.BEING_PACKED(order=order.number))
    if Ability.ITEM_CANCELLATION not in context.evidence.store.abilities:
        raise CannotQuote(Refusal.ONLY_WHOLE_ORDERS())
    context.require_first_change()
    context.require_none_open(Trait.WHOLE_ORDER)
    cancelled = items.group_units(items.priced_units(item_ids, context))
    for item in cancelled:
        # The units that are taken may be the unshipped ones, so they are counted as those.
        if item.quantity > context.holds.units_left(item.item_id) - units_shipped(
            order, item.item_id
        ):
            raise CannotQuote(Refusal.ITEM_SHIPPED(item=item.name))
    methods.require_original(context)
    if not order.paid_order.paid:  # It would still be charged in full later.
        raise CannotQuote(Refusal.ONLY_WHOLE_ORDERS())
    amount = sum(item.amount for item in cancelled)
    shares = methods.split_refund(amount, context)
    summary = Summary(
        title=Title.CANCEL_ITEMS(count=len(item_ids), amount=order.money(amount)),
        rows=(*items.rows(cancelled), *methods.rows(shares)),
        note=Label.REST_STANDS(),
    )
    change = CancelItems(units=items.as_units(cancelled))
    return Quote(Effect(change=change, items=cancelled), summary, shares)


def _contents(order: Order) -> Iterator[Row]:
    """So that the customer can tell one order from another."""
    counts = ((line, line.quantity - cancelled_units.count(order, line)) for line in order.lines)
    left = [(line, units) for line, units in counts if units]
    for line, units in left[:MAX_LINES_SHOWN]:
        label = line.name if units == 1 else f"{units} × {line.name}"
        yield Row(label=label, detail=options_label(line.options))
    if len(left) > MAX_LINES_SHOWN:
        yield Row(label="…")


KIND = Kind(
    "cancellation",
    Noun.CANCELLATION,
    Cancellation,
    quote,
    Done.CANCELLED,
    traits=Trait.URGENT | Trait.MOVES_MONEY | Trait.WHOLE_ORDER | Trait.ENDS_ORDER,
    whole_order_traits=Trait.WHOLE_ORDER | Trait.ENDS_ORDER,
    needs={"item_ids": Ability.ITEM_CANCELLATION},
    topics=("cancellation",),
    side_topics=("refund",),
)
