"""This package's part of an erasure: cases that were made from a customer's conversations."""

from collections.abc import Collection
from uuid import UUID

from evals.models import EvalRun, Result, StoredCase


def erase(conversation_ids: Collection[UUID]) -> list[UUID]:
    """Gives the conversations in which those cases were played."""
    cases, played = StoredCase.objects.filter(source_id__in=conversation_ids), []
    for case in cases:
        for run in EvalRun.objects.filter(agent=case.agent_id, cases__has_key=case.key):
            assert run.cases is not None
            blank = {
                "title": "An erased case",
                "turns": ["Erased."],
                "shop": {"as_of": "2000-01-01"},
            }
            run.cases[case.key] = blank
            run.save(update_fields=["cases"])
        results = Result.objects.filter(run__agent=case.agent_id, key=case.key)
        played += list(results.exclude(conversation=None).values_list("conversation", flat=True))
    cases.delete()
    return played
