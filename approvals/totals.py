"""Sums over the legs that count against a limit: those that are done, or may yet be."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from accounts import scope
from accounts.database import rows
from accounts.models import Member
from approvals.models import Action, Leg
from approvals.states import OPEN, UNDONE

CUSTOMER_WINDOW = timedelta(days=30)
DAY = timedelta(days=1)

LEGS = "FROM approvals_leg leg JOIN approvals_action action ON action.id = leg.action_id"
IS_COMMITTED = f"""(
    leg.state IN ('paid', 'sent', 'pending')
    OR (leg.state <> 'failed' AND action.state IN {tuple(map(str, OPEN))})
)"""
# Limits are first come, first served: a later request never costs an earlier one its place.
AHEAD = f"""
    WITH near AS (
        SELECT leg.weight, action.kind, action.effect_key, action.changed_at,
            action.order_key = %(order_key)s AS on_order,
            action.customer_id = %(customer_id)s
                AND (action.changed_at > %(window)s OR leg.state <> 'paid') AS is_theirs,
            {IS_COMMITTED} AND action.id <> %(id)s AND action.currency = %(currency)s
                AND (action.reserved_at < %(place)s OR leg.state = 'paid') AS counts,
            leg.closed_in_doubt
                AND (leg.state = 'failed' OR action.state IN {tuple(map(str, UNDONE))}) AS in_doubt
        {LEGS}
        WHERE action.tenant_id = %(tenant_id)s AND action.trial_id IS NOT DISTINCT FROM %(trial_id)s
          AND (action.order_key = %(order_key)s OR action.customer_id = %(customer_id)s
               OR action.changed_at > %(day)s)
    )
    SELECT sum(weight) FILTER (WHERE counts AND on_order),
        sum(weight) FILTER (WHERE counts AND on_order AND kind = %(kind)s),
        sum(weight) FILTER (WHERE counts AND is_theirs),
        sum(weight) FILTER (WHERE counts AND changed_at > %(day)s),
        count(*) FILTER (WHERE counts AND is_theirs AND effect_key = %(effect_key)s),
        count(*) FILTER (WHERE on_order AND in_doubt)
    FROM near
"""
APPROVED_BY = f"""
    SELECT sum(leg.weight) {LEGS}
    WHERE action.tenant_id = %(tenant_id)s AND action.order_key = %(order_key)s
      AND action.store = %(store)s AND action.id <> %(id)s AND {IS_COMMITTED}
      AND %(member)s IN (action.approver_id, action.second_approver_id)
"""
OF_ACTIONS = f"""
    id IN (SELECT leg.id {LEGS} WHERE action.id = ANY(%s) AND ({IS_COMMITTED} OR leg.id = ANY(%s)))
    ORDER BY position
"""


@dataclass(frozen=True)
class Ahead:
    order: int
    kind: int  # On its order.
    customer: int
    day: int
    repeats: int
    doubts: int  # Legs on its order that were given up, and may have landed.


def ahead_of(action: Action, now: datetime) -> Ahead:
    times = {"place": action.reserved_at or now, "window": now - CUSTOMER_WINDOW, "day": now - DAY}
    return Ahead(*(int(total or 0) for total in _sums(AHEAD, action, **times)))


def approved_by(member: Member, action: Action) -> int:
    """On its order, besides itself."""
    return int(_sums(APPROVED_BY, action, member=member.id)[0] or 0)


def committed(actions: list[Action], recorded: Collection[str | None]) -> list[Leg]:
    """A leg whose key is `recorded` counts whatever it says itself."""
    by_id = {action.id: action for action in actions}
    legs = Leg.where(OF_ACTIONS, list(by_id), Leg.ids_in(recorded))
    for leg in legs:
        leg.action = by_id[leg.action_id]
    return legs


def _sums(sql: str, action: Action, **more: object) -> tuple[int | None, ...]:
    return rows.fetch_one(sql, **vars(action) | {"tenant_id": scope.current()} | more)
