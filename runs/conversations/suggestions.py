"""What staff do with suggested replies: ask for one, send it or discard it."""

from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID

from django.utils import timezone

from accounts import members, scope
from accounts.errors import Conflict, Invalid, NotFound
from accounts.models import Member, Role
from agents import versions
from agents.models import Agent
from agents.tools.proposals import Proposal
from approvals import cards
from approvals.drafting.drafts import Origin
from approvals.drafting.evidence import Evidence
from approvals.drafting.quotes import CannotQuote
from approvals.states import State
from chat import channels, feed, handoff
from chat.models import Author, Conversation, Event, EventType, Mode
from jobs import broadcast
from runs.conversations import staff
from runs.engine import lifecycle, previews
from runs.engine.attempt import protected_drafts
from runs.models import SENT, Run, Status, StopReason, Suggestion, SuggestionState, Trigger
from runs.search import RUN_INDEX
from stores import connections
from stores.interface import StoreRefused, StoreUnavailable

STALE = "The conversation has moved on since this was suggested, so it was not sent."


@dataclass(frozen=True)
class Latest:
    """What staff are shown of a conversation's suggestions."""

    suggestion: Suggestion | None = None
    is_stale: bool = False
    is_writing: bool = False

    @property
    def sendable_id(self) -> str:
        found = self.suggestion
        is_pending = found and found.state == SuggestionState.PENDING and not self.is_stale
        return str(found.id) if found and is_pending else ""

    @property
    def proposals(self) -> list[Proposal]:
        return proposals_of(self.suggestion) if self.suggestion else []


def latest(conversation: Conversation) -> Latest:
    run = lifecycle.active_run(conversation)
    if run and run.only_suggests and run.trigger != Trigger.OUTCOME:
        return Latest(is_writing=True)
    found = conversation.suggestions.select_related("run").order_by("-created_at").first()
    if found is None or found.state in (*SENT, SuggestionState.DISCARDED):
        return Latest()
    if not is_stale(found):
        return Latest(found)
    # Once it has been answered some other way, there is nothing left to tell staff.
    is_awaited = found.state == SuggestionState.PENDING and handoff.awaits_only_reply(conversation)
    return Latest(found, is_stale=True) if is_awaited else Latest()


def is_stale(suggestion: Suggestion) -> bool:
    """Whether its run did not see a later message, photo, outcome, sign-in or ending."""
    later = suggestion.conversation.events.filter(seq__gt=suggestion.run.through_seq)
    return any(_outdates(event, suggestion.run) for event in later)


def _outdates(event: Event, run: Run) -> bool:
    match event.type:
        case EventType.HANDOFF:
            return bool(event.data["status"] == "resolved")
        case EventType.ACTION:
            return bool(event.data.get("is_news"))
        case EventType.MESSAGE:  # Its own run may have told an outcome.
            return bool(event.data.get("run_id") != str(run.id))
    return event.type in (EventType.PHOTO, EventType.SIGNED_IN, EventType.CLOSED)


def proposals_of(suggestion: Suggestion) -> list[Proposal]:
    return [Proposal.model_validate(one) for one in suggestion.proposals]


def request(conversation_id: UUID, *, by: Member) -> Run:
    """Queue a run that suggests the next reply. If one is being written, that one is returned."""
    conversation = _lock(conversation_id, by)
    if run := lifecycle.active_run(conversation):
        if run.only_suggests and run.trigger != Trigger.OUTCOME:
            return run
        raise Conflict("The AI agent is answering just now. Try again in a moment.")
    if not (conversation.version_id or Agent.find(pk=conversation.agent_id).live_id):
        raise Conflict("The AI agent is offline, so it cannot suggest a reply.")
    return lifecycle.enqueue(conversation, Trigger.SUGGESTION)


def discard(suggestion_id: UUID, *, by: Member) -> None:
    """The customer still waits for a reply."""
    _lock(Suggestion.find(pk=suggestion_id).conversation_id, by)
    if (suggestion := Suggestion.find(pk=suggestion_id)).state in SENT:
        raise _already_sent(suggestion)
    if suggestion.state == SuggestionState.PENDING:
        _decide(suggestion, SuggestionState.DISCARDED, by)


@scope.outside_transaction
def send(
    suggestion_id: UUID,
    text: str,
    *,
    by: Member,
    proposal_ids: Collection[str] | None = None,
    resolve: bool = False,
) -> Suggestion:
    """Send the reply and draft its proposals, or do nothing. By default, all of them are drafted.

    The reply is the member's. The drafts are the agent's, so the customer confirms them and the
    policy applies.
    """
    members.require_role(by, Role.STAFF)
    text = feed.clean_message(text).strip()
    with scope.tenant(by.tenant_id):
        suggestion = _sendable(suggestion_id)
        email, store = suggestion.conversation.email, connections.current_store()
    chosen = _chosen(suggestion, proposal_ids)
    found = []
    for proposal in chosen:
        try:
            found.append(previews.gather(store, email, proposal))
        except CannotQuote as error:
            raise _not_drafted(proposal, f"can no longer be requested. {error}") from None
        except (StoreUnavailable, StoreRefused):
            raise Conflict("Nothing was sent: your store did not answer. Try again.") from None
    with scope.tenant(by.tenant_id):
        conversation = _lock(suggestion.conversation_id, by)
        suggestion = _sendable(suggestion_id)
        # A hand-off, or a reply that promises one, is now this member's to see through.
        is_handed_off = conversation.handed_off_at and not handoff.awaits_only_reply(conversation)
        if is_handed_off or suggestion.note or conversation.closed_at:
            conversation = staff.take_over(conversation.id, by=by)
        lifecycle.interrupt(conversation, Status.SUPERSEDED, StopReason.WITH_STAFF)
        origin = _origin(conversation, suggestion.run)
        drafted = [_draft(conversation, origin, *pair) for pair in zip(chosen, found, strict=True)]
        _post(conversation, suggestion, text, drafted, by)
        suggestion.sent_text, suggestion.unticked = text, len(suggestion.proposals) - len(chosen)
        is_same = text.split() == suggestion.text.split() and not suggestion.unticked
        _decide(suggestion, SuggestionState.SENT if is_same else SuggestionState.EDITED, by)
        if resolve:
            staff.resolve(conversation.id, by=by)
    return suggestion


def _chosen(suggestion: Suggestion, ids: Collection[str] | None) -> list[Proposal]:
    proposals = proposals_of(suggestion)
    chosen = [one for one in proposals if ids is None or str(one.id) in ids]
    if ids is not None and len(chosen) != len(set(ids)):
        raise Invalid("That request is not part of this suggestion.")
    return chosen


def _sendable(suggestion_id: UUID) -> Suggestion:
    suggestion = Suggestion.find(pk=suggestion_id)
    if suggestion.state in SENT:
        raise _already_sent(suggestion)
    if suggestion.state == SuggestionState.DISCARDED:
        raise Conflict(f"{suggestion.decided_by} has discarded this suggestion.")
    if suggestion.state != SuggestionState.PENDING or is_stale(suggestion):
        raise Conflict(STALE)
    return suggestion


def _origin(conversation: Conversation, run: Run) -> Origin:
    mandate_id = versions.cached_version(run.version_id).mandate_id
    protected = protected_drafts(conversation, run)
    return Origin(run.id, "", mandate_id, run.version_id, "", protected=protected)


def _draft(conversation: Conversation, origin: Origin, proposal: Proposal, found: Evidence) -> UUID:
    try:
        made = previews.draft(conversation, origin, proposal, found)
    except CannotQuote as error:
        raise _not_drafted(proposal, f"can no longer be requested. {error}") from None
    card, was = cards.card_for(made.action), proposal.card
    if card.state == State.DENIED:
        why = made.verdict.customer_message
        raise _not_drafted(proposal, f"is now against the policy. {why}")
    if card.state != State.AWAITING_CUSTOMER:
        raise _not_drafted(proposal, "has been confirmed already.")
    if (card.amount, card.currency) != (was.amount, was.currency):
        raise _not_drafted(proposal, f"now comes to {card.total}, not {was.total}.")
    return card.id


def _post(
    conversation: Conversation, suggestion: Suggestion, text: str, drafted: list[UUID], by: Member
) -> None:
    sources = {"sources": suggestion.sources} if suggestion.sources else {}
    name = by.user.name.partition(" ")[0]
    feed.post_message(conversation, Author.STAFF, text, name=name, **sources)
    # A message never confirms a card, so one that still waits is shown again.
    for action_id in drafted or cards.unconfirmed_ids(conversation):
        cards.show(conversation, action_id, notify_customer=True)
    if suggestion.asks_sign_in and conversation.customer_id is None:
        feed.append(conversation, EventType.SIGN_IN, {})
    handoff.stop_awaiting_reply(conversation)
    if conversation.taken_by_id:
        feed.mark_answered(conversation, conversation.last_seq)
    lifecycle.enqueue_if_needed(conversation)  # An outcome may have come in meanwhile.
    channels.deliver(conversation)
    suggestion.run.reply = text
    suggestion.run.save(update_fields=["reply"])
    RUN_INDEX.refresh([suggestion.run_id])


def _decide(suggestion: Suggestion, state: SuggestionState, by: Member) -> None:
    suggestion.state, suggestion.decided_by, suggestion.decided_at = state, by, timezone.now()
    suggestion.save()
    broadcast.notify_desk(suggestion.tenant_id)


def _not_drafted(proposal: Proposal, problem: str) -> Conflict:
    advice = "Untick it, or ask for a new suggestion."
    return Conflict(f"Nothing was sent: “{proposal.card.title}” {problem} {advice}")


def _already_sent(suggestion: Suggestion) -> Conflict:
    return Conflict(f"{suggestion.decided_by} has already sent this suggestion.")


def _lock(conversation_id: UUID, by: Member) -> Conversation:
    members.require_role(by, Role.STAFF)
    conversation = feed.lock(conversation_id)
    if conversation.mode != Mode.LIVE or conversation.erased_at:
        raise NotFound("There is no such conversation.")
    if conversation.is_blocked:
        raise Conflict("This sender is blocked. Unblock them first.")
    return conversation
