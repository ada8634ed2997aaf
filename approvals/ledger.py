"""The one way that an action changes state."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from uuid import UUID

from django.dispatch import Signal
from django.utils import timezone

from accounts import audit, hours, logs, scope
from accounts.errors import Conflict
from accounts.models import Member
from approvals import cards, locks
from approvals.drafting.quotes import fingerprint
from approvals.kinds import kinds_with
from approvals.kinds.base import Trait
from approvals.models import Action, HistoryEvent, Leg, Party, Remark, Transition, new_digest
from approvals.policy import mandates
from approvals.review import alerts
from approvals.search import ACTION_INDEX
from approvals.states import NOT_EXECUTED, NOTIFY_CUSTOMER, TRANSITIONS, WAITING, State
from chat import feed, handoff
from chat.languages.texts import Text, join
from chat.models import Conversation
from jobs import broadcast, queue, webhooks
from jobs.leases import Lease

ADVANCE = "approvals.advance_action"
REMIND = "approvals.remind"
ERASE_AGAIN = "approvals.erase_again"
AUDITED_STATES = (State.APPROVED, *NOTIFY_CUSTOMER)

# Sent inside the transaction, with `action`, whose conversation is locked.
action_settled = Signal()


def lock(action_id: UUID, conversation: Conversation | None = None) -> Action:
    """Pass the action's conversation if it is locked already."""
    found = Action.find(pk=action_id)
    conversation = conversation or feed.lock(found.conversation_id)
    locks.lock_order(found.customer_id, found.order_key)
    action = Action.locked(action_id)
    action.conversation = conversation
    return action


@contextmanager
def lock_for_job(lease: Lease) -> Iterator[Action]:
    """A transaction in which the job's action is locked, and the job is still this worker's."""
    with scope.tenant(lease.tenant_id):
        action = lock(lease.subject)
        lease.verify()
        yield action


def hash_terms(action: Action, legs: Iterable[Leg]) -> str:
    return fingerprint(
        action.tenant_id,
        action.customer_id,
        action.kind,
        action.store,
        action.order_number,
        action.effect,
        action.amount,
        action.currency,
        action.value,
        [(leg.payment_id, leg.method_id, leg.amount) for leg in legs],
        action.revision_id,
        int(action.valid_until.timestamp()),
        *([action.original_number] if action.original_number else []),
    )


def move(
    action: Action,
    target: State,
    by: Party | Member,
    reasons: Sequence[Text] = (),
    remark: str = "",
    *,
    notify_customer: bool | None = None,
) -> None:
    """Change the action's state, record it and announce it. Other changed fields are saved too.

    By default, the customer is told of an outcome that they were waiting for.
    """
    locks.assert_locked(action)
    source = State(action.state)
    if target not in TRANSITIONS.get(source, ()):
        raise Conflict(f"That is no longer possible. The status is now “{source.label}”.")
    action.state, action.reasons, action.changed_at = target, list(reasons), timezone.now()
    action.flagged, action.reminders = _leaves_something_owed(action, by), 0
    if source != State.AWAITING_CUSTOMER and (target == State.AWAITING_STAFF or action.flagged):
        renew_digest(action)
    if target == State.AWAITING_STAFF:
        action.approver = action.second_approver = None
        action.expires_at = staff_deadline(action)
    if target == State.SCHEDULED:
        assert action.due_at is not None
        action.expires_at = action.due_at
    if target == State.VERIFIED and (days := action.terms.send_back_days):
        action.expires_at = action.changed_at + timedelta(days=days)
    action.save()
    record_transition(action, source, by, remark)
    logs.info_on_commit(
        f"An action went from {source} to {target}", action=action.id, run=action.run_id
    )

    if notify_customer is None:
        # Someone who never answered a card, or who asked for another, needs no message about it.
        is_awaited = action.reserved_at is not None and action.successor_id is None
        is_due = action.due_at is not None and not action.is_early
        is_held_up = is_due and (source, target) == (State.APPROVED, State.AWAITING_STAFF)
        notify_customer = (target in NOTIFY_CUSTOMER or is_held_up) and is_awaited
    publish(action, notify_customer=notify_customer)
    alerts.on_transition(action)


def renew_digest(action: Action) -> None:
    """Invalidate earlier decisions, because staff have something new to see."""
    action.digest = new_digest()


def require_digest(action: Action, digest: str) -> None:
    if digest != action.digest:
        raise Conflict(
            "This request has changed since you opened it, so your decision was not applied. "
            "Reload it to get its current details and digest."
        )


def state_conflict(action: Action) -> Conflict:
    if action.withdrawn_by_customer:
        return Conflict("Nothing was changed: the customer has withdrawn this request.")
    return Conflict(f"Nothing was changed: the status is now “{State(action.state).label}”.")


def abandon(action: Action, target: State, reasons: Sequence[Text]) -> None:
    """End an action that nobody refused. If the customer was waiting for it, hand off to staff."""
    move(action, target, Party.SYSTEM, reasons)
    if action.reserved_at and not action.flagged:
        what, is_in_doubt = cards.card_for(action).subject, action.legs.filter(closed_in_doubt=True)
        outcome = "may have been made already" if is_in_doubt.exists() else "was not made"
        handoff.request_or_update(action.conversation, f"Their {what} {outcome}. {join(*reasons)}")


def staff_deadline(action: Action) -> datetime:
    days = mandates.rules_for(action.revision).decide_working_days
    return min(hours.current_hours().working_days_after(action.changed_at, days), action.lapses_at)


def _leaves_something_owed(action: Action, by: Party | Member) -> bool:
    if action.state == State.FAILED:
        pays = action.kind in kinds_with(Trait.OWED) or any(leg.amount for leg in action.get_legs())
        return pays or by == Party.SYSTEM
    return (
        action.kind in kinds_with(Trait.OWED)
        and action.state in NOT_EXECUTED
        and by == Party.SYSTEM
    )


def publish(action: Action, *, notify_customer: bool) -> None:
    broadcast.notify_desk(action.tenant_id)
    if action.erased_at:
        return
    cards.update(action, notify_customer=notify_customer)
    if notify_customer:
        action_settled.send(sender=Action, action=action)


def flag(action: Action, reasons: Sequence[Text]) -> None:
    """Put it in the inbox without changing its state."""
    locks.assert_locked(action)
    renew_digest(action)
    _set_flag(action, True, reasons)
    record_transition(action, action.state, Party.SYSTEM, schedule_next=False)
    if State.WITHDRAWN in TRANSITIONS.get(action.state, ()):
        publish(action, notify_customer=False)  # The card's button needs the new digest.
    alerts.notify_staff(action)


def unflag(action: Action, by: Member, remark: str, *, notify_customer: bool = False) -> None:
    _set_flag(action, False, [])
    record_transition(action, action.state, by, remark, schedule_next=False)
    publish(action, notify_customer=notify_customer)
    alerts.notify_staff(action)


def _set_flag(action: Action, flagged: bool, reasons: Sequence[Text]) -> None:
    action.flagged, action.reasons = flagged, list(reasons)
    action.save(update_fields=["flagged", "reasons", "digest"])
    broadcast.notify_desk(action.tenant_id)


def record_event(action: Action, event: HistoryEvent, by: Party | Member, note: str = "") -> None:
    locks.assert_locked(action)
    party, member = (Party.STAFF, by) if isinstance(by, Member) else (by, None)
    entry = action.history.create(
        source=action.state, target=action.state, event=event, party=party, member=member
    )
    if note:
        Remark(transition=entry, text=note).save()


def record_transition(
    action: Action, source: str, by: Party | Member, remark: str = "", *, schedule_next: bool = True
) -> None:
    """Record the move to the action's current state, and schedule the jobs that it needs next."""
    member = by if isinstance(by, Member) else None
    transition = Transition(
        action=action,
        source=source,
        target=action.state,
        party=Party.STAFF if member else str(by),
        member=member,
    )
    transition.save()
    if not source and action.trial_id is None:
        ACTION_INDEX.add(action)
    if remark or action.reasons:
        Remark(transition=transition, text=remark, reasons=action.reasons).save()
    if action.erased_at:
        queue.schedule(ERASE_AGAIN, action.id)
    if schedule_next and action.state in WAITING:
        queue.schedule(ADVANCE, action.id, at=action.expires_at)
        if action.trial_id is None:
            queue.schedule(REMIND, action.id, at=alerts.reminder_times(action)[0])
    elif schedule_next and action.state == State.APPROVED:
        queue.schedule(ADVANCE, action.id)
    elif schedule_next and action.state == State.SCHEDULED:
        queue.schedule(ADVANCE, action.id, at=action.due_at)
    if (
        schedule_next
        and action.trial_id is None
        and action.reserved_at
        and action.state in AUDITED_STATES
    ):
        facts = {"order": action.order_number, "kind": action.kind, "amount": str(action.money)}
        who = {"withdrawn_by_customer": True} if action.withdrawn_by_customer else {}
        what = "brought_forward" if member and transition.wait_ended else action.state
        audit.record(f"action.{what}", member, action=str(action.id), **facts, **who)
    if (
        schedule_next
        and action.trial_id is None
        and (event := f"action.{action.state}") in webhooks.EVENTS
    ):
        webhooks.publish(event, alerts.webhook_payload(action))
