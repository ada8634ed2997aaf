"""The last look before money moves. An approval holds only for the world that it was given in."""

from django.utils import timezone

from accounts.models import Role
from approvals import cards, drafts, holds, ledger, limits
from approvals.decisions import OUTSIDE_REFUND
from approvals.kinds import KINDS
from approvals.limits import Evidence
from approvals.models import Action, Party
from approvals.policy import Ruling
from approvals.quotes import CannotQuote
from approvals.states import State

RAN_OUT = "The approval ran out before it could be paid."


def clear(action: Action, evidence: Evidence | None) -> bool:
    """Whether an approved action may go ahead. If not, it is moved on. Needs the ledger's locks."""
    if found := objection(action, evidence):
        ledger.move(action, found[0], Party.SYSTEM, found[1:])
        return False
    assert evidence is not None
    if not KINDS[action.kind].still_stands(action, holds.on(evidence.order, besides=action)):
        _draft_anew(action, evidence)
        return False
    return True


def objection(action: Action, evidence: Evidence | None) -> tuple[State, *tuple[str, ...]] | None:
    legs = [(leg.payment_id, leg.method_id, leg.amount) for leg in action.legs.all()]
    if ledger.digest_of(action, legs) != action.digest:
        return State.DENIED, "Its terms are not the ones that were approved."
    if action.valid_until <= timezone.now():
        return State.WITHDRAWN, RAN_OUT
    if evidence is None:
        return State.DENIED, "The order is no longer this customer's."
    verdict = limits.judge(action, evidence)
    if verdict.ruling == Ruling.DENY:
        return State.DENIED, *verdict.reasons
    if evidence.order.refunded_outside > action.refunded_outside:
        action.refunded_outside = evidence.order.refunded_outside
        return State.AWAITING_STAFF, OUTSIDE_REFUND
    if evidence.order.disputed and not action.disputed:
        action.disputed = True
        return State.AWAITING_STAFF, "The payment has been disputed since this was drafted."
    if (approver := action.approver) is None:
        return None if verdict.ruling == Ruling.ALLOW else (State.AWAITING_STAFF, *verdict.reasons)
    if not (approver.is_at_least(Role.STAFF) and approver.user.is_active):
        return State.AWAITING_STAFF, "The person who approved it can no longer approve."
    return None


def _draft_anew(action: Action, evidence: Evidence) -> None:
    kind = KINDS[action.kind]
    request = kind.request_behind(action)
    try:
        kind.quote(request, holds.on(evidence.order, besides=action))
    except CannotQuote as refusal:
        ledger.move(action, State.DENIED, Party.SYSTEM, [str(refusal)])
        return
    ledger.move(
        action, State.WITHDRAWN, Party.SYSTEM, ["The order changed, so it was drafted anew."]
    )
    origin = drafts.Origin(
        run_id=action.run_id,
        step=f"after.{action.id}",
        mandate_id=action.revision.mandate_id,
        agent_version_id=action.agent_version_id,
        model=action.model,
    )
    reason = drafts.reason_for(action)
    draft = drafts.propose(action.conversation, origin, action.kind, request, evidence, reason)
    cards.show(action.conversation, draft.action.id)
