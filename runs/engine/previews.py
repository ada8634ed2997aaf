"""Drafting a suggestion's proposals: in a transaction that is rolled back, and later for good."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID, uuid5

from django.db import transaction

from accounts import scope
from agents.tools import drafting
from agents.tools.contract import Observation
from agents.tools.proposals import Proposal
from approvals import cards
from approvals.drafting import drafts, evidence
from approvals.drafting.drafts import Origin
from approvals.drafting.evidence import Evidence
from approvals.drafting.quotes import CannotQuote
from approvals.kinds import KINDS
from approvals.kinds.base import Request
from approvals.policy.evaluation import Ruling
from approvals.states import State
from chat import feed
from chat.models import Conversation
from runs.engine.attempt import Attempt
from stores.interface import Store


def standing(observations: Sequence[Observation]) -> list[Proposal]:
    """The run's proposals, without repeats and those that a later one replaced."""
    found: dict[str, Proposal] = {}
    for observation in observations:
        if proposal := observation.proposal:
            for replaced in observation.result.get("replaced", ()):
                found.pop(replaced["action_id"], None)
            found.setdefault(str(proposal.id), proposal)
    return list(found.values())


def gather(store: Store, email: str, proposal: Proposal) -> Evidence:
    number, reads = proposal.request.order, KINDS[proposal.kind].reads
    if found := evidence.gather(store, email, number, fresh=True, reads=reads):
        return found
    raise CannotQuote(f"Order {number} is no longer among this customer's.")


def draft(
    conversation: Conversation, origin: Origin, proposal: Proposal, found: Evidence
) -> drafts.Draft:
    origin = replace(origin, step=proposal.step, model=proposal.model)
    return drafts.propose(conversation, origin, proposal.kind, proposal.request, found)


@scope.outside_transaction
def preview(
    attempt: Attempt,
    origin: Origin,
    earlier: list[Proposal],
    kind: str,
    request: Request,
    found: Evidence,
) -> Observation:
    """What the draft tool would answer if the run's earlier proposals had been drafted."""
    caller = attempt.caller
    before = [(one, gather(caller.store, caller.customer_email, one)) for one in earlier]
    with scope.tenant(caller.tenant_id):
        conversation = feed.lock(attempt.run.conversation_id)
        # A rolled-back action has another id each time, so the model is given its proposal's.
        ids: dict[UUID, UUID] = {
            draft(conversation, origin, one, its).action.id: one.id for one, its in before
        }
        made = drafts.propose(conversation, origin, kind, request, found)
        replaces = [one.title for one in made.replaced if one.id not in ids]
        if made.is_new:
            ids[made.action.id] = uuid5(origin.run_id, origin.step)
        observation = drafting.observation_for(made, ids)
        if made.action.state == State.AWAITING_CUSTOMER:
            observation.proposal = Proposal(
                id=ids.get(made.action.id, made.action.id),
                step=origin.step,
                model=origin.model,
                kind=kind,
                arguments=request.model_dump(mode="json"),
                card=cards.card_for(made.action),
                needs_approval=made.verdict.ruling != Ruling.ALLOW,
                replaces=replaces,
            )
        transaction.set_rollback(True)
    return observation
