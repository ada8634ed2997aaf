"""The units that were taken off an order whose rest still stands."""

from collections import Counter

from stores.orders import Line, Order, Status


def count(order: Order, line: Line) -> int:
    """Most stores count a cancelled unit as one that is refunded and was never shipped."""
    if order.status == Status.CANCELLED:
        return 0
    all_or_none = line.quantity * (order.status != Status.UNFULFILLED)
    shipped = all_or_none if line.shipped is None else line.shipped
    return min(line.quantity, max(line.cancelled, min(line.refunded, line.quantity - shipped)))


def total_without(order: Order) -> int:
    """What was paid for the rest. A refund for goods that were sent does not lower it."""
    gone = Counter[str]()
    for line in order.lines:
        gone[line.item_id] += count(order, line)
    worth = sum(order.worth(item_id, units) for item_id, units in gone.items() if units)
    return order.paid - min(worth, order.refunded)
