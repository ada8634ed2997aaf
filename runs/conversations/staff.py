"""What staff do to a conversation. Whenever a person steps in, the run in flight is dropped."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts import members
from accounts.errors import Conflict, NotFound
from accounts.models import Member, Role
from agents import versions
from agents.models import Agent
from approvals.drafting.drafts import Origin
from chat import attachments, channels, feed, handoff, notes, snoozing, tags
from chat.models import Author, Channel, Conversation, Mode, Priority
from runs.conversations import closing
from runs.engine import lifecycle
from runs.models import Run, Status, StopReason, Trigger


def take_over(conversation_id: UUID, *, by: Member) -> Conversation:
    """The agent stays silent from here until the conversation is handed back or resolved."""
    conversation = _lock(conversation_id, by)
    if conversation.is_blocked:
        raise Conflict("This sender is blocked. Unblock them first.")
    if conversation.closed_at and conversation.channel not in channels.REACHABLE_WHEN_CLOSED:
        raise Conflict("This conversation has closed, so the customer would not see a reply.")
    newer = Conversation.objects.filter(
        channel=conversation.channel, closed_at=None, agent_id=conversation.agent_id
    )
    same_person = (
        {"customer": conversation.customer}
        if conversation.customer
        else {"visitor": conversation.visitor}
    )
    if (
        conversation.closed_at
        and conversation.channel != Channel.EMAIL  # Each mail thread stands by itself.
        and newer.filter(**same_person).exclude(last_message_at=None).exists()
    ):
        raise Conflict("This conversation has closed, and they have a newer one. Reply there.")
    closing.reopen(conversation)
    lifecycle.interrupt(conversation, Status.SUPERSEDED, StopReason.WITH_STAFF)
    handoff.take_over(conversation, by)
    return conversation


def reply(
    conversation_id: UUID, text: str, *, attachment_ids: Sequence[UUID] = (), by: Member
) -> None:
    conversation = take_over(conversation_id, by=by)
    files = attachments.attach_uploads(conversation, attachment_ids, by=by)
    feed.post_message(
        conversation,
        Author.STAFF,
        feed.clean_message(text),
        name=by.user.name.partition(" ")[0],
        **files,
    )
    feed.mark_answered(conversation, conversation.last_seq)
    channels.deliver(conversation)


def add_note(conversation_id: UUID, text: str, *, by: Member) -> None:
    notes.add(_lock(conversation_id, by), text, by=by)


def assign(conversation_id: UUID, to: Member | None, *, by: Member) -> None:
    handoff.assign(_lock(conversation_id, by), to, by=by)


def hand_back(conversation_id: UUID, *, by: Member) -> None:
    conversation = _lock(conversation_id, by)
    if conversation.handed_off_at and not conversation.taken_by_id:
        raise Conflict("The customer is waiting for a person. Take it over, or resolve it.")
    if conversation.taken_by_id and (waiting := feed.since_last_reply(conversation).first()):
        # Staff never answered this message, so the agent should.
        conversation.answered_seq = waiting.seq - 1
        conversation.save(update_fields=["answered_seq"])
    handoff.end(conversation)
    lifecycle.enqueue_if_needed(conversation)


def resolve(conversation_id: UUID, *, by: Member, seen_seq: int | None = None) -> None:
    """If the customer writes again, the agent answers. Staff have read up to `seen_seq`."""
    conversation = _lock(conversation_id, by)
    _require_seen(conversation, seen_seq, "resolved")
    if not conversation.closed_at:
        lifecycle.interrupt(conversation, Status.SUPERSEDED, StopReason.WITH_STAFF)
        handoff.resolve(conversation)
        feed.mark_answered(conversation, conversation.last_seq)


def snooze(
    conversation_id: UUID, until: datetime, *, by: Member, seen_seq: int | None = None
) -> None:
    conversation = _lock(conversation_id, by)
    _require_seen(conversation, seen_seq, "snoozed")
    snoozing.snooze(conversation, until)


def wake(conversation_id: UUID, *, by: Member) -> None:
    snoozing.wake(_lock(conversation_id, by))


def set_priority(conversation_id: UUID, priority: Priority, *, by: Member) -> None:
    feed.update(_lock(conversation_id, by), priority=priority)


def add_tag(conversation_id: UUID, name: str, *, by: Member) -> None:
    tags.add(_lock(conversation_id, by), name)


def remove_tag(conversation_id: UUID, name: str, *, by: Member) -> None:
    tags.remove(_lock(conversation_id, by), name)


def unassign_all(member: Member) -> None:
    assigned = Conversation.objects.filter(Q(assignee=member) | Q(taken_by=member), closed_at=None)
    for conversation_id in assigned.order_by("id").values_list("id", flat=True):
        conversation = feed.lock(conversation_id)
        handoff.release(conversation, member)
        lifecycle.enqueue_if_needed(conversation)


def origin_for(conversation: Conversation, key: str, *, by: Member) -> Origin:
    """The origin of a draft made by staff. The conversation's agent supplies the policy."""
    agent = Agent.find(pk=conversation.agent_id)
    _lock(conversation.id, by)
    # Every action names a run, in the API too. With none to name, an empty one stands for staff.
    run = conversation.runs.order_by("created_at").last() or Run.objects.create(
        conversation=conversation,
        version_id=agent.live_id or versions.published(agent)[0].id,
        trigger=Trigger.STAFF,
        status=Status.COMPLETED,
        stop_reason=StopReason.WITH_STAFF,
        finished_at=timezone.now(),
    )
    return Origin(run.id, f"staff.{key}", agent.mandate_id, run.version_id, "", by)


def _require_seen(conversation: Conversation, seen_seq: int | None, outcome: str) -> None:
    """A message that the agent has answered counts only if the customer waits for a person."""
    if seen_seq is None or conversation.customer_seq <= seen_seq:
        return
    if (
        conversation.needs_person
        or feed.since_last_reply(conversation).filter(seq__gt=seen_seq).exists()
    ):
        raise Conflict(f"The customer has just written again, so it was not {outcome}.")


def _lock(conversation_id: UUID, by: Member) -> Conversation:
    members.require_role(by, Role.STAFF)
    if (conversation := feed.lock(conversation_id)).mode != Mode.LIVE:
        raise NotFound("There is no such conversation.")
    if conversation.erased_at:
        raise Conflict("This conversation has been erased.")
    return conversation
