from approvals import cards, executor, ledger
from jobs import lanes

lanes.ACTIONS.task(ledger.ADVANCE, executor.advance)
lanes.ERRANDS.task(cards.MIRROR, cards.mirror)
