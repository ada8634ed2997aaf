"""Erasing conversations, with all that hangs from them, and this package's own part of it."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Q

from agents import privacy as agents
from approvals import privacy as approvals
from chat import feed
from chat import privacy as chat
from chat.models import Conversation, Customer, Mode
from jobs import privacy as jobs
from runs import closing
from runs.models import Run, Step


def export(customer: Customer) -> dict[str, Any]:
    steps = Step.objects.filter(
        run__conversation__customer=customer, run__conversation__mode=Mode.LIVE
    )
    calls = steps.filter(kind="tool").values("run__conversation", "name", "input", "created_at")
    return {"tool_calls": list(calls)}


def lock(ids: Collection[UUID]) -> list[Conversation]:
    return [feed.lock(one) for one in sorted(ids)]


def erase(conversations: list[Conversation]) -> None:
    """Needs their locks."""
    ids = [conversation.id for conversation in conversations]
    for conversation in conversations:
        if not conversation.closed_at:
            closing.close(conversation)
    runs = Run.objects.filter(conversation__in=ids)
    jobs.call_off([*ids, *runs.values_list("id", flat=True)])
    Step.objects.filter(run__in=runs).delete()
    runs.update(reply="", exchange="", shown=[], request_key="", request_hash="")
    agents.erase_conversations(ids)
    jobs.erase_mentions([*ids, *approvals.erase(ids)])
    chat.erase_conversations(ids)


def asked_about(traces: chat.Traces) -> list[UUID]:
    """Staff's own conversations with the analyst that touch on this customer."""
    customer, found = traces.customer, Q()
    words = [customer.email, *filter(None, [customer.name]), *map(str, traces.conversations)]
    shape = "|".join(chat.pattern(word) for word in words)
    for place in ("runs__steps__output", "runs__steps__input", "events__data__text"):
        asked = Conversation.objects.filter(mode=Mode.DESK, **{f"{place}__iregex": shape})
        found |= Q(pk__in=asked.values("id"))
    return list(Conversation.objects.filter(found).values_list("id", flat=True))


def drop_journals(before: datetime) -> None:
    """The transcript stays. What the model was sent, and what its tools gave, goes."""
    over = Conversation.objects.filter(last_message_at__lt=before).exclude(closed_at=None)
    runs = Run.objects.filter(conversation__in=over.exclude(mode=Mode.EVAL))
    Step.objects.filter(run__in=runs).delete()
    runs.exclude(exchange="").update(exchange="", shown=[])
