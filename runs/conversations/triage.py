"""Gives a conversation its topic, and hands it off if it is urgent. No reply waits for this."""

from accounts import scope
from agents import briefing
from agents.triage import topics, urgency
from agents.triage.urgency import Urgency
from chat import feed, handoff
from chat.models import Author, Conversation, ConversationTopic, EventType, Mode, Priority
from jobs import broadcast, queue
from jobs.leases import Lease

TRIAGE = "runs.triage"
MAX_MESSAGES = 5
SUMMARIES = {
    Urgency.THREAT: "The customer may be threatening a chargeback or legal action.",
    Urgency.ANGER: "The customer seems very angry.",
}


def schedule(conversation: Conversation) -> None:
    if conversation.mode == Mode.LIVE:
        queue.schedule(TRIAGE, conversation.id)


def triage(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        conversation = Conversation.find(pk=lease.subject)
        unread = conversation.events.filter(
            seq__gt=conversation.triaged_seq, type=EventType.MESSAGE, data__author=Author.CUSTOMER
        )
        if not (events := list(unread.order_by("-seq")[:MAX_MESSAGES])[::-1]):
            return
    messages = [one for one in map(briefing.user_message, events) if not one.pick]
    topic = conversation.topic
    for message in messages:
        if topic in topics.PROVISIONAL:
            found = topics.topic_for(message.with_subject)
            topic = found if found != ConversationTopic.OTHER else topic or found
    # A reply repeats the thread's subject, so only a first mail's says anything new.
    is_first = not conversation.triaged_seq
    typed = (m.with_subject if is_first else m.text for m in messages if not m.is_choice)
    is_urgent = conversation.priority == Priority.URGENT and conversation.handed_off_at
    reason = None if is_urgent else next(filter(None, map(urgency.read, typed)), None)

    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        lease.verify()
        if conversation.erased_at:
            return
        if topic != conversation.topic:
            broadcast.notify_desk(conversation.tenant_id)
        conversation.topic, conversation.triaged_seq = topic, events[-1].seq
        conversation.save(update_fields=["topic", "triaged_seq"])
        if reason and not (conversation.resolved_at or conversation.closed_at):
            _hand_off(conversation, SUMMARIES[reason])


def _hand_off(conversation: Conversation, summary: str) -> None:
    if conversation.handed_off_at and not handoff.awaits_only_reply(conversation):
        # Whoever has it is told, and the earlier reason stays.
        handoff.request_or_update(conversation, summary)
        summary = conversation.handoff_summary
    handoff.request(conversation, summary, urgent=True)
