"""Gathers the facts that the policy needs, and evaluates it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from accounts import hours
from accounts.models import Member
from approvals import holds, locks
from approvals.drafting.evidence import Evidence, units_shipped
from approvals.drafting.quotes import Item
from approvals.kinds import KINDS
from approvals.kinds.base import Trait
from approvals.models import REPAYMENT, Action
from approvals.parcels import Parcels
from approvals.policy import evaluation, mandates, remedy_facts, totals
from approvals.policy.proposals import Facts, Goods, Proposal
from approvals.policy.rules import Category, Remedy
from approvals.states import NOT_EXECUTED, State
from approvals.wording import Reason
from chat.languages.texts import Text
from stores import addresses
from stores.changes import SendReplacement, SetAddress
from stores.money import Money
from stores.orders import Order, Status, local_date
from stores.shipments import ShipmentStatus


def evaluate(action: Action, evidence: Evidence) -> evaluation.Verdict:
    """Evaluate the policy at drafting and the current policy, and return the stricter verdict."""
    locks.assert_order_locked(action.customer_id)  # It may be another conversation's action.
    proposal, facts = _proposal(action, evidence.order), _facts(action, evidence)
    verdicts = [
        evaluation.decide(
            mandates.rules_for(revision),
            proposal,
            replace(facts, model_is_granted=revision.granted_model in ("", action.model)),
        )
        for revision in (mandates.current_policy(action.revision.mandate_id), action.revision)
    ]
    verdict = max(verdicts, key=lambda verdict: verdict.ruling)
    if action.state == State.AWAITING_CUSTOMER or (
        action.drafted_by_id and not action.policy_evaluation
    ):
        record = evaluation.PolicyEvaluation(proposal=proposal, facts=facts, ruling=verdict.ruling)
        action.policy_evaluation = record.model_dump(mode="json")
    return verdict


def approval_limit_error(member: Member, action: Action, value: int | None = None) -> Text | None:
    """Why the member may not approve this much, if so. Their approvals on one order add up."""
    value = action.value if value is None else value
    if not member.limits or action.trial_id or not value:
        return None
    if (limit := member.limits.get(action.currency)) is None:
        return Reason.NO_MEMBER_LIMIT(member=str(member), currency=action.currency)
    if totals.approved_by(member, action) + value <= limit:
        return None
    return Reason.MEMBER_LIMIT(member=str(member), limit=Money(limit, action.currency))


def lost_at(action: Action, order: Order) -> datetime | None:
    """When the parcel counts as lost, if the action is for one that is still on its way.

    The longer wait applies, of the policy at drafting and the current policy.
    """
    is_remedy = Trait.WAITS_FOR_PARCEL in KINDS[action.kind].traits
    if not (is_remedy and action.terms.category == Category.NOT_RECEIVED and order.shipments):
        return None
    revisions = mandates.current_policy(action.revision.mandate_id), action.revision
    days = max(mandates.rules_for(revision).lost_after_days for revision in revisions)
    is_on_its_way = _has_shipped(action, order) and _is_missing(action, order)
    return Parcels(order, action.terms.items).lost_at(days) if is_on_its_way else None


def due_at(action: Action, order: Order) -> datetime | None:
    """The time that the action would wait for, if it were approved now."""
    moment = lost_at(action, order)
    return moment if moment and moment > timezone.now() else None


def goods(order: Order, items: Sequence[Item]) -> tuple[Goods, ...]:
    """The items, with every id by which a policy may list them."""
    products = {line.item_id: (line.product_id, line.sku) for line in order.lines}
    return tuple(Goods(one.name, (one.item_id, *products.get(one.item_id, ()))) for one in items)


def _proposal(action: Action, order: Order) -> Proposal:
    effect, change = action.terms, action.terms.change
    given = action.request.get("category")
    return Proposal(
        kind=action.policy_kind,
        value=Money(action.value, action.currency),
        category=effect.category,
        remedy=_remedy(action),
        reason=effect.category or (given and Category(given)) or None,
        itemised=not effect.is_amount_only,
        goods=goods(order, effect.items),
        is_return=effect.is_return,
        is_to_store_credit=action.request.get("to") == Remedy.STORE_CREDIT,
        pays=action.amount > 0 or effect.is_return or isinstance(change, SendReplacement),
        leaves_the_country=isinstance(change, SetAddress)
        and bool(change.before and change.before.country)
        and not addresses.same_country(change.before or change.after, change.after),
        by_staff=action.drafted_by_id is not None,
        overridden=tuple(action.overridden),
    )


def _remedy(action: Action) -> Remedy | None:
    if action.kind == "refund" and action.request.get("to") == Remedy.STORE_CREDIT:
        return Remedy.STORE_CREDIT
    return Remedy(action.kind) if action.kind in [*Remedy] else None


def _facts(action: Action, evidence: Evidence) -> Facts:
    now = timezone.now()
    usage, order, asked_at = (
        totals.usage_before(action, now),
        evidence.order,
        _first_requested_at(action),
    )
    elsewhere = [(o, r) for o, r in evidence.refunds_elsewhere() if o.currency == action.currency]
    outside = sum(refund.amount for one, refund in elsewhere if one is order)

    def outside_within(window: timedelta) -> int:
        return sum(refund.amount for _one, refund in elsewhere if refund.made_by > now - window)

    has_shipped = _has_shipped(action, order)
    parcels = Parcels(order, action.terms.items)
    has_arrived = has_shipped and _has_arrived(action, parcels)
    waiting_since = parcels.lost_at(0) if has_shipped and has_arrived is False else None
    earlier = _other_order_actions(action)
    overlapping = [one for one in earlier if _overlap(one, action)]
    is_unitemised = any(one is order and not refund.is_itemised for one, refund in elsewhere)
    is_unitemised = is_unitemised or remedy_facts.has_lost_replacement(order, earlier)
    return Facts(
        order_total=usage.order + outside,
        kind_total=usage.kind + (outside if action.kind == "refund" else 0),
        has_shipped=has_shipped,
        has_arrived=has_arrived,
        days_late=_days_late(parcels, now, has_arrived=bool(has_arrived)),
        days_waiting=(now - waiting_since).days if waiting_since else None,
        since_delivery=asked_at - parcels.delivered_at if parcels.delivered_at else None,
        since_order=asked_at - order.placed_at if order.placed_at else None,
        customer_total=usage.customer + outside_within(totals.CUSTOMER_WINDOW),
        day_total=usage.day + outside_within(totals.DAY),
        customer_count=usage.customer_count,
        day_count=usage.day_count,
        disputed=order.disputed,
        repeat=usage.repeats > 0,
        repaid=any(_may_refund_twice(one, action) for one in earlier),
        forgotten=evidence.has_unknown_refund,
        doubt=usage.legs_in_doubt > 0,
        unitemised_refund=is_unitemised or any(map(_paid_unitemised, earlier)),
        paid_is_unclear=order.paid_is_unclear or _may_have_been_repriced(order, earlier),
        rejected=any(one.state == State.REJECTED for one in overlapping),
        settled_elsewhere=any(map(_was_settled_elsewhere, overlapping)),
        has_carrier_problem=any(p.status == ShipmentStatus.EXCEPTION for p in parcels.all),
        may_be_made_good=remedy_facts.may_be_made_good(action, evidence),
        was_free=remedy_facts.was_free(action, order),
        lacks_purchase=remedy_facts.lacks_purchase(action, evidence, now),
        has_photo=bool(_remedy(action)) and action.conversation.photos.exists(),
        is_replacement=bool(order.replaces),
        gives_up_unpaid=remedy_facts.gives_up_unpaid(action, order),
    )


def _has_shipped(action: Action, order: Order) -> bool:
    """For a partly shipped order, only the action's own items matter."""
    if order.status == Status.UNFULFILLED:
        return False
    for item in action.terms.items:
        if (shipped := units_shipped(order, item.item_id)) < order.units_of(item.item_id):
            taken = holds.holds_for(order, action.store, action).units_taken(item.item_id)
            if order.status == Status.DELIVERED:  # So the units that never left were refunded.
                taken = max(0, taken - (order.units_of(item.item_id) - shipped))
            if taken + item.quantity > shipped:
                return False
    return True


def _has_arrived(action: Action, parcels: Parcels) -> bool | None:
    """A claim that nothing came is contradicted by any of it arriving, and others need all."""
    if action.terms.category != Category.NOT_RECEIVED:
        return parcels.have_arrived and not parcels.lack_units(_units_taken(action, parcels.order))
    is_missing = _is_missing(action, parcels.order)
    return None if is_missing is None else not is_missing


def _is_missing(action: Action, order: Order) -> bool | None:
    return Parcels(order, action.terms.items).are_missing(_units_taken(action, order))


def _units_taken(action: Action, order: Order) -> Callable[[str], int]:
    """Read only for an item that is split between parcels."""
    return lambda item_id: holds.holds_for(order, action.store, action).units_taken(item_id)


def _days_late(parcels: Parcels, now: datetime, *, has_arrived: bool) -> int | None:
    order = parcels.order
    is_here = has_arrived or order.status == Status.DELIVERED
    moment, expected_at = parcels.delivered_at if is_here else now, parcels.expected_at
    if not (moment and (order.delivery_date or expected_at)) or order.status == Status.CANCELLED:
        return None
    zone = hours.current_hours().zone
    due = order.delivery_date or local_date(expected_at or now, zone)
    return (moment.astimezone(zone).date() - due).days


def _other_order_actions(action: Action) -> list[Action]:
    others = Action.on_orders(action.store, action.order_key, action.paid_order_key)
    return list(others.exclude(pk=action.pk).exclude(reserved_at=None))


def _may_have_been_repriced(order: Order, earlier: list[Action]) -> bool:
    """Whether an address change may have altered what the order shows as paid.

    A store with no record of the payment reports the order's total, which a new address can change.
    """
    moves = [one for one in earlier if isinstance(one.terms.change, SetAddress)]
    return order.paid == order.total and any(
        leg.first_sent_at and leg.order_total != order.total
        for one in moves
        if one.order_key == order.key
        for leg in one.get_legs()
    )


def _may_refund_twice(one: Action, action: Action) -> bool:
    """A failed refund can be both retried and requested again, if its line has another unit."""
    if REPAYMENT not in (one.kind, action.kind) or one.state in (*NOT_EXECUTED, State.FAILED):
        return False
    theirs, ours = one.attempts()[0], action.attempts()[0]
    is_later = one.kind == REPAYMENT or one.created_at > ours.created_at
    return theirs != ours and theirs.effect_key == ours.effect_key and is_later


def _paid_unitemised(action: Action) -> bool:
    return action.terms.is_amount_only and action.state not in (*NOT_EXECUTED, State.FAILED)


def _was_settled_elsewhere(action: Action) -> bool:
    """Whether staff closed it unpaid, and so may have compensated the customer another way."""
    was_dismissed = action.state == State.FAILED and not (action.flagged or action.successor_id)
    # A handled refund still holds its units, so a new request must be for other units.
    is_held = action.terms.claims_items == "for good" and not action.terms.is_amount_only
    return action.amount > 0 and (was_dismissed or (action.handled and not is_held))


def _overlap(one: Action, other: Action) -> bool:
    """Whether they ask for any of the same things, under whatever kind or reason."""
    first, second = one.terms, other.terms
    if (first.is_amount_only or second.is_amount_only) and one.amount > 0 and other.amount > 0:
        return True
    items = {item.item_id for item in first.items} & {item.item_id for item in second.items}
    return bool(items or (first.shipping and second.shipping) or one.effect_key == other.effect_key)


def _first_requested_at(action: Action) -> datetime:
    """When the customer first asked. An action that staff redrafted keeps the original's date."""
    earlier = action.drafted_by_id and Action.first(successor=action)
    return _first_requested_at(earlier) if earlier and earlier != action else action.created_at
