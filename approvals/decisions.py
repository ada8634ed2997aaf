"""People's answers. Each quotes the digest, so it binds to the exact terms that they saw."""

from uuid import UUID

from django.utils import timezone

from accounts import members, scope
from accounts.models import Member, Role
from accounts.refusals import Conflict, Invalid
from approvals import ledger, limits
from approvals.kinds import KINDS
from approvals.models import Action, Party
from approvals.policy import Ruling
from approvals.states import LegState, State
from stores import connections

MAX_NOTE = 2000
MAX_REFERENCE = 200
OUTSIDE_REFUND = "The order was refunded outside Makegood after this was drafted."

AFTER_CONFIRMING = {
    Ruling.ALLOW: State.APPROVED,
    Ruling.ASK_STAFF: State.AWAITING_STAFF,
    Ruling.DENY: State.DENIED,
}


def confirm(tenant_id: UUID, action_id: UUID, digest: str) -> Action:
    """Call it outside any transaction: it reads the store before it locks."""
    with scope.tenant(tenant_id):
        action = Action.find(pk=action_id)
        email = action.customer.email
    evidence = limits.gather(connections.store_of(tenant_id), email, action.order_number)
    with scope.tenant(tenant_id):
        action = _answerable(action_id, digest, State.AWAITING_CUSTOMER)
        action.reserved_at = timezone.now()
        if evidence is None:
            ledger.move(action, State.DENIED, Party.CUSTOMER, ["The order is no longer theirs."])
            return action
        verdict = limits.judge(action, evidence)
        ruling, reasons = verdict.ruling, verdict.reasons
        if evidence.order.refunded_outside > action.refunded_outside and ruling != Ruling.DENY:
            action.refunded_outside = evidence.order.refunded_outside
            reasons = (OUTSIDE_REFUND, *(reasons if ruling == Ruling.ASK_STAFF else ()))
            ruling = Ruling.ASK_STAFF
        ledger.move(action, AFTER_CONFIRMING[ruling], Party.CUSTOMER, reasons)
        return action


def decline(action_id: UUID, digest: str) -> Action:
    action = _answerable(action_id, digest, State.AWAITING_CUSTOMER)
    ledger.move(action, State.DECLINED, Party.CUSTOMER)
    return action


def approve(action_id: UUID, digest: str, *, by: Member, note: str = "") -> Action:
    members.require(by, Role.STAFF)
    action = _answerable(action_id, digest, State.AWAITING_STAFF)
    action.approver = by
    ledger.move(action, State.APPROVED, by, remark=_checked(note))
    return action


def reject(action_id: UUID, digest: str, *, by: Member, note: str = "") -> Action:
    members.require(by, Role.STAFF)
    action = _answerable(action_id, digest, State.AWAITING_STAFF)
    ledger.move(action, State.REJECTED, by, remark=_checked(note))
    return action


def complete(action_id: UUID, *, done: bool, reference: str, by: Member) -> Action:
    """The shop reports on what only it could do."""
    members.require(by, Role.STAFF)
    action = ledger.lock(action_id)
    _expect(action, State.AWAITING_SHOP)
    reference = _checked(reference, MAX_REFERENCE)
    if done and not reference:
        raise Invalid("Give the payment's reference, so that the refund can be traced.")
    store = connections.store_of(action.tenant_id)
    for leg in action.legs.all():
        leg.state, leg.reference = (LegState.PAID, reference) if done else (LegState.FAILED, "")
        leg.save(update_fields=["state", "reference"])
        if done:
            KINDS[action.kind].note_done(store, leg)
    action.credential = "The shop, by its own means"
    ledger.move(action, State.VERIFIED if done else State.FAILED, by, remark=reference)
    return action


def _answerable(action_id: UUID, digest: str, state: State) -> Action:
    action = ledger.lock(action_id)
    if digest != action.digest:
        raise Conflict("The digest is not this request's. Read it again, and quote its digest.")
    _expect(action, state)
    if action.expires_at <= timezone.now():
        raise Conflict("This request has expired.")
    return action


def _expect(action: Action, state: State) -> None:
    if action.state != state:
        raise Conflict(
            f"Nothing was changed: this request stands as “{State(action.state).label}”."
        )


def _checked(note: str, longest: int = MAX_NOTE) -> str:
    if len(note) > longest or "\0" in note:
        raise Invalid(f"That must be plain text of at most {longest:,} characters.")
    return note.strip()
