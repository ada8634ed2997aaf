"""Sends an action's legs so that each takes effect at most once, and reads the outcome back."""

from datetime import timedelta

from django.conf import settings
from django.db.models import prefetch_related_objects
from django.utils import timezone

from accounts import scope
from approvals import ledger
from approvals.drafting import evidence
from approvals.execution import pauses, recheck, reconciliation
from approvals.execution.handlers import handler_for
from approvals.execution.handlers.base import Handler
from approvals.kinds import KINDS
from approvals.models import Action, Leg, Party
from approvals.states import IN_FLIGHT, SETTLED_LEGS, LegState, State
from approvals.wording import Reason
from chat.languages.texts import join
from jobs.leases import Lease
from stores.interface import Store, StoreBusy, StoreDeferred, StoreRefused, StoreUnavailable

# A provider replays a stored error for the same key, so after a few sends we only poll.
MAX_SENDS = 5


def pay(lease: Lease, store: Store, action: Action, *, just_rechecked: bool) -> None:
    with scope.tenant(lease.tenant_id):
        legs = action.get_legs()
        prefetch_related_objects([action], "customer")
    first, unsettled = legs[0], [leg for leg in legs if leg.state not in SETTLED_LEGS]
    for leg in unsettled:
        if leg is not first and first.is_change and first.state != LegState.PAID:
            leg.state = LegState.FAILED if first.state == LegState.FAILED else leg.state
            continue
        try:
            # A store may move money along with a change, so the order is read again after one.
            is_fresh = just_rechecked and (leg is first or not first.is_change)
            _pay_leg(lease, store, leg, legs, is_fresh)
        except StoreUnavailable as error:
            leg.detail = str(error)
        if leg.state == LegState.SENDING:
            leg.state = LegState.UNKNOWN
    with ledger.lock_for_job(lease) as locked:
        # Staff may have settled it meanwhile. A later poll then applies the store's record.
        if locked.state in IN_FLIGHT:
            for leg in unsettled:
                leg.save()
            reconciliation.update_state(locked)
        reconciliation.schedule_next_poll(locked, store)


def _pay_leg(lease: Lease, store: Store, leg: Leg, legs: list[Leg], just_rechecked: bool) -> None:
    handler = handler_for(store, leg)
    record = handler.look_up()
    if (
        record is None
        and _may_send(handler, leg)
        and (just_rechecked or _passes_recheck(lease, store, leg, legs))
        and _mark_sending(lease, leg)
    ):
        _send(handler, leg)
        if leg.state == LegState.SENDING:
            record = handler.look_up()
    if record:
        reconciliation.apply_outcome(leg, record)


def _passes_recheck(lease: Lease, store: Store, leg: Leg, legs: list[Leg]) -> bool:
    """Recheck before a delayed send: the shop may have made it good, or revoked the approval."""
    email, number = leg.action.customer.email, leg.action.order_number
    needs_quote = _is_all_undone(leg, legs)
    reads = KINDS[leg.action.kind].reads if needs_quote else evidence.Reads.NOTHING
    found = evidence.gather(store, email, number, fresh=True, reads=reads)
    with ledger.lock_for_job(lease) as action:
        objection = recheck.objection(action, found)
        if objection is None and found and needs_quote:
            objection = recheck.quote_objection(action, found)
        if objection is None:
            return True
    leg.detail = str(
        join("It was not sent again." if leg.sends else "It was not sent.", *objection[1:])
    )
    leg.state = LegState.UNKNOWN if leg.sends else LegState.FAILED
    return False


def _is_all_undone(leg: Leg, legs: list[Leg]) -> bool:
    """Whether the order should show nothing of the action. The store has just lacked `leg`.

    A change that was sent may be half made, and is resent only where that is harmless.
    """
    others = legs if leg.is_change else [one for one in legs if one is not leg]
    return all(
        one.state == LegState.FAILED or (one.state == LegState.PLANNED and not one.sends)
        for one in others
    )


def _may_send(handler: Handler, leg: Leg) -> bool:
    if leg.first_sent_at is None:
        return True
    is_safe = handler.is_safe_to_resend(leg.first_sent_at)
    return is_safe and leg.sends < MAX_SENDS and leg.state != LegState.PENDING


def _mark_sending(lease: Lease, leg: Leg) -> bool:
    with ledger.lock_for_job(lease) as action:
        if action.state not in (State.EXECUTING, State.UNKNOWN):
            return False
        if pauses.lock_and_check(action):
            pauses.defer(action)
            return False
        if action.state == State.UNKNOWN:
            reasons = [Reason.SENT_AGAIN()] if leg.sends else []
            ledger.move(action, State.EXECUTING, Party.SYSTEM, reasons)
        leg.state, leg.sends, leg.detail = LegState.SENDING, leg.sends + 1, ""
        leg.first_sent_at = leg.first_sent_at or timezone.now()
        # One timeout to begin the call in, one to connect, and one for the answer.
        leg.send_deadline = timezone.now() + 3 * _timeout()
        leg.save()
    return True


def _send(handler: Handler, leg: Leg) -> None:
    is_first = leg.sends == 1
    # A worker that stalled after committing must not send once staff may settle the leg by hand.
    assert leg.send_deadline is not None
    try:
        if timezone.now() > leg.send_deadline - 2 * _timeout():
            raise StoreBusy("The worker stalled before sending.")
        handler.send(send_by=leg.send_deadline - _timeout())
    except StoreRefused as refusal:
        # A resend can be refused precisely because the first one went through.
        leg.state, leg.detail = LegState.FAILED if is_first else LegState.UNKNOWN, str(refusal)
    except StoreDeferred:
        leg.state, leg.detail = LegState.PENDING, "It waits for an approval at the provider."
    except StoreBusy:
        leg.sends -= 1
        if is_first:
            leg.state, leg.first_sent_at, leg.send_deadline = LegState.PLANNED, None, None
        raise


def _timeout() -> timedelta:
    return timedelta(seconds=settings.MAKEGOOD_STORE_TIMEOUT)
