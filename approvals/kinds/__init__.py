"""The kinds of action. Each is one module, and listing it here gives it a tool and a policy."""

from typing import Any

from approvals.kinds import (
    addresses,
    cancellation,
    delivery_date,
    endpoint,
    item_change,
    payment_change,
    payout,
    refund,
    repayment,
    returns,
)
from approvals.kinds.base import Kind

DRAFTED: dict[str, Kind[Any]] = {
    kind.name: kind
    for kind in (
        refund.KIND,
        cancellation.KIND,
        returns.RETURN,
        returns.EXCHANGE,
        item_change.KIND,
        addresses.OF_ORDER,
        payment_change.KIND,
        addresses.OF_ACCOUNT,
        delivery_date.KIND,
    )
}
KINDS: dict[str, Kind[Any]] = DRAFTED | {
    payout.KIND.name: payout.KIND,
    repayment.KIND.name: repayment.KIND,
    endpoint.KIND.name: endpoint.KIND,
}
