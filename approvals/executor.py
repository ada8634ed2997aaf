"""Carries an action forward: pays it once, then believes only the store's own record."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.utils import timezone

from accounts import scope
from approvals import ledger, limits, mandates, recheck
from approvals.kinds import KINDS
from approvals.models import Action, Leg, Party
from approvals.states import IN_FLIGHT, MOVES, WAITING, LegState, State
from jobs import queue
from jobs.leases import Lease
from stores import connections
from stores.interface import Store, StoreRefused, StoreUnavailable
from stores.orders import Refund, RefundStatus

SEND_TIME = timedelta(seconds=60)
LOOK_AGAIN = timedelta(seconds=10)

RECORDED_AS = {
    RefundStatus.PAID: LegState.PAID,
    RefundStatus.PENDING: LegState.PENDING,
    RefundStatus.FAILED: LegState.FAILED,
}


def advance(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        action = Action.objects.select_related("customer").get(pk=lease.subject)
    store = connections.store_of(lease.tenant_id)
    if action.state in WAITING:
        _expire(lease)
    elif action.state == State.APPROVED:
        action = _begin(lease, store, action)
    if action.state in IN_FLIGHT:
        _pay(lease, store, action)


@contextmanager
def _locked(lease: Lease) -> Iterator[Action]:
    with scope.tenant(lease.tenant_id):
        action = ledger.lock(lease.subject)
        lease.verify()
        yield action


def _expire(lease: Lease) -> None:
    with _locked(lease) as action:
        if action.state not in WAITING:
            return
        if action.expires_at <= timezone.now():
            ledger.move(action, State.EXPIRED, Party.SYSTEM, ["Nobody answered in time."])
        else:
            queue.schedule(ledger.ADVANCE, action.id, at=action.expires_at)


def _begin(lease: Lease, store: Store, seen: Action) -> Action:
    evidence = limits.gather(store, seen.customer.email, seen.order_number)
    with _locked(lease) as action:
        if mandates.is_paused(action.revision.mandate_id):
            queue.schedule(ledger.ADVANCE, action.id, at=timezone.now() + LOOK_AGAIN)
        elif recheck.clear(action, evidence):
            assert evidence is not None
            if all(store.can_refund(evidence.order, leg.payment_id) for leg in action.legs.all()):
                action.credential = store.credential
                ledger.move(action, State.EXECUTING, Party.SYSTEM)
            else:
                reason = "No connection can pay it, so the shop has to."
                ledger.move(action, State.AWAITING_SHOP, Party.SYSTEM, [reason])
        return action


def _pay(lease: Lease, store: Store, action: Action) -> None:
    with scope.tenant(lease.tenant_id):
        legs = list(action.legs.exclude(state__in=(LegState.PAID, LegState.FAILED)))
    for leg in legs:
        try:
            _pay_leg(lease, store, leg)
        except StoreUnavailable:
            if leg.state == LegState.SENDING:
                _mark(lease, leg, LegState.UNKNOWN)
    with _locked(lease) as action:
        _conclude(action)


def _pay_leg(lease: Lease, store: Store, leg: Leg) -> None:
    kind = KINDS[leg.action.kind]
    record = kind.read_back(store, leg)
    is_resend = leg.first_sent_at is not None
    if record is None and _may_send(store, leg) and _commit_to_send(lease, leg):
        try:
            kind.send(store, leg)
        except StoreRefused:
            # A resend can be refused precisely because the first one went through.
            _mark(lease, leg, LegState.UNKNOWN if is_resend else LegState.FAILED)
            return
        record = kind.read_back(store, leg)
    if record:
        _believe(lease, leg, record)
    elif leg.state == LegState.SENDING:
        _mark(lease, leg, LegState.UNKNOWN)


def _may_send(store: Store, leg: Leg) -> bool:
    if leg.first_sent_at is None:
        return True
    key_is_alive = timezone.now() - leg.first_sent_at < (store.key_lifetime or timedelta(0))
    return key_is_alive and leg.state != LegState.PENDING


def _commit_to_send(lease: Lease, leg: Leg) -> bool:
    with _locked(lease) as action:
        if mandates.is_paused(action.revision.mandate_id):
            return False
        if action.state == State.UNKNOWN:
            ledger.move(action, State.EXECUTING, Party.SYSTEM, ["Sent again, under the same key."])
        leg.state = LegState.SENDING
        leg.first_sent_at = leg.first_sent_at or timezone.now()
        leg.send_deadline = timezone.now() + SEND_TIME
        leg.save(update_fields=["state", "first_sent_at", "send_deadline"])
    return True


def _believe(lease: Lease, leg: Leg, record: Refund) -> None:
    leg.reference = record.reference
    matches = record.amount == leg.amount
    _mark(lease, leg, RECORDED_AS[record.status] if matches else LegState.UNKNOWN)


def _mark(lease: Lease, leg: Leg, state: LegState) -> None:
    with _locked(lease):
        leg.state = state
        leg.save(update_fields=["state", "reference"])


def _conclude(action: Action) -> None:
    states = {leg.state for leg in action.legs.all()}
    if LegState.UNKNOWN in states:
        target = State.UNKNOWN
    elif LegState.PLANNED in states:
        target = State.EXECUTING
    elif LegState.PENDING in states:
        target = State.PENDING
    else:
        target = State.FAILED if LegState.FAILED in states else State.VERIFIED
    if target != State.EXECUTING and target in MOVES[action.state]:
        ledger.move(action, target, Party.SYSTEM)
    if action.state in IN_FLIGHT:
        # The longer it has been in doubt, the less often the store is asked.
        age = timezone.now() - (action.reserved_at or action.created_at)
        wait = min(max(LOOK_AGAIN, age / 10), timedelta(hours=1))
        queue.schedule(ledger.ADVANCE, action.id, at=timezone.now() + wait)
