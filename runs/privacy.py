"""Erases conversations and their related rows, and exports this package's personal data."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from accounts.audit import ID
from accounts.personal_data import Declarations, ExportedRows, Fields, clear, rows_matching
from agents import privacy as agents
from approvals import privacy as approvals
from chat import feed
from chat import privacy as chat
from chat.models import Conversation, Customer, Mode
from jobs import privacy as jobs
from runs.conversations import closing
from runs.models import DailyReport, Run, Step, StepKind, Suggestion, TracedLeg
from runs.search import RUN_INDEX

FIELDS: Declarations = {
    Run: Fields(
        personal="request_key shown reply exchange",
        verbatim="request_key",
        other="trigger status stop_reason request_hash model ids_read",
    ),
    Step: Fields(personal="input output", other="key kind name identities"),
    Suggestion: Fields(personal="text sources proposals note sent_text", other="state"),
    TracedLeg: Fields(other="state"),
    DailyReport: Fields(other="time_zone figures"),
}


def export(customer: Customer) -> dict[str, Any]:
    steps = Step.objects.filter(
        run__conversation__customer=customer, run__conversation__mode=Mode.LIVE
    )
    calls = steps.filter(kind="tool").values("run__conversation", "name", "input", "created_at")
    suggested = Suggestion.objects.filter(conversation__customer=customer).exclude(text="")
    replies = suggested.values("conversation", "state", "text", "note", "proposals", "created_at")
    return {
        "tool_calls": ExportedRows(calls, dict),
        "suggested_replies": ExportedRows(replies, dict),
    }


def lock(ids: Collection[UUID]) -> list[Conversation]:
    return [feed.lock(one) for one in sorted(ids)]


def erase(conversations: list[Conversation]) -> None:
    ids = [conversation.id for conversation in conversations]
    for conversation in conversations:
        conversation.assert_locked()
        if not conversation.closed_at:
            closing.close(conversation)
    runs = Run.objects.filter(conversation__in=ids)
    run_ids = list(runs.values_list("id", flat=True))
    jobs.cancel_jobs([*ids, *run_ids])
    Step.objects.filter(run__in=runs).delete()
    Suggestion.objects.filter(conversation__in=ids).delete()
    clear(runs, FIELDS, request_hash="")
    RUN_INDEX.refresh(run_ids)
    agents.erase_conversations(ids)
    jobs.erase_mentions([*ids, *approvals.erase(ids)])
    chat.erase_conversations(ids)


def analyst_chats_about(
    spellings: Collection[str], conversation_ids: Collection[UUID]
) -> list[UUID]:
    """Staff's conversations with the analyst whose tools read this customer's records."""
    ids = [*map(str, conversation_ids)]
    steps = rows_matching(Step, ("input", "output"), [*spellings, *ids])
    analyst_steps = steps.filter(run__conversation__mode=Mode.DESK, kind=StepKind.TOOL)
    older = Run.objects.filter(conversation__mode=Mode.DESK, ids_read__has_any_keys=ids)
    return [
        *analyst_steps.values_list("run__conversation", flat=True),
        *older.values_list("conversation", flat=True),
    ]


def drop_journals(before: datetime) -> None:
    """Delete old model inputs and tool results. The transcript stays."""
    closed = Conversation.objects.filter(last_message_at__lt=before).exclude(closed_at=None)
    runs = Run.objects.filter(conversation__in=closed.exclude(mode=Mode.EVAL))
    analyst_runs = runs.filter(conversation__mode=Mode.DESK, steps__kind=StepKind.TOOL)
    for run in analyst_runs.distinct().prefetch_related("steps"):
        journal = " ".join(f"{step.input} {step.output}" for step in run.steps.all())
        run.ids_read = sorted({match[0] for match in ID.finditer(journal)})
        run.save(update_fields=["ids_read"])
    Step.objects.filter(run__in=runs).delete()
    runs.exclude(exchange="").update(exchange="", shown=[])
