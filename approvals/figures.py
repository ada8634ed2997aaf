"""The ledger in sums and lists, for reports and for the analyst."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Case, Count, F, OuterRef, Q, QuerySet, Subquery, Sum, Value, When
from django.db.models.expressions import Combinable
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import TruncDate

from approvals.models import Action, Leg, Transition
from approvals.states import LegState, State
from stores.money import Money

AT_ONCE = timedelta(seconds=2)  # A draft that its own maker approves has not waited.

Grouping = Literal["category", "kind", "day", "allowed_by"]


@dataclass(frozen=True)
class Total:
    group: str
    actions: int
    money: Money


@dataclass(frozen=True)
class Wait:
    took: timedelta
    has_expired: bool


def refunded(start: datetime, end: datetime, by: Grouping) -> list[Total]:
    """Money that went back to customers. A change of payment method is none."""
    groups: dict[str, Combinable] = {
        "category": KeyTextTransform("category", "action__effect"),
        "kind": F("action__kind"),
        "day": TruncDate("action__changed_at"),
        "allowed_by": Case(
            When(action__approver=None, then=Value("the policy")),
            default=F("action__approver__user__email"),
            output_field=Action._meta.get_field("kind"),
        ),
    }
    rows = (
        paid(start, end)
        .values_list(
            groups[by], F("action__kind") if by == "category" else Value(""), "action__currency"
        )
        .annotate(count=Count("action", distinct=True), total=Sum("amount"))
        .order_by("-total")
    )
    return [Total(str(g or kind), n, Money(total, code)) for g, kind, code, n, total in rows]


def paid(start: datetime, end: datetime) -> QuerySet[Leg]:
    return Leg.objects.filter(
        ~Q(action__kind="payment_change"),
        action__in=between(start, end),
        state=LegState.PAID,
        amount__gt=0,
    )


def waits(start: datetime, end: datetime) -> list[Wait]:
    """How long each request stood in the inbox, by when it left."""
    moves = Transition.objects.exclude(source=F("target"))
    entered = moves.filter(
        action=OuterRef("action"),
        target=State.AWAITING_STAFF,
        created_at__lte=OuterRef("created_at"),
    ).order_by("-created_at")
    left = moves.filter(
        source=State.AWAITING_STAFF,
        action__trial_id=None,
        created_at__gte=start,
        created_at__lt=end,
    ).annotate(since=Subquery(entered.values("created_at")[:1]))
    return [
        Wait(at - since, has_expired=target == State.EXPIRED)
        for at, since, target, by_staff in left.values_list(
            "created_at", "since", "target", "action__drafted_by"
        )
        if at - since > AT_ONCE or not by_staff
    ]


def between(start: datetime, end: datetime) -> QuerySet[Action]:
    """Those that a customer confirmed, by when they last changed."""
    return Action.real().filter(
        changed_at__gte=start, changed_at__lt=end, reserved_at__isnull=False
    )
