"""Turning a request into an action that waits for the customer."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from approvals import holds, ledger, limits, mandates
from approvals.kinds import KINDS
from approvals.limits import Evidence
from approvals.models import Action, Leg, Party, PolicyRevision
from approvals.policy import Ruling
from approvals.quotes import CannotQuote, Quote, fingerprint
from approvals.states import OPEN, State
from chat.models import Conversation, Mode


@dataclass(frozen=True)
class Origin:
    run_id: UUID
    step: str
    mandate_id: UUID
    agent_version_id: UUID
    model: str


@dataclass(frozen=True)
class Draft:
    action: Action
    needs_staff: bool
    is_new: bool


def propose(
    conversation: Conversation,
    origin: Origin,
    kind: str,
    request: object,
    evidence: Evidence,
    reason: str,
) -> Draft:
    """Needs the conversation's lock. The same effect, while it is open, gives the same action."""
    order, customer = evidence.order, conversation.customer
    if customer is None or customer.email != order.email:
        raise CannotQuote("That order is not this customer's.")
    if conversation.mode != Mode.LIVE:
        raise CannotQuote("A trial conversation cannot hold or move real money.")
    ledger.lock_order(customer.id, order.key)

    effect_key = fingerprint(customer.id, kind, order.key, KINDS[kind].identify(request, order))
    same = Action.objects.filter(run_id=origin.run_id, step=origin.step).first()
    same = same or Action.objects.filter(effect_key=effect_key, state__in=OPEN).first()
    if same:
        return Draft(same, limits.judge(same, evidence).ruling != Ruling.ALLOW, is_new=False)

    quote = KINDS[kind].quote(request, holds.on(order))
    action = Action(
        tenant_id=conversation.tenant_id,
        conversation=conversation,
        customer=customer,
        proof=conversation.proof,
        run_id=origin.run_id,
        step=origin.step,
        agent_version_id=origin.agent_version_id,
        model=origin.model,
        kind=kind,
        order_number=order.number,
        order_key=order.key,
        currency=order.currency,
        effect_key=effect_key,
        refunded_outside=order.refunded_outside,
        disputed=order.disputed,
    )
    _set_terms(action, quote, mandates.present(origin.mandate_id))
    verdict = limits.judge(action, evidence)
    action.state = State.DENIED if verdict.ruling == Ruling.DENY else State.AWAITING_CUSTOMER
    action.reasons = list(verdict.reasons)
    action.save()
    Leg.objects.bulk_create(
        Leg(tenant_id=action.tenant_id, action=action, position=position, **vars(share))
        for position, share in enumerate(quote.shares)
    )
    ledger.record(action, "", Party.AGENT, remark=reason)
    return Draft(action, verdict.ruling != Ruling.ALLOW, is_new=True)


def withdraw(conversation: Conversation, run_id: UUID) -> None:
    """Take back what a run that did not finish had drafted. Needs the conversation's lock."""
    for draft in conversation.actions.filter(run_id=run_id, state=State.AWAITING_CUSTOMER):
        action = ledger.lock(draft.id, conversation)
        ledger.move(
            action, State.WITHDRAWN, Party.SYSTEM, ["The reply it was part of was stopped."]
        )


def reason_for(action: Action) -> str:
    drafting = action.history.filter(source="").values_list("remark__text", flat=True)
    return drafting.first() or ""


def _set_terms(action: Action, quote: Quote, revision: PolicyRevision) -> None:
    rules = mandates.rules_of(revision)
    action.revision = revision
    action.effect, action.amount = quote.effect.model_dump(mode="json"), quote.amount
    action.changed_at = timezone.now()
    action.expires_at = action.changed_at + timedelta(hours=rules.confirm_hours)
    action.valid_until = ledger.working_days_after(action.expires_at, rules.decide_working_days)
    legs = [(share.payment_id, share.method_id, share.amount) for share in quote.shares]
    action.digest = ledger.digest_of(action, legs)
