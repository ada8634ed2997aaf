from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, StringConstraints, WithJsonSchema, model_validator

from agents.tools.contract import (
    Access,
    Caller,
    Commit,
    Contract,
    Observation,
    Permission,
    Undo,
    tool,
)
from agents.tools.orders import OneOrder, no_such_order
from approvals import cards, drafts, limits
from approvals.kinds import refund
from approvals.policy import Category
from approvals.states import State
from chat.models import Conversation
from stores.spelling import LARGEST_AMOUNT, Id, Storable

Reason = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000), Storable
]
Amount = Annotated[Decimal, Field(gt=0, lt=LARGEST_AMOUNT), WithJsonSchema({"type": "string"})]

DRAFTS = Contract(
    access=Access.WRITE,
    undo=Undo.REVERSIBLE,
    permission=Permission.MANDATE,
    safe_to_retry="Any error: drafting the same effect again returns the same action.",
    partial_success="Each payment has its own leg, and the card says how much went through.",
    confirmed_by="The store's refund record, read back after paying.",
    data_leaving="The amount and the payment's id go to the store, once it is approved.",
)


class RefundArguments(OneOrder):
    reason: Reason = Field(description="What went wrong, in the customer's words")
    category: Category | None = None
    item_ids: list[Id] | None = Field(
        None, max_length=1000, description="From get_order; an id once for each unit"
    )
    shipping: bool | None = Field(None, description="Refund the shipping charge")
    amount: Amount | None = Field(None, description="Only with no items or shipping, as 12.50")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if bool(self.item_ids or self.shipping) == (self.amount is not None):
            raise ValueError("give either amount, or item_ids and/or shipping")
        return self


@tool(RefundArguments, DRAFTS)
def draft_refund(caller: Caller, wanted: RefundArguments) -> Observation | Commit:
    """Propose a refund to the original payment. It moves no money: the customer gets a card to
    confirm, and staff may then have to approve. Prefer item_ids to an amount."""
    evidence = limits.gather(caller.store, caller.customer_email, wanted.order_number, fresh=True)
    if evidence is None:
        return no_such_order(wanted.order_number)
    request = refund.Request(
        item_ids=tuple(wanted.item_ids or ()),
        shipping=bool(wanted.shipping),
        amount=wanted.amount,
        category=wanted.category or Category.OTHER,
    )

    def commit(conversation: Conversation, origin: drafts.Origin) -> Observation:
        return observe(
            drafts.propose(conversation, origin, "refund", request, evidence, wanted.reason)
        )

    return commit


def observe(draft: drafts.Draft) -> Observation:
    card = cards.of(draft.action)
    if card.state == State.DENIED:
        return Observation.failure("The shop does not offer this in chat.", offers_person=True)
    unconfirmed = card.state == State.AWAITING_CUSTOMER
    return Observation(
        result={
            "action_id": str(card.id),
            "state": card.state.value,
            "summary": card.title,
            "amount": card.amount,
            "currency": card.currency,
            "already_requested": not draft.is_new,
            "needs_staff_approval": draft.needs_staff,
            "next": "Not paid. The customer must press Confirm on the card under your reply."
            if unconfirmed
            else card.status,
        },
        action_id=card.id,
    )
