"""A draft tool for each kind of action."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from uuid import UUID

from agents.tools.contract import (
    Access,
    Caller,
    Commit,
    Contract,
    Observation,
    Permission,
    Tool,
    Undo,
    description_for,
)
from agents.tools.orders import no_such_order
from approvals import cards
from approvals.drafting import drafts, evidence
from approvals.kinds import KINDS
from approvals.kinds.base import Kind, Request, Trait
from approvals.policy.evaluation import Ruling
from approvals.states import State
from chat.models import Conversation
from stores.interface import Ability

CUSTOMER_PAYS = "It is negative because the customer pays it. Nothing is refunded."

DRAFTS = Contract(
    access=Access.WRITE,
    undo=Undo.REVERSIBLE,
    permission=Permission.MANDATE,
    safe_to_retry="Any error: drafting the same effect again returns the same action.",
    partial_success="The change and each refund are separate. The card says which went through.",
    confirmed_by="The store's own record, read back afterwards.",
    data_leaving="What the card shows goes to the store, once it is approved.",
)


def tool_for(kind: Kind[Any]) -> Tool[Any]:
    name, needs = f"draft_{kind.name}", Ability(kind.name)
    return Tool(
        name,
        description_for(kind.quote),
        kind.request,
        DRAFTS,
        partial(prepare, kind),
        needs,
        kind.needs,
    )


def prepare(kind: Kind[Any], caller: Caller, request: Request) -> Observation | Commit:
    number, email = request.order, caller.customer_email
    found = evidence.gather(caller.store, email, number, fresh=True, reads=kind.reads)
    if found is None:
        return no_such_order(number, caller)
    if caller.preview:
        return caller.preview(kind.name, request, found)

    def commit(conversation: Conversation, origin: drafts.Origin) -> Observation:
        return observation_for(drafts.propose(conversation, origin, kind.name, request, found))

    return commit


def observation_for(draft: drafts.Draft, ids: Mapping[UUID, UUID] | None = None) -> Observation:
    """`ids` holds the ids by which the model knows actions that are only previews."""
    card, ids = cards.card_for(draft.action), ids or {}
    card.id = ids.get(card.id, card.id)
    if card.state == State.DENIED:
        return Observation.failure(draft.verdict.customer_message, offers_person=True)
    unconfirmed = card.state == State.AWAITING_CUSTOMER
    shown = [f"{change.label}: {change.before} → {change.after}" for change in card.changes]
    replaced = [
        {"action_id": str(ids.get(one.id, one.id)), "summary": one.title} for one in draft.replaced
    ]
    return Observation(
        result={
            "action_id": str(card.id),
            "state": card.state.value,
            "order": card.order_number,
            "summary": str(card.title),
            "details": shown + [f"{row.label}: {row.amount or row.detail}" for row in card.rows],
            "amount": card.amount,
            "currency": card.currency,
            **({"amount_note": CUSTOMER_PAYS} if draft.action.amount < 0 else {}),
            **({"condition": str(card.condition)} if card.condition else {}),
            "already_requested": not draft.is_new,
            "needs_staff_approval": draft.verdict.ruling != Ruling.ALLOW,
            "next": "Not done. The customer must press Confirm on the card under your reply."
            if unconfirmed
            else str(card.status),
        }
        | ({"replaced": replaced} if replaced else {})
        | ({"no_longer_requested": left_out} if (left_out := _left_out(draft)) else {}),
        message=card.status,
        action_id=card.id,
    )


def _left_out(draft: drafts.Draft) -> list[str]:
    """The items of the drafts that it replaced, if it is not for them too."""
    if Trait.ENDS_ORDER in KINDS[draft.action.kind].traits_for(draft.action):
        return []
    kept = {item.item_id for item in draft.action.terms.items}
    earlier = (item for one in draft.replaced for item in one.terms.items)
    return [item.label for item in earlier if item.item_id not in kept]
