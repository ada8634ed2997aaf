"""The ledger as staff list it."""

from django.db.models import Q, QuerySet

from approvals.models import NEEDS_A_PERSON, Action


def everything() -> QuerySet[Action]:
    return (
        Action.real()
        .select_related("customer")
        .prefetch_related("legs", "units__payout")
        .order_by("-changed_at")
    )


def waiting() -> QuerySet[Action]:
    return everything().filter(NEEDS_A_PERSON).order_by("expires_at")


def matching(actions: QuerySet[Action], text: str) -> QuerySet[Action]:
    return actions.filter(
        Q(order_number__icontains=text)
        | Q(customer__email__icontains=text)
        | Q(customer__name__icontains=text)
    )


def earlier(action: Action) -> QuerySet[Action]:
    """The same customer's other requests, leaving out those that they never confirmed."""
    others = everything().filter(customer=action.customer_id, reserved_at__isnull=False)
    return others.exclude(pk=action.pk)
