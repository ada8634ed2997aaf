"""Open returns. Staff either receive the units, which triggers a payout, or close them unpaid."""

from collections.abc import Collection
from dataclasses import replace
from uuid import UUID, uuid4

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from accounts import audit, members, scope
from accounts.errors import Conflict, Invalid, NotFound
from accounts.models import Member, Role
from approvals import cards, ledger, locks
from approvals.drafting import drafts, evidence
from approvals.drafting.evidence import Evidence
from approvals.execution.handlers.change import ChangeHandler
from approvals.kinds import kinds_with, payout
from approvals.kinds.base import Trait
from approvals.models import AWAITED_UNITS, Action, ReturnUnit
from approvals.states import State
from jobs import queue
from stores import connections
from stores.changes import CloseReturn, OpenReturn
from stores.interface import Store, StoreUnavailable
from stores.orders import Order, ReturnStatus

CLOSE_IN_STORE = "approvals.close_return_in_store"

Outcome = ReturnUnit.Outcome


def all_returns() -> QuerySet[Action]:
    opened = Action.live().filter(state=State.VERIFIED, kind__in=kinds_with(Trait.SENDS_BACK))
    return opened.select_related("customer").prefetch_related("legs", "units__payout")


def open_returns() -> QuerySet[Action]:
    """The soonest deadline first."""
    return all_returns().filter(pk__in=ReturnUnit.awaited_actions()).order_by("expires_at")


def overdue() -> QuerySet[Action]:
    return open_returns().filter(expires_at__lt=timezone.now())


def find(action_id: UUID) -> Action:
    if (action := all_returns().filter(pk=action_id).first()) is None:
        raise NotFound("There is no such return.")
    return action


@scope.outside_transaction
def receive(action_id: UUID, positions: Collection[int], *, by: Member) -> Action | None:
    """Mark the units as received, and return the payout if one is due."""
    members.require_role(by, Role.STAFF)
    with scope.tenant(by.tenant_id):
        snapshot, store = find(action_id), connections.current_store()
    if snapshot.terms.store_pays:
        if _fetch_order(store, snapshot, by):
            raise Conflict("Receive it in the store's own admin, which also pays it.")
        _close_manually(action_id, store, positions, Outcome.RECEIVED, by)
        return None
    found = evidence.gather(store, snapshot.customer.email, snapshot.order_number, fresh=True)
    if found is None or store.identity != snapshot.store:
        raise Conflict("The store no longer has this order, so nothing can be paid from here.")
    with scope.tenant(by.tenant_id):
        action = ledger.lock(action_id)
        units = _close(action, store, _awaited_units(action, positions), Outcome.RECEIVED)
        audit.record(
            "return.received",
            by,
            action=str(action.id),
            order=action.order_number,
            units=sorted(positions),
        )
        is_due = any(unit.amount or unit.new_label for unit in units)
        payout_action = _create_payout(action, units, found, by) if is_due else None
        ledger.publish(action, notify_customer=payout_action is None)
        return payout_action


@scope.outside_transaction
def cancel(action_id: UUID, positions: Collection[int], *, by: Member) -> Action:
    """Close units that will not be sent back, and release their holds."""
    members.require_role(by, Role.STAFF)
    with scope.tenant(by.tenant_id):
        snapshot, store = find(action_id), connections.current_store()
        key = snapshot.legs.get().key
    order = _fetch_order(store, snapshot, by) if snapshot.terms.store_pays else None
    if order and any(r.key == key and r.status != ReturnStatus.CANCELLED for r in order.returns):
        raise Conflict("The store could still pay it. Decline or cancel it there instead.")
    return _close_manually(action_id, store, positions, Outcome.CANCELLED, by)


def _fetch_order(store: Store, action: Action, by: Member) -> Order | None:
    """The order, or None if it cannot be read and staff must be trusted instead.

    Shopify hides old orders, and a shop can close.
    """
    if store.identity != action.store:
        return None
    try:
        return store.order(action.order_number, action.customer.email)
    except StoreUnavailable:
        if by.is_at_least(Role.ADMIN) and action.expires_at < timezone.now():
            return None
        raise


def _close_manually(
    action_id: UUID,
    store: Store,
    positions: Collection[int],
    outcome: ReturnUnit.Outcome,
    by: Member,
) -> Action:
    with scope.tenant(by.tenant_id):
        action = ledger.lock(action_id)
        _close(action, store, _awaited_units(action, positions), outcome)
        audit.record(
            f"return.{outcome}",
            by,
            action=str(action.id),
            order=action.order_number,
            units=sorted(positions),
        )
        ledger.publish(action, notify_customer=True)
        return action


def is_watched(action: Action) -> bool:
    is_open = action.state == State.VERIFIED and action.terms.store_pays
    return is_open and action.units.filter(AWAITED_UNITS).exists()


def sync_from_store(action: Action, store: Store, order: Order) -> None:
    """Copy the store's status for a return that the store pays itself."""
    locks.assert_locked(action)
    key = action.legs.get().key
    status = next((entry.status for entry in order.returns if entry.key == key), ReturnStatus.OPEN)
    if status != ReturnStatus.OPEN and (units := list(action.units.filter(AWAITED_UNITS))):
        outcome = Outcome.RECEIVED if status == ReturnStatus.DONE else Outcome.CANCELLED
        _close(action, store, units, outcome)
        ledger.publish(action, notify_customer=True)


def _awaited_units(action: Action, positions: Collection[int]) -> list[ReturnUnit]:
    if not positions:
        raise Invalid("Choose at least one item.")
    units = [unit for unit in action.units.filter(AWAITED_UNITS) if unit.position in positions]
    if len(units) < len(set(positions)):
        raise Conflict("Nothing was changed: one of those items is no longer awaited.")
    return units


def _close(
    action: Action, store: Store, units: list[ReturnUnit], outcome: ReturnUnit.Outcome
) -> list[ReturnUnit]:
    action.units.filter(pk__in=[unit.pk for unit in units]).update(outcome=outcome, payout=None)
    leg, amounts = action.legs.get(), {unit.position: unit.amount for unit in units}
    if store.identity == action.store:
        change = CloseReturn(return_key=leg.key, amounts=amounts)
        closing = ChangeHandler(store, leg, change).instruction()
        store.record_manual_change(replace(closing, key=uuid4().hex), outcome)
        is_left_open = store.pays_returns and leg.route and not action.terms.store_pays
        if is_left_open and not action.units.filter(outcome="").exists():
            queue.schedule(CLOSE_IN_STORE, action.id)
    if outcome == Outcome.CANCELLED:
        freed = sum(max(0, amount) for amount in amounts.values())
        action.legs.filter(Q(weight__gt=0)).update(weight=Greatest(F("weight") - freed, 0))
    return units


def _create_payout(action: Action, units: list[ReturnUnit], found: Evidence, by: Member) -> Action:
    change = action.terms.change
    assert isinstance(change, OpenReturn)
    request = payout.Payout(
        order_number=action.order_number,
        unit_ids=[str(unit.id) for unit in units],
        units=[
            payout.ReceivedUnit(
                label=unit.label, new_label=unit.new_label, amount=unit.amount, item_id=unit.item_id
            )
            for unit in units
        ],
        swaps=[change.swaps[unit.position] for unit in units if change.swaps],
        method_id=change.method_id,
        bonus=action.terms.bonus * sum(unit.amount for unit in units) // (change.amount or 1),
    )
    origin = drafts.Origin.after(action, f"payout.{uuid4()}")
    payout_action = drafts.create_action(
        action.conversation, origin, payout.KIND.name, request, found, State.APPROVED
    )
    # A refund made elsewhere, or a dispute, since the return was allowed sends it back to staff.
    payout_action.refunded_outside, payout_action.disputed = (
        action.refunded_outside,
        action.disputed,
    )
    payout_action.approver, payout_action.reserved_at = by, timezone.now()
    payout_action.save()
    action.units.filter(pk__in=request.unit_ids).update(payout=payout_action)
    ledger.record_transition(payout_action, "", by)
    cards.show(action.conversation, payout_action.id)
    return payout_action
