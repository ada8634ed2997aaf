"""What a kind of action declares, and what its quote is worked out from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Flag, auto
from typing import Annotated, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, WithJsonSchema

from approvals.drafting.evidence import Evidence, Reads
from approvals.drafting.quotes import CannotQuote, Quote
from approvals.holds import Holds
from approvals.models import Action
from approvals.policy.rules import Rules
from approvals.wording import OrderState, Refusal
from chat.languages.texts import Wording, join
from stores.interface import Ability
from stores.orders import Order, Status
from stores.parsing import MAX_AMOUNT, Id, Storable

ReasonText = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000), Storable
]
ItemIds = Annotated[
    list[Id],
    Field(min_length=1, max_length=1000, description="An id once for each unit"),
]
Amount = Annotated[Decimal, Field(gt=0, lt=MAX_AMOUNT), WithJsonSchema({"type": "string"})]
Destination = Literal["original", "store_credit"]
ORDER_STATES = {
    Status.UNFULFILLED: OrderState.UNFULFILLED,
    Status.SHIPPED: OrderState.SHIPPED,
    Status.DELIVERED: OrderState.DELIVERED,
    Status.CANCELLED: OrderState.CANCELLED,
}


class Trait(Flag):
    """What the ledger, the policy and the reports need to know of a kind."""

    NONE = 0
    URGENT = auto()  # It must be done before the parcel leaves.
    # The shop has the goods or has promised the money, so staff are told if it lapses.
    OWED = auto()
    MOVES_MONEY = auto()  # It may refund or charge as soon as it is carried out.
    WHOLE_ORDER = auto()  # It pays back all that is left on the order.
    ENDS_ORDER = auto()  # Nothing else is worth doing to the order afterwards.
    SWAPS_PAYMENT = auto()  # What it pays back is charged again, so it is no refund.
    CHANGES_ITEMS = auto()  # Some shops allow one such change to an order.
    SENDS_BACK = auto()  # The customer sends goods back.
    COMPENSATES = auto()  # It counts towards the "Repeat refunder" flag.
    AFTER_SALE = auto()  # The return window and the final-sale list apply.
    WAITS_FOR_PARCEL = auto()  # For a parcel that has not come, it waits until that is lost.
    GOODWILL = auto()  # It is given beside whatever else happens to the order.
    CHANGES_ADDRESS = auto()
    NO_VALUE = auto()  # It counts for nothing against the limits.


class Request(BaseModel):
    """The arguments of the kind's draft tool."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    reason: ReasonText | None = None

    @property
    def order(self) -> str:
        """The order's number. Empty if the request is about the customer's account."""
        return getattr(self, "order_number", None) or ""

    def identity(self) -> object:
        """What makes two requests the same effect, however their reasons are worded."""
        return self.model_dump(exclude={"reason", "order_number"})


class OrderRequest(Request):
    order_number: Id


RequestT = TypeVar("RequestT", bound=Request)


@dataclass(frozen=True)
class QuoteContext:
    evidence: Evidence
    holds: Holds
    rules: Rules

    @property
    def order(self) -> Order:
        return self.evidence.order

    def require_status(self, *allowed: Status, otherwise: Wording) -> None:
        number = self.order.number
        if self.order.status not in allowed:
            raise CannotQuote(join(ORDER_STATES[self.order.status](order=number), otherwise()))
        if self.order.is_being_packed and allowed == (Status.UNFULFILLED,):
            raise CannotQuote(Refusal.BEING_PACKED(order=number))

    def require_none_open(self, *conflicting: Trait | str) -> None:
        """No other open action on the order may have one of these traits or kinds' names."""
        from approvals.kinds import KINDS  # Every kind imports this module.

        for action in sorted(self.holds.open_actions, key=lambda action: action.kind):
            kind = KINDS[action.kind]
            if any(one == kind.name or one in [*kind.traits_for(action)] for one in conflicting):
                noun = kind.display_name()
                raise CannotQuote(Refusal.OPEN_REQUEST(order=self.order.number, request=noun))

    def require_first_change(self) -> None:
        if self.order.takes_one_change:
            if self.order.was_changed:
                raise CannotQuote(Refusal.CHANGED_ONCE(order=self.order.number))
            self.require_none_open(Trait.CHANGES_ITEMS)


@dataclass(frozen=True)
class Kind(Generic[RequestT]):
    name: str  # Also the name of the store `Ability` that it needs.
    display_name: Wording
    request: type[RequestT]
    # Its docstring tells the model when to use the tool.
    quote: Callable[[RequestT, QuoteContext], Quote]
    done: Wording | None  # Shown once the change is made. Refunds get a sentence of their own.
    traits: Trait = Trait.NONE
    whole_order_traits: Trait = Trait.NONE  # Those that it lacks when it is for some items only.
    reads: Reads = Reads.NOTHING
    # Arguments that a model is offered only if the store has the ability.
    needs: Mapping[str, Ability] = field(default_factory=dict)
    # For the claim check: the kind's main topics, and others that it can also support a claim
    # about.
    topics: tuple[str, ...] = ()
    side_topics: tuple[str, ...] = ()
    subject: Wording | None = None  # A more specific name for one action, such as "$5.00 refund".
    replaces_earlier: bool = False  # A new draft always replaces an unconfirmed one of its kind.
    # A shortcut for the recheck. Without it, or if it says no, a fresh quote must match.
    is_still_valid: Callable[[Action, Holds], bool] | None = None

    def traits_for(self, action: Action) -> Trait:
        return self.traits & ~self.whole_order_traits if action.effect["items"] else self.traits

    @property
    def noun(self) -> str:
        """In English, for the desk."""
        return self.display_name.source
