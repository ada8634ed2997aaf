"""A single-use discount code, as goodwill."""

from pydantic import Field

from approvals.drafting.evidence import Reads
from approvals.drafting.quotes import CannotQuote, Effect, Quote, Summary
from approvals.kinds import items
from approvals.kinds.base import Amount, Kind, QuoteContext, ReasonText, Request, Trait
from approvals.policy.rules import Category
from approvals.wording import Done, Label, Noun, Refusal, Title
from stores.changes import CreateDiscount
from stores.parsing import Id


class Discount(Request):
    reason: ReasonText
    amount: Amount = Field(description="As 10.00")
    order_number: Id | None = Field(None, description="The order that it makes up for, if any")
    category: Category | None = None

    def identity(self) -> object:
        return self.amount.normalize()


def quote(request: Discount, context: QuoteContext) -> Quote:
    """Propose a single-use discount code, as goodwill for trouble that the shop caused. The card
    shows the code once it exists."""
    order = context.order
    if not (order.number or context.evidence.others):
        raise CannotQuote(Refusal.NO_ORDERS())
    if not context.evidence.makes_discounts:
        raise CannotQuote(Refusal.NO_DISCOUNTS(currency=order.currency))
    amount = items.to_minor_units(request.amount, order.currency)
    summary = Summary(title=Title.DISCOUNT(amount=order.money(amount)), note=Label.ONE_USE())
    change = CreateDiscount(amount=amount, currency=order.currency)
    return Quote(Effect(change=change), summary, value=amount)


KIND = Kind(
    "discount",
    Noun.DISCOUNT,
    Discount,
    quote,
    Done.DONE,
    traits=Trait.COMPENSATES | Trait.GOODWILL,
    topics=("other",),
    reads=Reads.DISCOUNTS,
    replaces_earlier=True,
)
