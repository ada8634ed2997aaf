"""The built-in store's present records: what was imported, and what Makegood did since."""

from collections import Counter
from decimal import Decimal

from stores import shopfile
from stores.models import ShopCustomer, ShopOrder
from stores.money import Money
from stores.orders import Line, Order, Payment, Refund, RefundStatus

METHOD_NAMES = {"card": "your card", "paypal": "PayPal", "gift_card": "your gift card"}
UNKNOWN_METHOD = "the original payment method"


def customer_record(row: ShopCustomer) -> shopfile.Customer:
    customer = shopfile.Customer.model_validate(row.record)
    for method in customer.payment_methods:
        if credit := row.credits.get(method.id):
            method.balance = (method.balance or Decimal(0)) + Decimal(credit)
    return customer


def order_record(row: ShopOrder) -> shopfile.Order:
    order = shopfile.Order.model_validate(row.record)
    order.payments += [
        shopfile.Payment(
            kind="refund",
            amount=Money(refund.amount, order.currency).decimal,
            method_id=refund.method_id,
            id=refund.reference,
            at=refund.created_at,
        )
        for refund in row.refunds.all()
    ]
    return order


def as_order(row: ShopOrder, customer: ShopCustomer | None) -> Order:
    record = shopfile.Order.model_validate(row.record)
    minor = record.minor
    outside = [
        Refund(p.id or "", minor(p.amount), RefundStatus.PAID, p.at or row.refunds_changed_at)
        for p in record.payments
        if p.kind == "refund"
    ]
    ours = [
        Refund(r.reference, r.amount, RefundStatus.PAID, r.created_at, r.key)
        for r in row.refunds.all()
    ]
    return Order(
        number=record.number,
        email=record.email,
        currency=record.currency,
        status=record.status,
        lines=tuple(
            Line(line.item_id, line.name, line.quantity, minor(line.unit_price), line.options or {})
            for line in record.lines
        ),
        payments=_payments(row, record, customer),
        refunds=(*outside, *ours),
        shipping=minor(record.shipping),
        tax=minor(record.tax),
        discount=minor(record.discount),
        returning=tuple(item for entry in record.returns for item in entry.item_ids),
        owed_for_returns=sum(max(0, minor(entry.amount)) for entry in record.returns),
        placed_at=record.placed_at,
        delivered_at=record.delivered_at,
        delivery_date=record.delivery_date,
        tracking=tuple(record.tracking),
    )


def _payments(
    row: ShopOrder, record: shopfile.Order, customer: ShopCustomer | None
) -> tuple[Payment, ...]:
    charges = _charges(record)
    left = {name: record.minor(charge.amount) for name, charge in charges.items()}

    def take(amount: int, names: list[str]) -> int:
        for name in names:
            taken = min(amount, left[name])
            left[name] -= taken
            amount -= taken
        return amount

    unplaced = sum(
        take(refund.amount, [name for name in charges if name == refund.payment_id])
        for refund in row.refunds.all()
    )
    for entry in record.payments:
        if entry.kind == "refund":
            same = [name for name, charge in charges.items() if _pays_back(entry, charge)]
            unplaced += take(record.minor(entry.amount), same)
    # A refund that went to some other method still uses up the order's balance.
    take(unplaced, list(charges))

    methods = customer_record(customer).payment_methods if customer else []
    labels = {method.id: method.label or METHOD_NAMES[method.kind] for method in methods}
    return tuple(
        Payment(
            id=name,
            method_id=charge.method_id or "",
            label=labels.get(charge.method_id or "", UNKNOWN_METHOD),
            amount=record.minor(charge.amount),
            refundable=left[name],
        )
        for name, charge in charges.items()
    )


def _pays_back(refund: shopfile.Payment, charge: shopfile.Payment) -> bool:
    if refund.stripe_payment_intent:
        return refund.stripe_payment_intent == charge.stripe_payment_intent
    return refund.method_id == charge.method_id


def _charges(record: shopfile.Order) -> dict[str, shopfile.Payment]:
    """Each charge, under a name that survives a file listing them in another order."""
    seen: Counter[str] = Counter()
    charges = {}
    for payment in record.payments:
        if payment.kind == "charge":
            name = payment.id or payment.stripe_payment_intent or payment.method_id or "charge"
            seen[name] += 1
            charges[f"{name}/{seen[name]}"] = payment
    return charges
