"""A conversation closes after a day without a message, unless an action or a hand-off is open."""

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import scope
from accounts.errors import Conflict
from approvals.states import OPEN
from chat import feed, handoff, helpdesk
from chat.models import Conversation, EventType
from jobs import queue
from jobs.leases import Lease
from runs.engine import lifecycle
from runs.engine.lifecycle import CLOSE_IDLE, IDLE_TIMEOUT
from runs.models import Status, StopReason
from runs.reporting import daily
from stores import scratch


def schedule_idle_check(conversation: Conversation) -> None:
    now = timezone.now()
    due = (conversation.last_message_at or now) + IDLE_TIMEOUT
    queue.schedule(CLOSE_IDLE, conversation.id, at=due if due > now else now + IDLE_TIMEOUT)


def close_if_idle(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        daily.schedule(timezone.now() + daily.SETTLES_IN)  # Every conversation comes here in a day.
    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        last = conversation.last_message_at or conversation.created_at
        if conversation.closed_at:
            return
        if last + IDLE_TIMEOUT > timezone.now() or has_open_work(conversation):
            schedule_idle_check(conversation)
        else:
            close(conversation)


def close_by_customer(conversation: Conversation) -> None:
    conversation.assert_locked()
    if has_open_work(conversation):
        raise Conflict(
            _("Something is still open here, so the chat stays open until it is settled.")
        )
    if not conversation.closed_at:
        close(conversation)


def reopen(conversation: Conversation) -> None:
    if conversation.closed_at:
        conversation.closed_at = None
        conversation.save(update_fields=["closed_at"])
        schedule_idle_check(conversation)


def has_open_work(conversation: Conversation) -> bool:
    is_handled_elsewhere = conversation.trial_id or handoff.is_with_helpdesk(conversation)
    is_with_staff = (
        conversation.handed_off_at or conversation.needs_person or conversation.snoozed_until
    )
    return (
        bool(is_with_staff and not is_handled_elsewhere)
        or conversation.actions.filter(state__in=OPEN).exists()
    )


def close(conversation: Conversation) -> None:
    conversation.assert_locked()
    lifecycle.interrupt(conversation, Status.CANCELLED, StopReason.CANCELLED)
    feed.mark_answered(conversation, conversation.last_seq)
    feed.update(conversation, closed_at=timezone.now(), needs_person=False, snoozed_until=None)
    if handoff.is_with_helpdesk(conversation):
        helpdesk.send_transcript(conversation)
        handoff.leave_to_helpdesk(conversation)
    feed.append(conversation, EventType.CLOSED, {})
    if conversation.last_message_at:
        handoff.send_webhook("conversation.closed", conversation)
    if conversation.trial_id:
        scratch.discard(conversation.trial_id)
    elif conversation.customer_id:
        queue.schedule(lifecycle.SUMMARISE_CUSTOMER, conversation.id)
