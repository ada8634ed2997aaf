"""Gathers the facts that the policy needs, and asks it."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from accounts.models import Member
from approvals import mandates, policy, totals
from approvals.evidence import Evidence
from approvals.models import Action
from approvals.states import State
from stores import addresses
from stores.changes import CallEndpoint, SetAddress
from stores.money import Money
from stores.orders import Order, Status


def judge(action: Action, evidence: Evidence) -> policy.Verdict:
    """The stricter of the policy at drafting and today's. Needs the ledger's locks."""
    proposal, facts = _proposal(action, evidence.order), _facts(action, evidence)
    verdicts = [
        policy.decide(
            mandates.rules_of(revision),
            proposal,
            replace(facts, model_is_granted=revision.granted_model in ("", action.model)),
        )
        for revision in (mandates.present(action.revision.mandate_id), action.revision)
    ]
    verdict = max(verdicts, key=lambda verdict: verdict.ruling)
    if action.state == State.AWAITING_CUSTOMER or (action.drafted_by_id and not action.hearing):
        heard = policy.Hearing(proposal=proposal, facts=facts, ruling=verdict.ruling)
        action.hearing = heard.model_dump(mode="json")
    return verdict


def beyond(member: Member, action: Action, value: int | None = None) -> str | None:
    """Why it is more than they may approve. All that they approve on one order counts together."""
    value = action.value if value is None else value
    if not member.limits or action.trial_id or not value:
        return None
    if (limit := member.limits.get(action.currency)) is None:
        return f"{member} has no approval limit in {action.currency}."
    if totals.approved_by(member, action) + value <= limit:
        return None
    return f"{member} can approve up to {Money(limit, action.currency)} on one order."


def _proposal(action: Action, order: Order) -> policy.Proposal:
    effect, change = action.terms, action.terms.change
    products = {line.item_id: line.product_id for line in order.lines}
    return policy.Proposal(
        kind=f"tool:{change.name}" if isinstance(change, CallEndpoint) else action.kind,
        value=Money(action.value, action.currency),
        category=effect.category,
        itemised=effect.category is None or bool(effect.items or effect.shipping),
        goods=tuple(
            policy.Goods(item.name, (item.item_id, products.get(item.item_id, "")))
            for item in effect.items
        ),
        is_return=effect.is_return,
        leaves_the_country=isinstance(change, SetAddress)
        and bool(change.before and change.before.country)
        and not addresses.same_country(change.before or change.after, change.after),
        by_staff=action.drafted_by_id is not None,
        overridden=tuple(action.overridden),
    )


def _facts(action: Action, evidence: Evidence) -> policy.Facts:
    now = timezone.now()
    ahead, order, asked_at = totals.ahead_of(action, now), evidence.order, _first_asked(action)
    elsewhere = [(o, r) for o, r in evidence.refunds_elsewhere() if o.currency == order.currency]
    outside = sum(refund.amount for one, refund in elsewhere if one is order)

    def outside_within(window: timedelta) -> int:
        return sum(refund.amount for _one, refund in elsewhere if refund.made_by > now - window)

    return policy.Facts(
        order_total=ahead.order + outside,
        kind_total=ahead.kind + (outside if action.kind == "refund" else 0),
        has_shipped=order.status != Status.UNFULFILLED,
        since_delivery=asked_at - order.delivered_at if order.delivered_at else None,
        since_order=asked_at - order.placed_at if order.placed_at else None,
        customer_total=ahead.customer + outside_within(totals.CUSTOMER_WINDOW),
        day_total=ahead.day + outside_within(totals.DAY),
        disputed=order.disputed,
        repeat=ahead.repeats > 0,
        forgotten=evidence.has_forgotten,
        doubt=ahead.doubts > 0,
    )


def _first_asked(action: Action) -> datetime:
    """One that staff put in place of another has that one's place in a return window."""
    earlier = action.drafted_by_id and Action.first(successor=action)
    return _first_asked(earlier) if earlier and earlier != action else action.created_at
