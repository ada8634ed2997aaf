"""How conversations turned out, and what they cost. Silence is never counted as success."""

from collections.abc import Collection
from datetime import datetime

from django.db import models
from django.db.models import Case, Count, F, OuterRef, Q, QuerySet, Subquery, Sum, Value, When
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from approvals import reports
from approvals.models import Action
from approvals.states import OPEN, State
from billing.models import Meter, UsageRecord
from chat.models import Conversation, Mode
from runs.engine.lifecycle import IDLE_TIMEOUT
from runs.models import SENT, Run, Suggestion


class Outcome(models.TextChoices):
    VERIFIED = "verified", "Verified action"
    CONFIRMED = "confirmed", "Confirmed by the customer"
    NEEDED_STAFF = "needed_staff", "Needed staff"
    HANDED_OFF = "handed_off", "Handed off"
    UNSOLVED = "unsolved", "Rated not solved"
    SILENT = "silent", "Went silent"
    OPEN = "open", "Still open"


def conversations(start: datetime, end: datetime) -> QuerySet[Conversation]:
    """The conversations that began in the period, each with the first `outcome` that fits.

    Those that staff started are left out: the agent was never asked, and handed nothing off.
    """
    is_active = Q(closed_at=None, last_message_at__gt=timezone.now() - IDLE_TIMEOUT)
    sent_by_staff = Suggestion.objects.filter(conversation=OuterRef("pk"), state__in=SENT)
    outcomes = (
        (Outcome.HANDED_OFF, Q(was_handed_off=True)),
        (Outcome.UNSOLVED, Q(was_helpful=False)),
        (Outcome.NEEDED_STAFF, reports.needed_staff() | reports.has_any(sent_by_staff)),
        (Outcome.VERIFIED, _has_action([State.VERIFIED])),
        # A rating counts only if no message came after it.
        (Outcome.CONFIRMED, Q(was_helpful=True, rated_at__gte=F("last_message_at"))),
        (Outcome.OPEN, is_active | Q(needs_person=True) | _has_action(OPEN)),
    )
    runs = Run.objects.filter(conversation=OuterRef(OuterRef("pk"))).values("id")
    calls = UsageRecord.objects.filter(run_id__in=runs, meter=Meter.MODEL_CALL)
    cost = calls.values("meter").annotate(sum=Sum("cost_micros"))
    asked = Conversation.objects.filter(
        mode=Mode.LIVE, last_message_at__isnull=False, started_by=None
    )
    return asked.filter(created_at__gte=start, created_at__lt=end).annotate(
        outcome=Case(
            *(When(fits, then=Value(outcome.value)) for outcome, fits in outcomes),
            default=Value(Outcome.SILENT.value),
        ),
        cost_micros=Subquery(cost.values("sum")),
        has_unpriced_calls=reports.has_any(calls.filter(cost_micros=None)),
    )


def _has_action(states: Collection[State]) -> Q:
    """Counted, as a filter on the state lets PostgreSQL read that state's index for each row."""
    actions = Action.objects.filter(conversation=OuterRef("pk")).order_by().values("conversation")
    counted = actions.annotate(count=Count("id", filter=Q(state__in=states)))
    return Q(GreaterThan(Subquery(counted.values("count")), 0))
