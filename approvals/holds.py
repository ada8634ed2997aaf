"""The money and units that are reserved on an order, beyond what the store's record shows."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from uuid import UUID

from approvals.drafting.quotes import Item
from approvals.models import REPAYMENT, Action, Leg, ReturnUnit
from approvals.policy import totals
from approvals.states import OPEN, LegState, State
from stores.changes import SendReplacement
from stores.money import Money
from stores.orders import Order, Refund, RefundStatus, ReturnStatus, match_key


@dataclass
class Holds:
    order: Order
    amounts: Counter[str] = field(default_factory=Counter)  # By payment.
    owed: int = 0  # For goods that are on their way back.
    shipping: int = 0  # Refunded, or part of an open request.
    open_actions: list[Action] = field(default_factory=list)
    # By item. The store's own count of refunded units may include those that are settled.
    claimed: Counter[str] = field(default_factory=Counter)
    settled: Counter[str] = field(default_factory=Counter)
    spent: int = 0  # By the order's own actions: paid, or part of an open request.
    cap: int | None = None  # For a replacement, what is left of its units' worth.

    def remaining_on(self, payment_id: str) -> int:
        refundable = sum(p.refundable for p in self.order.payments if p.id == payment_id)
        return max(0, refundable - self.amounts[payment_id])

    @property
    def left(self) -> int:
        left = sum(self.remaining_on(payment.id) for payment in self.order.payments) - self.owed
        return max(0, left if self.cap is None else min(left, self.cap))

    @property
    def shipping_left(self) -> int:
        return max(0, self.order.shipping - self.shipping)

    def current_item_id(self, item: Item) -> str:
        """An import can give an item another id: a spreadsheet drops an SKU's zeros, say."""
        lines = self.order.lines
        named = (line for line in lines if (line.name, line.detail) == (item.name, item.detail))
        is_on_order = any(line.item_id == item.item_id for line in lines)
        return item.item_id if is_on_order else next((line.item_id for line in named), item.item_id)

    def units_taken(self, item_id: str) -> int:
        lines = (line for line in self.order.lines if line.item_id == item_id)
        in_store = sum(max(line.refunded, line.cancelled) for line in lines)
        return max(in_store, self.settled[item_id]) + self.claimed[item_id]

    def units_left(self, item_id: str) -> int:
        return max(0, self.order.units_of(item_id) - self.units_taken(item_id))

    def worth_of_next(self, item_id: str, units: int = 1) -> int:
        """The refund value of the item's next `units` unclaimed units."""
        taken = self.units_taken(item_id)
        return self.order.worth(item_id, taken + units) - self.order.worth(item_id, taken)

    def rounded(self, amount: int, units: int, shipping: int = 0) -> int:
        """What to pay for units and shipping worth `amount`, so that the order ends at zero."""
        order, rest = self.order, self.left - amount
        unclaimed = sum(map(self.units_left, {line.item_id for line in order.lines}))
        is_last = units == unclaimed and shipping == self.shipping_left
        if not (amount and self.left):
            return amount
        if (is_last or rest < 0) and abs(rest) <= order.rounding_margin:
            return self.left
        # A store that hides the cents checks each refund against a rounded balance. If that were
        # rounded down, the last refund would be refused, so those cents are paid now.
        cents = max(0, rest) % order.rounds_to
        return amount + cents if 2 * cents <= order.rounds_to else amount

    def can_claim(self, action: Action) -> bool:
        """Whether the action's items and shipping are still unclaimed."""
        effect = action.terms
        items = () if effect.claims_items == "no" else effect.items
        return all(map(self._can_claim_item, items)) and effect.shipping <= self.shipping_left

    def _can_claim_item(self, item: Item) -> bool:
        # A refund that names a line and no units leaves the units there, but worth less.
        worth = self.worth_of_next(item.item_id, item.quantity) + item.quantity
        is_covered = item.amount <= worth + self.order.rounding_margin
        return is_covered and item.quantity <= self.units_left(item.item_id)

    def can_pay(self, action: Action) -> bool:
        legs = [leg for leg in action.get_legs() if not leg.is_change]
        fits = all(leg.amount <= self.remaining_on(leg.payment_id) for leg in legs)
        return fits and sum(leg.amount for leg in legs) <= self.left


def holds_for(
    order: Order, store: str, *excluding: Action, except_drafts_of: UUID | None = None
) -> Holds:
    """`store` is the store's identity. The actions in `excluding` hold nothing, and nor do the
    agent's unconfirmed drafts in the conversation `except_drafts_of`.

    Without the order's lock, use the result only for display.
    """
    holds = Holds(order, shipping=order.shipping_refunded)
    for entry in order.returns:
        if entry.key is None and entry.status != ReturnStatus.CANCELLED:
            holds.claimed.update(entry.item_ids)
            holds.owed += entry.owed
    actions = list(Action.on_orders(store, order.key))
    _add_outside_replacements(holds, actions)
    others = [
        one for one in actions if one not in excluding and not _is_draft_of(one, except_drafts_of)
    ]
    if others:
        _add_actions(holds, others)
        _add_returns(holds, others)
    if order.original:
        first = holds_for(
            order.original.order, store, *excluding, except_drafts_of=except_drafts_of
        )
        holds.cap = order.original.worth - holds.spent - holds.owed
        holds.amounts, holds.owed = first.amounts, first.owed
    return holds


def _is_draft_of(action: Action, conversation_id: UUID | None) -> bool:
    is_unconfirmed = action.state == State.AWAITING_CUSTOMER and not action.is_offer
    return is_unconfirmed and action.conversation_id == conversation_id


def pop_manual_refund(leg: Leg, outside: list[Refund], until: datetime | None = None) -> bool:
    """Remove the refund that matches a leg paid by hand from `outside`, if there is one.

    The store lists such a payment as the shop's own refund, so it would be counted twice.
    """
    began = leg.action.created_at.replace(microsecond=0)
    same = [
        r for r in outside if r.amount == leg.amount and began <= r.made_by <= (until or r.made_by)
    ]
    if same:
        outside.remove(same[0])
    return bool(same)


def _add_outside_replacements(holds: Holds, actions: list[Action]) -> None:
    """Those that the ledger does not count: the shop's own, and ours from after a backup."""
    if listed := holds.order.replacements:
        ours = [one for one in actions if isinstance(one.terms.change, SendReplacement)]
        counted = {leg.key for leg in totals.committed_legs(ours, ())}
        for entry in (entry for entry in listed if entry.key not in counted):
            holds.claimed.update(entry.item_ids)


def _add_actions(holds: Holds, actions: list[Action]) -> None:
    # The order was read before the lock, so a leg paid since then is missing from it.
    recorded = {r.key for r in holds.order.refunds if r.status != RefundStatus.FAILED}
    outside = holds.order.outside_refunds
    is_settled = {action: True for action in actions if action.handled}
    booked_shipping = 0
    for leg in totals.committed_legs(actions, recorded):
        if leg.position == 0 and leg.key in recorded and not leg.action.terms.reduced_by:
            booked_shipping += leg.action.terms.shipping
        is_in_store = leg.state == LegState.PAID if leg.is_change else leg.key in recorded
        is_in_store = is_in_store or (leg.paid_by_hand and pop_manual_refund(leg, outside))
        if not is_in_store:
            holds.amounts[leg.payment_id] += leg.amount
        holds.spent += leg.amount if leg.action.order_key == holds.order.key else 0
        # A refund and its repayments are for the same units, and hold them once between them.
        claimant = leg.action.attempts()[0] if leg.action.kind == REPAYMENT else leg.action
        lists_items = claimant == leg.action or bool(leg.action.terms.items)
        is_settled[claimant] = is_settled.get(claimant, False) or (is_in_store and lists_items)
    # A store that counts refunded shipping has counted ours, which is added below.
    holds.shipping -= min(holds.shipping, booked_shipping)

    for action, settled in is_settled.items():
        effect, is_open = action.terms, action.state in OPEN
        holds.owed += action.value - effect.bonus if is_open and effect.is_return else 0
        if action.order_key != holds.order.key:  # On a replacement, it holds only money here.
            continue
        units = {holds.current_item_id(item): item.quantity for item in effect.items}
        if effect.claims_items == "for good":
            # The store is told of a reduced refund as an amount, so its count lacks these units.
            # Nor does it count replaced units.
            is_counted = not (effect.reduced_by or isinstance(effect.change, SendReplacement))
            # A replacement's refund is booked on the first order, so its own count lacks that too.
            is_counted = is_counted and not (action.original_key and effect.change is None)
            (holds.settled if settled and is_counted else holds.claimed).update(units)
        elif effect.claims_items == "while open" and is_open:
            holds.claimed.update(units)
        holds.shipping += effect.shipping
        if is_open:
            holds.open_actions.append(action)


def _add_returns(holds: Holds, actions: list[Action]) -> None:
    opened = [one for one in actions if one.state == State.VERIFIED and one.terms.is_return]
    if not opened:
        return
    units = ReturnUnit.objects.filter(action__in=opened)
    for unit in units.select_related("action", "payout"):
        if unit.action.order_key != holds.order.key:
            holds.owed += max(0, unit.amount) if unit.is_awaited else 0
            continue
        item_id = holds.current_item_id(
            next(i for i in unit.action.terms.items if i.item_id == unit.item_id)
        )
        if unit.is_awaited or _store_may_still_pay(unit, holds.order):
            holds.claimed[item_id] += 1
            holds.owed += max(0, unit.amount)
        elif unit.outcome == ReturnUnit.Outcome.RECEIVED and not unit.new_label:
            (holds.settled if _store_may_count(unit, holds.order) else holds.claimed)[item_id] += 1
        elif unit.payout and not _store_shows_exchange(unit.payout, holds.order):
            holds.claimed[item_id] += 1


def _store_may_count(unit: ReturnUnit, order: Order) -> bool:
    """A replacement's return is paid on the first order, so its own count lacks the unit, unless
    the shop has closed the return there too."""
    if not unit.action.original_key:
        return True
    key = unit.action.legs.get().key
    return any(one.key == key and unit.item_id not in one.item_ids for one in order.returns)


def _store_shows_exchange(payout: Action, order: Order) -> bool:
    """Once an exchange is made, the order holds the new unit, or lists the order that sends it.

    If that order is cancelled the unit is free again, unless it was made good there, or a refund
    for cancelling it is owed.
    """
    if (leg := payout.legs.filter(position=0, state=LegState.PAID).first()) is None:
        return False
    if any(entry.key == leg.key for entry in order.replacements):
        return True
    on_new_order = Action.objects.filter(
        store=payout.store, order_key=match_key(leg.reference), original_key=payout.paid_order_key
    ).exclude(order_key=order.key)
    legs = totals.committed_legs(list(on_new_order), ())
    return not any(
        one.amount
        or one.action.terms.items
        or (one.action.kind == "cancellation" and one.action.amount)
        for one in legs
    )


def _store_may_still_pay(unit: ReturnUnit, order: Order) -> bool:
    """Whether the return was closed here, while the store was unreachable, but is open there."""
    if not (unit.outcome == ReturnUnit.Outcome.CANCELLED and unit.action.terms.store_pays):
        return False
    key = unit.action.legs.get().key
    return any(one.key == key and one.status == ReturnStatus.OPEN for one in order.returns)


def pending_charges(method_id: str, email: str, store: str) -> Decimal:
    """The total that the shop has yet to charge to this payment method, across all orders."""
    asked = Action.objects.filter(customer__email=email, store=store, state=State.AWAITING_SHOP)
    return sum(
        (
            Money(change.charge.amount, action.currency).decimal
            for action in asked
            if (change := action.terms.change)
            and change.charge
            and change.charge.method_id == method_id
        ),
        Decimal(0),
    )
