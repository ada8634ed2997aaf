"""The ledger in sums and lists, for reports and for the analyst."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.db.models import Case, Count, F, Q, QuerySet, Sum, Value, When
from django.db.models.expressions import Combinable
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import TruncDate

from approvals.models import Action, Leg
from approvals.states import LegState
from stores.money import Money

Grouping = Literal["category", "kind", "day", "allowed_by"]


@dataclass(frozen=True)
class Total:
    group: str
    actions: int
    money: Money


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
    paid = Leg.objects.filter(
        ~Q(action__kind="payment_change"),
        action__in=between(start, end),
        state=LegState.PAID,
        amount__gt=0,
    )
    rows = (
        paid.values_list(
            groups[by], F("action__kind") if by == "category" else Value(""), "action__currency"
        )
        .annotate(count=Count("action", distinct=True), total=Sum("amount"))
        .order_by("-total")
    )
    return [Total(str(g or kind), n, Money(total, code)) for g, kind, code, n, total in rows]


def between(start: datetime, end: datetime) -> QuerySet[Action]:
    """Those that a customer confirmed, by when they last changed."""
    return Action.real().filter(
        changed_at__gte=start, changed_at__lt=end, reserved_at__isnull=False
    )
