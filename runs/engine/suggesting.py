"""Storing what a run suggests. None of it goes into the feed, or into the run's reply."""

from typing import Any

from agents.knowledge.citations import Citation
from chat import handoff, languages
from chat.languages import texts
from chat.models import Conversation
from jobs import broadcast
from runs.engine import previews
from runs.engine.journal import Journal
from runs.models import Run, StopReason, Suggestion, SuggestionState, Trigger


def store(
    conversation: Conversation, journal: Journal, text: texts.Text, sources: list[Citation]
) -> None:
    observations = journal.observations
    _save(
        conversation,
        journal.attempt.run,
        state=SuggestionState.PENDING,
        text=texts.render(text, languages.translator_for(conversation.locale)),
        sources=[one.model_dump(exclude={"mark"}) for one in sources],
        proposals=[one.model_dump(mode="json") for one in previews.standing(observations)],
        note="\n".join(one.note_for_staff for one in observations if one.note_for_staff),
        asks_sign_in=any(one.asks_sign_in for one in observations),
    )


def store_none(conversation: Conversation, run: Run, reason: StopReason | None = None) -> None:
    """With no `reason`, guided mode had nothing to say."""
    _save(conversation, run, state=SuggestionState.FAILED if reason else SuggestionState.NONE)


def _save(conversation: Conversation, run: Run, **fields: Any) -> None:
    conversation.assert_locked()
    pending = conversation.suggestions.filter(state=SuggestionState.PENDING)
    pending.update(state=SuggestionState.REPLACED)
    Suggestion(conversation=conversation, run=run, **fields).save()
    if run.trigger != Trigger.SUGGESTION:
        handoff.await_reply(conversation)
    broadcast.notify_desk(conversation.tenant_id)
