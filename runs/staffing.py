"""What staff do to a conversation. Whenever a person steps in, the run in flight is dropped."""

from uuid import UUID

from accounts import members
from accounts.models import Member, Role
from accounts.refusals import Conflict, NotFound
from agents.models import Agent
from approvals.drafts import Origin
from chat import absence, feed, handoff, notes
from chat.models import Author, Conversation, Mode
from runs import closing, lifecycle
from runs.models import Status, Stop


def take_over(conversation_id: UUID, *, by: Member) -> Conversation:
    """The agent stays silent from here until the conversation is handed back or resolved."""
    conversation = _lock(conversation_id, by)
    if conversation.closed_at and not conversation.chat_path:
        raise Conflict("This conversation has closed, so the customer would not see a reply.")
    closing.reopen(conversation)
    lifecycle.interrupt(conversation, Status.SUPERSEDED, Stop.WITH_STAFF)
    handoff.take(conversation, by)
    return conversation


def reply(conversation_id: UUID, text: str, *, by: Member) -> None:
    conversation = take_over(conversation_id, by=by)
    feed.say(conversation, Author.STAFF, feed.checked(text), name=by.user.name.partition(" ")[0])
    feed.mark_answered(conversation, conversation.last_seq)
    absence.watch(conversation)


def note(conversation_id: UUID, text: str, *, by: Member) -> None:
    notes.add(_lock(conversation_id, by), text, by=by)


def assign(conversation_id: UUID, to: Member | None, *, by: Member) -> None:
    handoff.assign(_lock(conversation_id, by), to, by=by)


def hand_back(conversation_id: UUID, *, by: Member) -> None:
    conversation = _lock(conversation_id, by)
    if conversation.handed_off_at and not conversation.taken_by_id:
        raise Conflict("The customer is waiting for a person. Take it over, or resolve it.")
    handoff.end(conversation)
    lifecycle.answer_the_rest(conversation)


def resolve(conversation_id: UUID, *, by: Member) -> None:
    """If the customer writes again, the agent answers."""
    conversation = _lock(conversation_id, by)
    if not conversation.closed_at:
        lifecycle.interrupt(conversation, Status.SUPERSEDED, Stop.WITH_STAFF)
        handoff.resolve(conversation)
        feed.mark_answered(conversation, conversation.last_seq)


def origin(conversation: Conversation, key: str, *, by: Member) -> Origin:
    """For a member's own draft, which falls under the policy of the conversation's agent."""
    if (run := conversation.runs.order_by("created_at").last()) is None:
        raise Conflict("The customer has not written anything yet.")
    mandate_id = Agent.find(pk=conversation.agent_id).mandate_id
    return Origin(run.id, f"staff.{key}", mandate_id, run.version_id, "", by)


def _lock(conversation_id: UUID, by: Member) -> Conversation:
    members.require(by, Role.STAFF)
    if (conversation := feed.lock(conversation_id)).mode != Mode.LIVE:
        raise NotFound("There is no such conversation.")
    return conversation
