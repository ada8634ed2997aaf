"""A store that pays returns leaves ours open if Makegood paid it instead, so it is ended there."""

from accounts import scope
from approvals import ledger
from approvals.execution.handlers.change import ChangeHandler
from approvals.models import Action, ReturnUnit
from approvals.wording import Reason
from jobs.leases import Lease
from stores import connections
from stores.changes import CloseReturn
from stores.interface import StoreRefused


def close(lease: Lease) -> None:
    """It moves no money, and the store is read first, so after an outage it is simply retried."""
    with scope.tenant(lease.tenant_id):
        action, store = Action.find(pk=lease.subject), connections.current_store()
        leg, received = action.legs.get(), action.units.filter(outcome=ReturnUnit.Outcome.RECEIVED)
        amounts = {unit.position: unit.amount for unit in received}
        change = CloseReturn(return_key=leg.key, amounts=amounts, has_arrived=bool(amounts))
        instruction = ChangeHandler(store, leg, change).instruction()
    if store.identity != action.store:
        return
    try:
        store.change(instruction)
    except StoreRefused as refusal:
        with ledger.lock_for_job(lease) as locked:
            ledger.flag(locked, [Reason.RETURN_LEFT_OPEN(), str(refusal)])
