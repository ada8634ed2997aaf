"""WooCommerce's orders as ours."""

from collections import Counter
from collections.abc import Collection
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from html import unescape
from typing import Any

from stores import remote
from stores.addresses import Address
from stores.money import places_of
from stores.orders import Line, Order, Payment, Refund, RefundStatus, Status

ADDRESS_FIELDS = ("address_1", "address_2", "city", "state", "postcode", "country")
HIDDEN = ("trash", "checkout-draft", "auto-draft")


def as_order(given: Any, refund_records: list[Any], refunding: Collection[str] = ()) -> Order:
    """`refunding` names the gateways that can pay a refund themselves."""
    currency, lines = given["currency"], given["line_items"]

    def total(entries: list[Any], *names: str) -> int:
        return sum(minor(entry[name], currency) for entry in entries for name in names)

    refunded: Counter[str] = Counter()
    for line in (line for record in refund_records for line in record["line_items"]):
        refunded[str(_meta(line, "_refunded_item_id"))] += abs(line["quantity"])
    refunds = tuple(as_refund(record, currency) for record in refund_records)
    return Order(
        id=str(given["id"]),
        number=str(given["number"]),
        email=email_of(given),
        currency=currency,
        status=status_of(given),
        lines=tuple(
            Line(
                item_id=str(line["id"]),
                name=unescape(line["name"]),
                quantity=line["quantity"],
                unit_price=total([line], "subtotal") // line["quantity"],
                product_id=line["sku"] or "",
                paid=total([line], "total", "total_tax"),
                refunded=refunded[str(line["id"])],
            )
            for line in lines
            if line["quantity"] > 0
        ),
        payments=_payments(given, refunds, refunding),
        refunds=refunds,
        shipping=total([given], "shipping_total", "shipping_tax"),
        shipping_refunded=total([given], "shipping_total", "shipping_tax")
        * any(record.get("shipping_lines") for record in refund_records),
        tax=total(lines, "total_tax"),
        discount=total([given], "discount_total"),
        address=address_of(given),
        placed_at=_moment(given["date_created_gmt"]),
        tracks_delivery=False,
    )


def as_refund(record: Any, currency: str) -> Refund:
    key = remote.key_in(record["reason"])
    # The shop's own refund may have been paid by hand. Ours is paid only if the gateway paid it.
    is_paid = record["refunded_payment"] or not key
    return Refund(
        reference=str(record["id"]),
        amount=minor(record["amount"], currency),
        status=RefundStatus.PAID if is_paid else RefundStatus.PENDING,
        made_by=_moment(record["date_created_gmt"]),
        key=key,
    )


def email_of(given: Any) -> str:
    return str(given["billing"]["email"] or "").strip().lower()


def status_of(given: Any) -> Status:
    """A plugin's own status may mean that it has left, so only core's count as unfulfilled."""
    match given["status"]:
        case "pending" | "processing" | "on-hold":
            return Status.UNFULFILLED
        case "cancelled" | "failed":
            return Status.CANCELLED
        case "refunded" if not given["date_completed_gmt"]:
            return Status.CANCELLED
    return Status.SHIPPED


def address_of(given: Any) -> Address | None:
    address = Address(*(given["shipping"][name] or "" for name in ADDRESS_FIELDS))
    return address if address != Address() else None


def minor(amount: str, currency: str) -> int:
    """Tax is kept to more places than are charged."""
    scaled = Decimal(amount or 0).scaleb(places_of(currency))
    return int(scaled.to_integral_value(ROUND_HALF_UP))


def _payments(
    given: Any, refunds: tuple[Refund, ...], refunding: Collection[str]
) -> tuple[Payment, ...]:
    if not given["date_paid_gmt"]:
        return ()
    amount, gateway = minor(given["total"], given["currency"]), given["payment_method"]
    payment = Payment(
        id="payment",
        method_id=gateway,
        label=unescape(given["payment_method_title"]) or "the original payment method",
        amount=amount,
        refundable=max(0, amount - sum(refund.amount for refund in refunds)),
        intent=str(given["id"]),
        is_at_provider=gateway in refunding,
    )
    return (payment,)


def _meta(entry: Any, key: str) -> object:
    return next((meta["value"] for meta in entry["meta_data"] if meta["key"] == key), None)


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)
