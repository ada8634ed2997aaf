"""Customers' and staff's decisions. Each sends the digest, so it applies only to what they saw."""

from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import members, scope
from accounts.errors import Conflict, Forbidden, Invalid
from accounts.models import Member, Role
from approvals import ledger
from approvals.drafting import evidence
from approvals.models import Action, Party
from approvals.policy import limits
from approvals.policy.evaluation import Ruling
from approvals.states import State
from approvals.wording import Reason, Risk
from chat import feed, masking
from chat.languages.texts import Text
from chat.models import Conversation, Proof
from jobs import broadcast
from stores import connections
from stores.orders import Order

MAX_NOTE, MAX_MESSAGE = 2000, 500

STATE_BY_RULING = {
    Ruling.ALLOW: State.APPROVED,
    Ruling.ASK_STAFF: State.AWAITING_STAFF,
    Ruling.ASK_TWO: State.AWAITING_STAFF,
    Ruling.DENY: State.DENIED,
}


@scope.outside_transaction
def confirm(
    tenant_id: UUID,
    action_id: UUID,
    digest: str,
    *,
    by: Member | None = None,
    proof: str = Proof.API,
) -> Action:
    """Confirm an action as the customer. `by` is a member who confirms on their behalf.

    `proof` is how the one who confirms is known. It replaces a mail's sender, which proves nothing.
    """
    with scope.tenant(tenant_id):
        action = Action.find(pk=action_id)
        email = action.customer.email
    found = evidence.gather(
        connections.store_for(tenant_id, action.trial_id), email, action.order_number
    )
    with scope.tenant(tenant_id):
        action = lock_for_decision(action_id, digest, State.AWAITING_CUSTOMER, by)
        action.reserved_at = timezone.now()
        if action.proof == Proof.SENDER:
            action.proof = proof
        if found is None:
            ledger.move(action, State.DENIED, Party.CUSTOMER, [Reason.NOT_THEIRS()])
            return action
        verdict, order = limits.evaluate(action, found), found.order
        action.due_at = limits.due_at(action, order)
        ruling, reasons = verdict.ruling, verdict.reasons
        action.disputed, action.needs_two = order.disputed, ruling == Ruling.ASK_TWO
        changes = record_order_changes(action, order)
        if changes and ruling != Ruling.DENY:
            reasons = (*changes, *(() if ruling == Ruling.ALLOW else reasons))
            ruling = max(ruling, Ruling.ASK_STAFF)
        if not {*verdict.warnings, *changes} <= {*action.reasons}:
            ledger.renew_digest(action)  # Whoever read the draft has not seen these.
        elif action.is_offer and action.approver_id and ruling == Ruling.ASK_STAFF:
            ruling = Ruling.ALLOW  # Its maker approved it. The recheck asks if they still may.
        ledger.move(action, STATE_BY_RULING[ruling], Party.CUSTOMER, reasons)
        return action


def decline(action_id: UUID, digest: str, *, by: Member | None = None) -> Action:
    action = lock_for_decision(action_id, digest, State.AWAITING_CUSTOMER, by)
    ledger.move(action, State.DECLINED, Party.CUSTOMER)
    return action


def approve(action_id: UUID, digest: str, *, by: Member, note: str = "") -> Action:
    action = lock_for_decision(action_id, digest, State.AWAITING_STAFF, by)
    if action.approver_id == by.id:
        raise Conflict("You have approved this already. A second person must approve it too.")
    if limit_error := limits.approval_limit_error(by, action):
        raise Forbidden(limit_error)
    if action.approver_id:
        action.second_approver = by
    else:
        action.approver = by
    if action.needs_two and not action.second_approver:
        action.save(update_fields=["approver"])
        ledger.record_transition(action, action.state, by, clean_note(note), schedule_next=False)
        broadcast.notify_desk(action.tenant_id)
    else:
        if action.lacks_photo:  # Or it would be asked for again, should this come back to staff.
            action.photo_asked_at = None
        ledger.move(action, State.APPROVED, by, remark=clean_note(note))
    return action


def close_as_handled(action_id: UUID, digest: str, *, by: Member, note: str = "") -> Action:
    """Close a request that staff dealt with outside Makegood. A refund's items stay held."""
    action = lock_for_decision(action_id, digest, State.AWAITING_STAFF, by)
    action.handled = True
    ledger.move(action, State.WITHDRAWN, by, [Reason.HANDLED()], clean_note(note))
    return action


def reject(
    action_id: UUID, digest: str, *, by: Member, note: str = "", message: str = ""
) -> Action:
    """The customer sees `message`, and never `note`."""
    action = lock_for_decision(action_id, digest, State.AWAITING_STAFF, by)
    action.staff_message = clean_message(message)
    ledger.move(action, State.REJECTED, by, remark=clean_note(note))
    return action


def record_order_changes(action: Action, order: Order) -> list[Text]:
    """Record and return any new outside refund or dispute. The caller must show these to staff."""
    changes: list[Text] = [Risk.OUTSIDE_REFUND()] * (
        order.refunded_outside > action.refunded_outside
    )
    changes += [Risk.NEW_DISPUTE()] * (order.disputed and not action.disputed)
    action.refunded_outside, action.disputed = order.refunded_outside, order.disputed
    return changes


def lock_for_decision(
    action_id: UUID,
    digest: str,
    state: State,
    by: Member | None,
    conversation: Conversation | None = None,
) -> Action:
    action = ledger.lock(action_id, conversation)
    if by:
        members.require_role(by, Role.STAFF)
        feed.require_access(action.conversation, by)
    ledger.require_digest(action, digest)
    if action.state != state:
        raise ledger.state_conflict(action)
    if action.expires_at <= timezone.now():
        raise Conflict(_("This request has expired."))
    return action


def clean_message(message: str) -> str:
    """It is quoted inside a sentence on the card, so it becomes one line."""
    return clean_note(" ".join(message.split()), MAX_MESSAGE)


def clean_note(note: str, max_length: int = MAX_NOTE) -> str:
    if len(note) > max_length or "\0" in note:
        raise Invalid(f"That must be plain text of at most {max_length:,} characters.")
    return masking.mask(note.strip())
