"""What is spoken for on an order, beyond what the store's own record shows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from accounts import scope
from accounts.database import rows
from approvals.models import Action, Leg
from approvals.quotes import Effect
from approvals.states import OPEN, LegState
from stores.orders import Order, RefundStatus

ANY_ON_ORDER = "SELECT FROM approvals_action WHERE tenant_id = %s AND order_key = %s LIMIT 1"


@dataclass
class Holds:
    order: Order
    amounts: Counter[str] = field(default_factory=Counter)  # By payment.
    units: Counter[str] = field(default_factory=Counter)  # By item; paid ones too.
    shipping: bool = False

    def left_of(self, payment_id: str) -> int:
        refundable = sum(p.refundable for p in self.order.payments if p.id == payment_id)
        return max(0, refundable - self.amounts[payment_id])

    @property
    def left(self) -> int:
        free = sum(self.left_of(payment.id) for payment in self.order.payments)
        return max(0, free - self.order.owed_for_returns)

    def units_left(self, item_id: str) -> int:
        return max(0, self.order.units_of(item_id) - self.units[item_id])

    def has_room_for(self, action: Action) -> bool:
        """Whether its items and its shipping are still unclaimed."""
        effect = Effect.model_validate(action.effect)
        units = all(item.quantity <= self.units_left(item.item_id) for item in effect.items)
        return units and not (effect.shipping and self.shipping)


def committed(recorded: Collection[str | None] = ()) -> QuerySet[Leg]:
    """Legs whose money has gone, or may yet go. A `recorded` key counts whatever its leg says."""
    may_go = Q(action__state__in=OPEN) & ~Q(state=LegState.FAILED)
    gone = Q(state__in=(LegState.PAID, LegState.PENDING)) | Q(pk__in=Leg.ids_in(recorded))
    return Leg.objects.filter(may_go | gone)


def on(order: Order, besides: Action | None = None) -> Holds:
    """Needs the order's lock, if money is to be promised on the answer."""
    holds = Holds(order, units=Counter(order.returning))
    if not rows.fetch(ANY_ON_ORDER, scope.current(), order.key):
        return holds
    # `order` was read before the lock, so a leg paid since then is missing from it and still holds.
    recorded = {refund.key for refund in order.refunds if refund.status != RefundStatus.FAILED}
    legs = committed(recorded).filter(action__order_key=order.key).select_related("action")
    actions = set()
    for leg in (leg for leg in legs if leg.action != besides):
        actions.add(leg.action)
        if leg.key not in recorded:
            holds.amounts[leg.payment_id] += leg.amount
    for action in actions:
        effect = Effect.model_validate(action.effect)
        holds.units.update({item.item_id: item.quantity for item in effect.items})
        holds.shipping |= bool(effect.shipping)
    return holds
