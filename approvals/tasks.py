from approvals import cards, ledger, privacy, return_labels, returns
from approvals.execution import executor, parked, store_returns
from approvals.review import photo_requests, reminders
from jobs import lanes, parking

lanes.ACTIONS.task(ledger.ADVANCE, executor.advance, outward=True)
lanes.ACTIONS.task(returns.CLOSE_IN_STORE, store_returns.close, outward=True)
lanes.SHORT_TASKS.task(cards.MIRROR, cards.mirror)
lanes.SHORT_TASKS.task(ledger.REMIND, reminders.remind)
lanes.SHORT_TASKS.task(ledger.ERASE_AGAIN, privacy.erase_again)
lanes.SHORT_TASKS.task(photo_requests.RECEIVE, photo_requests.receive)
lanes.SHORT_TASKS.task(return_labels.DELETE_UNUSED, return_labels.delete_unused)

parking.on_parked(ledger.ADVANCE, parked.hand_off)
