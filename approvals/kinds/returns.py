"""Returns and exchanges. No money moves until the goods arrive; see `approvals.returns`."""

from typing import Self

from pydantic import Field, model_validator

from approvals.drafting.evidence import Reads, units_shipped
from approvals.drafting.quotes import CannotQuote, Effect, Item, Quote, Row, Summary
from approvals.kinds import items, methods
from approvals.kinds.base import Destination, ItemIds, Kind, OrderRequest, QuoteContext, Trait
from approvals.policy.rules import FAULT_CATEGORIES, Category, Rules
from approvals.wording import Done, Label, Noun, Refusal, Title
from chat.languages.texts import Text, join
from stores.catalog import STORE_CREDIT, PaymentMethod
from stores.changes import OpenReturn
from stores.interface import Ability
from stores.orders import Status
from stores.parsing import Id


class Return(OrderRequest):
    item_ids: ItemIds
    category: Category | None = None
    payment_method_id: Id | None = Field(
        None, description="The original method, which is the default, or a gift card"
    )
    to: Destination | None = None

    @model_validator(mode="after")
    def _check_one_destination(self) -> Self:
        if self.to == STORE_CREDIT and self.payment_method_id:
            raise ValueError("give payment_method_id or store credit, not both")
        return self

    def identity(self) -> object:
        return sorted(
            self.item_ids
        ), STORE_CREDIT if self.to == STORE_CREDIT else self.payment_method_id


class Exchange(items.SwapRequest):
    category: Category | None = None


def quote_return(request: Return, context: QuoteContext) -> Quote:
    """Propose sending delivered items back. They are refunded when they arrive."""
    _require_returnable(request.item_ids, context)
    method, item_ids = _refund_method(request, context), sorted(request.item_ids)
    returned = items.group_units(items.priced_units(item_ids, context))
    worth, is_free = sum(item.amount for item in returned), request.category in FAULT_CATEGORIES
    fee = 0 if is_free else min(worth, context.rules.return_fee.get(context.order.currency, 0))
    amount, bonus = worth - fee, methods.bonus(worth - fee, context, method)
    shares = methods.split_refund(amount, context, method)
    fee_rows = (Row(label=Label.RETURN_FEE(), amount=-fee),) if fee else ()
    summary = Summary(
        title=Title.RETURN(count=len(item_ids), amount=context.order.money(amount)),
        rows=(
            *items.rows(returned),
            *fee_rows,
            *methods.rows(shares, Label.ON_ARRIVAL()),
            *methods.bonus_rows(bonus),
        ),
    )
    change = OpenReturn(item_ids=tuple(item_ids), method_id=method.id, amount=amount, fee=fee)
    return _return_quote(change, returned, summary, amount, context, bonus)


def _refund_method(request: Return, context: QuoteContext) -> PaymentMethod:
    method = methods.resolve(request.payment_method_id, context)
    if request.to == STORE_CREDIT:
        return methods.store_credit(context, Ability.RETURN_TO_CREDIT)
    is_original = any(method.id == one.id for one in methods.original_methods(context))
    if not (is_original or method.kind == "gift_card"):
        raise CannotQuote(Refusal.RETURN_METHOD())
    return method


def quote_exchange(request: Exchange, context: QuoteContext) -> Quote:
    """Propose exchanging delivered items, each for an available variant of the same product, or
    the same one again. Any difference is paid when the old ones reach the shop."""
    _require_returnable(request.item_ids, context)
    method = methods.resolve(request.payment_method_id, context)
    exchanged, swaps, differences = items.quote_swaps(request, context)
    extra = sum(swap.extra for swap in swaps)
    _charge, _shares, rows = methods.settle_difference(extra, context, method, Label.ON_ARRIVAL())
    # Units can arrive one by one, so a dearer one may never offset a cheaper one.
    at_most = sum(max(0, -swap.extra) for swap in swaps)
    methods.split_refund(at_most, context)
    title = Title.EXCHANGE(count=len(request.item_ids))
    summary = Summary(title=title, differences=differences, rows=rows)
    change = OpenReturn(
        item_ids=tuple(request.item_ids), swaps=swaps, method_id=method.id, amount=-extra
    )
    return _return_quote(change, exchanged, summary, at_most, context)


def _require_returnable(item_ids: list[str], context: QuoteContext) -> None:
    order = context.order
    if to_come := [item_id for item_id in item_ids if not order.may_have_received(item_id)]:
        # With part of it here, the order's own state would not explain the refusal.
        if any(order.may_have_received(line.item_id) for line in order.lines):
            for line in (line for line in order.lines if line.item_id in to_come):
                has_left = units_shipped(order, line.item_id)
                why = Refusal.ITEM_NOT_HERE if has_left else Refusal.ITEM_NOT_SHIPPED
                raise CannotQuote(why(item=line.name))
        context.require_status(Status.DELIVERED, otherwise=Refusal.CANNOT_SEND_BACK)
    context.require_first_change()
    for line in context.order.lines:
        asked = item_ids.count(line.item_id)
        if (
            units_shipped(context.order, line.item_id)
            < asked
            <= context.holds.units_left(line.item_id)
        ):
            raise CannotQuote(Refusal.ITEM_NOT_SHIPPED(item=line.name))


def _return_quote(
    change: OpenReturn,
    units: tuple[Item, ...],
    summary: Summary,
    payout: int,
    context: QuoteContext,
    bonus: int = 0,
) -> Quote:
    effect = Effect(
        change=change,
        items=units,
        claims_items="while open",
        bonus=bonus,
        send_back_days=context.rules.send_back_days,
        # A store would pay nothing for a replacement's return, though it can make its exchange.
        store_pays=context.evidence.store.pays_returns
        and bool(change.swaps or not context.order.original),
    )
    summary = summary.model_copy(update={"note": _how_to_send(context.rules)})
    return Quote(effect, summary, value=payout + bonus)


def _how_to_send(rules: Rules) -> Text:
    """A shop's own instructions may say where, so they get no guess beside them."""
    how = Label.RETURN_INSTRUCTIONS.or_custom(rules.return_instructions)
    if address := ", ".join(filter(None, map(str.strip, rules.return_address.splitlines()))):
        return join(how, Label.RETURN_ADDRESS(address=address))
    return join(how, Label.RETURN_TO_SENDER()) if how in ("", Label.RETURN_INSTRUCTIONS()) else how


SENT_BACK = Trait.SENDS_BACK | Trait.CHANGES_ITEMS | Trait.AFTER_SALE
RETURN = Kind(
    "return",
    Noun.RETURN,
    Return,
    quote_return,
    Done.ACCEPTED,
    traits=SENT_BACK | Trait.COMPENSATES,
    needs={"to": Ability.RETURN_TO_CREDIT},
    topics=("return",),
    side_topics=("change", "order"),
)
EXCHANGE = Kind(
    "exchange",
    Noun.EXCHANGE,
    Exchange,
    quote_exchange,
    Done.ACCEPTED,
    traits=SENT_BACK,
    reads=Reads.PRODUCTS,
    topics=("exchange",),
    side_topics=("return", "charge", "change", "order"),
)
