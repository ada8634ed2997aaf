from approvals.drafting.quotes import CannotQuote, Difference, Effect, Quote, Summary
from approvals.kinds.base import Kind, OrderRequest, QuoteContext, Request, Trait
from approvals.wording import Done, Label, Noun, Refusal, Title
from chat.languages.texts import Text
from stores.addresses import Address
from stores.changes import SetAccountAddress, SetAddress
from stores.orders import Status
from stores.parsing import Name, ShortText


class NewAddress(Request):
    address1: Name
    address2: ShortText | None = None
    city: Name
    state: ShortText | None = None
    zip: ShortText | None = None
    country: Name


class NewOrderAddress(NewAddress, OrderRequest):
    pass


def quote_for_order(request: NewOrderAddress, context: QuoteContext) -> Quote:
    """Propose a new delivery address for an order that has not shipped. Give the whole address."""
    require_redirectable(context)
    change = SetAddress(before=context.order.address, after=_address(request, context))
    return Quote(
        Effect(change=change), _summary(Title.ORDER_ADDRESS(), change), value=context.order.value
    )


def require_redirectable(context: QuoteContext) -> None:
    context.require_status(Status.UNFULFILLED, otherwise=Refusal.CANNOT_REDIRECT)


def quote_for_account(request: NewAddress, context: QuoteContext) -> Quote:
    """Propose a new default address for the customer's account. Orders keep their own."""
    if context.evidence.account is None:
        raise CannotQuote(Refusal.NO_ACCOUNT())
    change = SetAccountAddress(
        before=context.evidence.account.address, after=_address(request, context)
    )
    return Quote(Effect(change=change), _summary(Title.ACCOUNT_ADDRESS(), change))


def _address(request: NewAddress, context: QuoteContext) -> Address:
    parts = request.model_dump(exclude={"reason", "order_number"}, exclude_none=True)
    if (address := Address(**parts)).lacks_postal_code:
        raise CannotQuote(Refusal.NO_POSTAL_CODE())
    try:
        return context.evidence.store.normalise_address(address)
    except ValueError as error:
        raise CannotQuote(f"{error}.") from None


def _summary(title: Text, change: SetAddress | SetAccountAddress) -> Summary:
    before = str(change.before) if change.before else Label.NO_ADDRESS()
    difference = Difference(label=Label.ADDRESS(), before=before, after=str(change.after))
    return Summary(title=title, differences=(difference,))


ORDER_ADDRESS = Kind(
    "address_change",
    Noun.ADDRESS_CHANGE,
    NewOrderAddress,
    quote_for_order,
    Done.ADDRESS,
    traits=Trait.URGENT | Trait.CHANGES_ADDRESS,
    topics=("address",),
    side_topics=("charge", "change", "order"),
    replaces_earlier=True,
)
ACCOUNT_ADDRESS = Kind(
    "account_address",
    Noun.ACCOUNT_ADDRESS,
    NewAddress,
    quote_for_account,
    Done.ADDRESS,
    traits=Trait.CHANGES_ADDRESS | Trait.NO_VALUE,
    side_topics=("address", "change"),
    replaces_earlier=True,
)
