"""The built-in store's present records: what was imported, and what has happened since."""

from collections.abc import Iterable, Mapping
from decimal import Decimal

from stores import shopfile
from stores.builtin import balances
from stores.models import ShopCustomer, ShopOrder
from stores.money import Money
from stores.orders import Line, Order, Payment, Refund, RefundStatus
from stores.stripe import records as stripe_records
from stores.stripe.records import Record

METHOD_NAMES = {"card": "your card", "paypal": "PayPal", "gift_card": "your gift card"}
UNKNOWN_METHOD = "the original payment method"


def customer_record(row: ShopCustomer) -> shopfile.Customer:
    customer = shopfile.Customer.model_validate(row.record)
    for method in customer.payment_methods:
        if credit := row.credits.get(method.id):
            method.balance = (method.balance or Decimal(0)) + Decimal(credit)
    return customer


def stripe_records_of(rows: Iterable[ShopOrder]) -> dict[str, Record]:
    payments = (payment for row in rows for payment in row.record["payments"])
    return stripe_records.recall(
        {p[key] for p in payments if (key := "stripe_payment_intent") in p}
    )


def order_record(row: ShopOrder) -> shopfile.Order:
    """As in a shop file, with every refund that has been paid."""
    order, stripe = shopfile.Order.model_validate(row.record), stripe_records_of([row])
    made = [(r.amount, r.method_id, r.reference, r.created_at) for r in row.refunds.all()] + [
        (refund.amount, charge.method_id or "", refund.reference, refund.made_by)
        for charge, refund in balances.at_stripe(order, stripe)
        if refund.status == RefundStatus.PAID
    ]
    rest = balances.only_in_the_file(row, order, stripe)
    order.payments = [entry for entry in order.payments if entry.kind == "charge"] + rest
    order.payments += [
        shopfile.Payment(
            kind="refund",
            amount=Money(amount, order.currency).decimal,
            method_id=method_id,
            id=reference,
            at=at,
        )
        for amount, method_id, reference, at in made
    ]
    return order


def as_order(row: ShopOrder, customer: ShopCustomer | None, stripe: Mapping[str, Record]) -> Order:
    record = shopfile.Order.model_validate(row.record)
    minor, charges = record.minor, balances.of(row, record, stripe)
    methods = customer.record["payment_methods"] if customer else []
    labels = {m["id"]: m.get("label") or METHOD_NAMES[m["kind"]] for m in methods}
    return Order(
        number=record.number,
        email=record.email,
        currency=record.currency,
        status=record.status,
        lines=tuple(
            Line(line.item_id, line.name, line.quantity, minor(line.unit_price), line.options or {})
            for line in record.lines
        ),
        payments=tuple(
            Payment(
                id=name,
                method_id=balance.charge.method_id or "",
                label=labels.get(balance.charge.method_id, UNKNOWN_METHOD),
                amount=minor(balance.charge.amount),
                refundable=balance.left,
                intent=balance.charge.stripe_payment_intent or "",
                is_at_provider=balance.at_stripe is not None,
            )
            for name, balance in charges.items()
        ),
        refunds=_refunds(row, record, stripe),
        shipping=minor(record.shipping),
        tax=minor(record.tax),
        discount=minor(record.discount),
        returning=tuple(item for entry in record.returns for item in entry.item_ids),
        owed_for_returns=sum(max(0, minor(entry.amount)) for entry in record.returns),
        disputed=any(b.at_stripe and b.at_stripe.disputed for b in charges.values()),
        placed_at=record.placed_at,
        delivered_at=record.delivered_at,
        delivery_date=record.delivery_date,
        tracking=tuple(record.tracking),
    )


def _refunds(
    row: ShopOrder, record: shopfile.Order, stripe: Mapping[str, Record]
) -> tuple[Refund, ...]:
    paid = RefundStatus.PAID
    return (
        *(
            Refund(p.id or "", record.minor(p.amount), paid, p.at or row.refunds_changed_at)
            for p in balances.only_in_the_file(row, record, stripe)
        ),
        *(Refund(r.reference, r.amount, paid, r.created_at, r.key) for r in row.refunds.all()),
        *(refund for _, refund in balances.at_stripe(record, stripe)),
    )
