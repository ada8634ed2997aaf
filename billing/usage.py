"""Usage is written in the transaction that records the work."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from dateutil.relativedelta import relativedelta
from django.db.models import Count, Q, Sum
from django.utils import timezone

from billing.models import Meter, UsageRecord


@dataclass(frozen=True)
class Spend:
    input_tokens: int = 0
    output_tokens: int = 0
    cost_micros: int | None = None  # Millionths of a US dollar.


@dataclass(frozen=True)
class Period:
    start: datetime
    runs: int
    model_cost: Decimal


def dollars(micros: int) -> Decimal:
    return Decimal(micros).scaleb(-6)


def record_model_call(run_id: UUID, step: str, model: str, spend: Spend) -> None:
    UsageRecord(meter=Meter.MODEL_CALL, run_id=run_id, step=step, model=model, **vars(spend)).save()


def record_run(run_id: UUID) -> None:
    UsageRecord(meter=Meter.RUN, run_id=run_id).save()


def this_period() -> Period:
    start = timezone.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    return between(start, start + relativedelta(months=1))


def between(start: datetime, end: datetime) -> Period:
    totals = UsageRecord.objects.filter(created_at__gte=start, created_at__lt=end).aggregate(
        runs=Count("id", filter=Q(meter=Meter.RUN)), cost=Sum("cost_micros", default=0)
    )
    return Period(start, totals["runs"], dollars(totals["cost"]))
