"""Money back to the original payments: for items, for shipping, or a bare amount."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from approvals.holds import Holds
from approvals.models import Action, Leg
from approvals.policy import Category
from approvals.quotes import CannotQuote, Effect, Item, Quote, Share, fingerprint
from stores.interface import RefundOrder, Store
from stores.money import Money
from stores.orders import Order, Refund


@dataclass(frozen=True)
class Request:
    item_ids: tuple[str, ...] = ()
    shipping: bool = False
    amount: Decimal | None = None
    category: Category = Category.OTHER


def identify(request: Request, order: Order) -> object:
    return sorted(request.item_ids), request.shipping, _bare_amount(request, order)


def quote(request: Request, holds: Holds) -> Quote:
    order = holds.order
    units = Counter(request.item_ids)
    effect = Effect(
        items=tuple(_item(item_id, count, holds) for item_id, count in units.items()),
        shipping=_shipping(holds) if request.shipping else 0,
        category=request.category,
        basis=_basis(order, list(units), shipping=request.shipping),
    )
    amount = sum(item.amount for item in effect.items) + effect.shipping
    amount += _bare_amount(request, order)
    if amount <= 0:
        raise CannotQuote("Nothing was paid for that, so there is nothing to refund.")
    if amount > holds.left:
        raise CannotQuote(
            f"That comes to {order.money(amount)}, but only {order.money(holds.left)} of "
            f"order {order.number} is left to refund."
        )
    shares = []
    for payment in order.payments:
        if part := min(amount, holds.left_of(payment.id)):
            shares.append(Share(payment.id, payment.method_id, payment.label, part))
            amount -= part
    return Quote(effect, tuple(shares))


def still_stands(action: Action, holds: Holds) -> bool:
    effect, order = Effect.model_validate(action.effect), holds.order
    item_ids = [item.item_id for item in effect.items]
    methods = {payment.id: payment.method_id for payment in order.payments}
    return (
        effect.basis == _basis(order, item_ids, shipping=bool(effect.shipping))
        and action.amount <= holds.left
        and holds.has_room_for(action)
        and all(
            leg.amount <= holds.left_of(leg.payment_id) and leg.method_id == methods[leg.payment_id]
            for leg in action.legs.all()
        )
    )


def request_behind(action: Action) -> Request:
    effect = Effect.model_validate(action.effect)
    return Request(
        item_ids=tuple(item.item_id for item in effect.items for _ in range(item.quantity)),
        shipping=bool(effect.shipping),
        amount=None if effect.itemised else action.money.decimal,
        category=effect.category,
    )


def title(action: Action) -> str:
    methods = dict.fromkeys(leg.label for leg in action.legs.all())
    return f"Refund {action.money} to {' and '.join(methods)}"


def send(store: Store, leg: Leg) -> None:
    store.refund(_order_for(leg))


def read_back(store: Store, leg: Leg) -> Refund | None:
    return store.find_refund(_order_for(leg))


def note_done(store: Store, leg: Leg) -> None:
    store.note_refund(_order_for(leg), leg.reference)


def _order_for(leg: Leg) -> RefundOrder:
    return RefundOrder(
        key=leg.key,
        action_id=str(leg.action_id),
        order_number=leg.action.order_number,
        payment_id=leg.payment_id,
        method_id=leg.method_id,
        route=leg.route,
        money=leg.money,
    )


def _bare_amount(request: Request, order: Order) -> int:
    try:
        return Money.of(request.amount or Decimal(0), order.currency).minor
    except ValueError as error:
        raise CannotQuote(f"{error}.") from None


def _item(item_id: str, count: int, holds: Holds) -> Item:
    order = holds.order
    line = next((line for line in order.lines if line.item_id == item_id), None)
    if line is None:
        raise CannotQuote(f"Order {order.number} has no item with the id {item_id!r}.")
    if count > (left := holds.units_left(item_id)):
        raise CannotQuote(
            f"Only {left} of {line.name} can still be refunded on order {order.number}."
            if left
            else f"{line.name} is already refunded, returned or part of an open request."
        )
    taken = holds.units[item_id]
    amount = order.worth(item_id, taken + count) - order.worth(item_id, taken)
    return Item(item_id=item_id, name=line.name, detail=line.detail, quantity=count, amount=amount)


def _shipping(holds: Holds) -> int:
    if not holds.order.shipping:
        raise CannotQuote(f"No shipping was charged on order {holds.order.number}.")
    if holds.shipping:
        raise CannotQuote("Shipping has been refunded already, or is part of an open request.")
    return holds.order.shipping


def _basis(order: Order, item_ids: list[str], *, shipping: bool) -> str:
    prices = {
        item: (order.units_of(item), order.worth(item, order.units_of(item))) for item in item_ids
    }
    return fingerprint(order.currency, prices, order.shipping if shipping else 0)
