"""Gathers the facts that the policy needs, and asks it."""

from dataclasses import dataclass, replace
from datetime import timedelta

from django.db.models import Q, Sum
from django.utils import timezone

from approvals import holds, mandates, policy
from approvals.models import Action, Leg
from approvals.quotes import Effect
from approvals.states import LegState
from stores.interface import Store
from stores.orders import Order, Status, match_key

CUSTOMER_WINDOW = timedelta(days=30)
DAY = timedelta(days=1)


@dataclass(frozen=True)
class Evidence:
    """The store's records, fetched before any lock is taken."""

    order: Order
    others: tuple[Order, ...]


def gather(store: Store, email: str, order_number: str, *, fresh: bool = False) -> Evidence | None:
    """None unless the order is this customer's. `fresh` asks the payment provider too."""
    orders = {order.key: order for order in store.orders_of(email)}
    order = orders.pop(match_key(order_number), None)
    if order and fresh and store.refresh(order, list(orders.values())):
        return gather(store, email, order_number)
    return Evidence(order, tuple(orders.values())) if order else None


def judge(action: Action, evidence: Evidence) -> policy.Verdict:
    """The stricter of the policy at drafting and today's. Needs the ledger's locks."""
    effect = Effect.model_validate(action.effect)
    proposal = policy.Proposal(action.kind, action.money, effect.category, effect.itemised)
    facts = _facts(action, evidence)
    verdicts = [
        policy.decide(
            mandates.rules_of(revision),
            proposal,
            replace(facts, model_is_granted=revision.granted_model in ("", action.model)),
        )
        for revision in (mandates.present(action.revision.mandate_id), action.revision)
    ]
    return max(verdicts, key=lambda verdict: verdict.ruling)


def _facts(action: Action, evidence: Evidence) -> policy.Facts:
    now = timezone.now()
    # Limits are first come, first served: a later request never costs an earlier one its place.
    ahead = Q(action__reserved_at__lt=action.reserved_at or now) | Q(state=LegState.PAID)
    same_order = Q(action__order_key=action.order_key)

    def within(window: timedelta) -> Q:
        return Q(action__changed_at__gt=now - window) | ~Q(state=LegState.PAID)

    legs = holds.committed().filter(ahead, action__currency=action.currency)
    legs = legs.exclude(action=action.pk)
    own = legs.filter(action__customer=action.customer_id).aggregate(
        customer=Sum("amount", filter=within(CUSTOMER_WINDOW), default=0),
        repeat=Sum(
            "amount",
            filter=within(CUSTOMER_WINDOW) & Q(action__effect_key=action.effect_key),
            default=0,
        ),
    )
    on_order = legs.filter(same_order).aggregate(total=Sum("amount", default=0))
    today = legs.filter(action__changed_at__gt=now - DAY).aggregate(total=Sum("amount", default=0))
    return policy.Facts(
        order_total=on_order["total"] + evidence.order.refunded_outside,
        customer_total=own["customer"] + _outside(evidence, CUSTOMER_WINDOW),
        day_total=today["total"] + _outside(evidence, DAY),
        disputed=evidence.order.disputed,
        repeat=own["repeat"] > 0,
        doubt=Leg.objects.filter(same_order, closed_in_doubt=True, state=LegState.FAILED).exists(),
    )


def _outside(evidence: Evidence, window: timedelta) -> int:
    """The customer's refunds made elsewhere. A cancelled order's is no compensation."""
    others = [order for order in evidence.others if order.status != Status.CANCELLED]
    return sum(
        refund.amount
        for order in (evidence.order, *others)
        if order.currency == evidence.order.currency
        for refund in order.outside_refunds
        if refund.made_by > timezone.now() - window
    )
