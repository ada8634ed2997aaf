"""The job that takes an action from its current state to the next."""

from django.utils import timezone

from accounts import scope
from approvals import ledger
from approvals.drafting import evidence
from approvals.drafting.evidence import Evidence
from approvals.execution import pauses, payments, promises, recheck, reconciliation
from approvals.execution.handlers import handler_for, store_for
from approvals.kinds import KINDS
from approvals.models import Action, Leg, Party
from approvals.states import IN_FLIGHT, WAITING, State
from approvals.wording import Reason
from chat.languages.texts import Text
from jobs import queue
from jobs.leases import Lease
from stores import connections
from stores.changes import CreateDiscount, discount_code
from stores.interface import Store, StoreUnavailable
from stores.money import Money
from stores.orders import Order

SETTLED = (State.VERIFIED, State.FAILED)


def advance(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        action = Action.find(pk=lease.subject)
        email = action.customer.email  # Read here, because the rest is outside any transaction.
        is_settled = action.state in SETTLED
        store = store_for(action) if is_settled else connections.current_store(action.trial_id)
        if action.state == State.APPROVED and pauses.is_paused(action):
            pauses.defer(action)
            return
    if action.state in WAITING:
        _expire(lease)
        return
    if store is None:
        return
    if action.state == State.SCHEDULED:
        action = promises.wake(lease)
    if just_rechecked := action.state == State.APPROVED:
        action = _begin(lease, store, action, email)
    if action.state in IN_FLIGHT:
        payments.pay(lease, store, action, just_rechecked=just_rechecked)
    elif action.state in SETTLED and action.store == store.identity:
        reconciliation.poll_settled(lease, store, action)


def schedule_recheck(route: str) -> None:
    """Queue a check of a payment's actions, when the provider reports that it has changed."""
    actions = Leg.objects.filter(route=route).values_list("action", flat=True)
    for action_id in actions.order_by("action").distinct():
        queue.schedule(ledger.ADVANCE, action_id)


def _expire(lease: Lease) -> None:
    with ledger.lock_for_job(lease) as action:
        if action.state not in WAITING:
            return
        if action.expires_at <= timezone.now():
            ledger.abandon(action, State.EXPIRED, [Reason.UNANSWERED()])
        else:
            queue.schedule(ledger.ADVANCE, action.id, at=action.expires_at)


def _begin(lease: Lease, store: Store, snapshot: Action, email: str) -> Action:
    """The customer can withdraw it while the store is read, so its state is checked again."""
    try:
        found = evidence.gather(
            store,
            email,
            snapshot.order_number,
            fresh=True,
            reads=KINDS[snapshot.kind].reads,
        )
    except StoreUnavailable as error:
        with ledger.lock_for_job(lease) as action:
            if action.state == State.WITHDRAWN:
                return action
            if action.lapses_at <= timezone.now():
                ledger.abandon(action, State.WITHDRAWN, [Reason.APPROVAL_EXPIRED(), str(error)])
            else:
                reconciliation.schedule_retry(action, str(error))
            return action
    with ledger.lock_for_job(lease) as action:
        if action.state == State.WITHDRAWN:
            return action
        if pauses.lock_and_check(action):
            pauses.defer(action)
        elif _store_has_changed(store, action):
            queue.schedule(ledger.ADVANCE, action.id)
        elif _may_go_ahead(action, found):
            assert found is not None
            _assign_routes(action, store, found.order)
        return action


def _may_go_ahead(action: Action, found: Evidence | None) -> bool:
    """If not, the action has been ended, sent back to staff or scheduled."""
    if (
        found
        and found.store.identity == action.store
        and not promises.is_still_needed(action, found)
    ):
        return False
    if not recheck.revalidate(action, found):
        return False
    assert found is not None
    return not promises.schedule_if_early(action, found.order)


def _store_has_changed(store: Store, action: Action) -> bool:
    current = connections.current_store(action.trial_id)
    return (current.identity, current.credential) != (store.identity, store.credential)


def _assign_routes(action: Action, store: Store, order: Order) -> None:
    """Commit the exact request, so that every send of it is the same."""
    legs = action.get_legs()
    for leg in legs:
        handler = handler_for(store, leg)
        if (route := handler.route(order)) is None:
            ledger.move(action, State.AWAITING_SHOP, Party.SYSTEM, _shops_task(action, leg))
            return
        leg.route, leg.order_total = route, handler.total_to_check(order)
    for leg in legs:
        leg.save(update_fields=["route", "order_total"])
    real = (handler_for(store, leg).credential for leg in legs if leg.route)
    action.credential = next(real, "Play money")
    ledger.move(action, State.EXECUTING, Party.SYSTEM)


def _shops_task(action: Action, leg: Leg) -> list[Text]:
    if isinstance(action.terms.change, CreateDiscount):
        return [Reason.SHOP_MUST_MAKE_CODE(code=discount_code(leg.key), amount=action.money)]
    if leg.is_change:
        return [Reason.SHOP_MUST_CHANGE()]
    bonus = Reason.SHOP_MUST_ADD_BONUS(amount=Money(action.terms.bonus, action.currency))
    must_pay = Reason.SHOP_MUST_PAY(amount=leg.money, method=leg.label)
    return [must_pay, bonus] if action.terms.bonus else [must_pay]
