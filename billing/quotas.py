"""The limits on language models. Past one, customers still get guided mode and staff."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from uuid import UUID

from django.utils import timezone

from accounts import scope
from accounts.database import rows
from billing import accounts, usage
from billing.accounts import Standing
from billing.models import Account, Hold, Meter, Plan
from billing.usage import OWN, dollars
from jobs import queue

LOST_AFTER = timedelta(minutes=15)  # No run lasts as long, so an older hold is a dead worker's.
LAPSED = "The shop has no plan that is paid for or on trial."
RELEASE = "DELETE FROM billing_hold WHERE run_id = %s AND meter = %s"


@dataclass(frozen=True)
class Call:
    run_id: UUID
    model: str
    micros: int  # The most that it can cost.
    is_run: bool = False  # Its run would be billed as one.


@dataclass(frozen=True)
class Limit:
    name: str
    label: str
    used: Decimal
    allowed: Decimal
    stops: bool  # If not, what goes past it is charged for.
    is_money: bool = True

    @property
    def share(self) -> int:
        return int(100 * self.used / self.allowed) if self.allowed else 100

    @property
    def refusal(self) -> str:
        return f"The shop has reached its {self.label}."


def apply() -> bool:
    account = accounts.present()
    return account.spend_cap is not None or accounts.standing(account) != Standing.FREE


def overage(plan: Plan | None, runs: int) -> Decimal:
    return (
        (plan.overage_price or 0) * Decimal(max(0, runs - plan.included_runs))
        if plan
        else Decimal(0)
    )


def limits(
    account: Account, runs: int, model_cost: Decimal, on_operators_key: Decimal
) -> list[Limit]:
    standing, found = accounts.standing(account), []
    plan = None if standing in (Standing.FREE, Standing.LAPSED) else account.plan
    if plan:
        stops = standing == Standing.TRIAL or plan.overage_price is None
        included = Decimal(plan.included_runs)
        found.append(Limit("runs", "included runs", Decimal(runs), included, stops, is_money=False))
    if plan and standing == Standing.TRIAL:
        ceiling = plan.trial_model_cost
        found.append(
            Limit("trial", "trial's model allowance", on_operators_key, ceiling, stops=True)
        )
    if account.spend_cap is not None:
        spent = model_cost + overage(plan, runs)
        found.append(Limit("cap", "spend cap", spent, account.spend_cap, stops=True))
    return found


def reserve(call: Call) -> str | None:
    """Hold what the call may use or, if that would pass a limit, say which."""
    scope.lock("billing")
    account = accounts.present()
    if accounts.standing(account) == Standing.LAPSED:
        return LAPSED
    release_call(call.run_id)
    Hold.objects.filter(created_at__lt=timezone.now() - LOST_AFTER).delete()
    # Holds first: work that ends between the two reads is then counted twice, and never missed.
    holds, used = list(Hold.objects.all()), usage.between(*accounts.period_of(account))
    is_ours = not call.model.startswith(OWN)
    new = [
        Hold(
            run_id=call.run_id,
            meter=Meter.MODEL_CALL,
            micros=call.micros,
            is_on_operators_key=is_ours,
        )
    ]
    if call.is_run and not any(hold.run_id == call.run_id for hold in holds):
        new.append(Hold(run_id=call.run_id, meter=Meter.RUN))
    holds += new
    bearing = {"cap": True, "trial": is_ours, "runs": len(new) > 1}
    for limit in limits(
        account,
        used.runs + sum(hold.meter == Meter.RUN for hold in holds),
        used.counted + dollars(sum(hold.micros for hold in holds)),
        used.counted_on_operators_key
        + dollars(sum(h.micros for h in holds if h.is_on_operators_key)),
    ):
        if limit.stops and bearing[limit.name] and limit.used > limit.allowed:
            _note_refusal(limit)
            return limit.refusal
    for hold in new:
        hold.save()
    return None


def release_call(run_id: UUID) -> None:
    rows.later(RELEASE, run_id, Meter.MODEL_CALL)


def release_run(run_id: UUID) -> None:
    rows.later(RELEASE, run_id, Meter.RUN)


def mark_of(account: Account, limit: Limit) -> str:
    """A new period or a new allowance is warned of afresh."""
    return f"{limit.name} {limit.allowed:.2f} {accounts.period_of(account)[0].isoformat()}"


def _note_refusal(limit: Limit) -> None:
    """A call is refused before it could pass the limit, so usage alone may never show 100%."""
    account = accounts.lock()
    if (mark := mark_of(account, limit)) not in account.refused:
        account.refused = [*account.refused[-9:], mark]
        account.save(update_fields=["refused"])
        queue.schedule(accounts.REVIEW, account.id)
