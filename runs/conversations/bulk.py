"""Making one change to several conversations."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from uuid import UUID

from django.db import transaction

from accounts.errors import Conflict, Invalid
from chat import feed
from chat.models import Conversation

MAX_CONVERSATIONS = 100


@dataclass
class Outcome:
    changed: int = 0
    refused: list[tuple[Conversation, str]] = field(default_factory=list)  # With the reason.


def apply(conversation_ids: Collection[UUID], change: Callable[[UUID], None]) -> Outcome:
    """A conversation that refuses the change is left as it was, and the rest go ahead."""
    if not 0 < len(conversation_ids) <= MAX_CONVERSATIONS:
        raise Invalid(f"Tick from 1 to {MAX_CONVERSATIONS} conversations first.")
    outcome = Outcome()
    # All are locked first, and in one order, so that two overlapping selections cannot deadlock.
    for conversation in [feed.lock(one) for one in sorted(set(conversation_ids))]:
        try:
            with transaction.atomic():
                change(conversation.id)
            outcome.changed += 1
        except (Conflict, Invalid) as error:
            outcome.refused.append((conversation, str(error)))
    return outcome
