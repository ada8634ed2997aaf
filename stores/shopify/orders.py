"""Shopify's orders as ours, in the currency that the customer paid in."""

from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from stores import remote
from stores.addresses import Address
from stores.money import Money
from stores.orders import Line, Order, Payment, Refund, RefundStatus, Return, ReturnStatus, Status

REFUND_STATUSES = {
    "SUCCESS": RefundStatus.PAID,
    "FAILURE": RefundStatus.FAILED,
    "ERROR": RefundStatus.FAILED,
}
RETURN_STATUSES = {
    "CLOSED": ReturnStatus.DONE,
    "CANCELED": ReturnStatus.CANCELLED,
    "DECLINED": ReturnStatus.CANCELLED,
}


def number_in(gid: str) -> str:
    return gid.rpartition("/")[2]


def gid(kind: str, number: str) -> str:
    return f"gid://shopify/{kind}/{number}"


def outline(node: Any, return_nodes: list[Any]) -> Order:
    """From the `LIST` operation, which has no prices for the lines."""
    parcels = _parcels(node)
    due = [at for parcel in parcels if (at := _moment(parcel["estimatedDeliveryAt"]))]
    arrivals = [at for parcel in parcels if (at := _moment(parcel["deliveredAt"]))]
    return Order(
        id=number_in(node["id"]),
        number=node["name"],
        email=email_of(node),
        currency=node["presentmentCurrencyCode"],
        status=status_of(node),
        lines=tuple(map(_line, node["lineItems"]["nodes"])),
        payments=_payments(node),
        refunds=refunds(node, {entry["id"]: returned(entry).key for entry in return_nodes}),
        placed_at=_moment(node["createdAt"]),
        delivered_at=max(arrivals) if status_of(node) == Status.DELIVERED else None,
        delivery_date=max(due).date() if due else None,
        tracking=tuple(t["number"] for p in parcels for t in p["trackingInfo"] if t["number"]),
        tracks_delivery=False,  # Only some carriers report it to Shopify.
    )


def whole(node: Any, lines: list[Any], return_nodes: list[Any]) -> Order:
    def minor(*bags: Any) -> int:
        return sum(_minor(bag, node) for bag in bags)

    def added_tax(entry: Any) -> int:
        return 0 if node["taxesIncluded"] else minor(*(t["priceSet"] for t in entry["taxLines"]))

    def discount(line: Any) -> int:
        return minor(*(given["allocatedAmountSet"] for given in line["discountAllocations"]))

    def priced(line: Any) -> Line:
        price, quantity = minor(line["originalUnitPriceSet"]), line["quantity"]
        return replace(
            _line(line),
            unit_price=price,
            paid=price * quantity - discount(line) + added_tax(line),
            refunded=quantity - line["refundableQuantity"],
            product_id=line["sku"] or "",
        )

    carriage = node["shippingLines"]["nodes"]
    return replace(
        outline(node, return_nodes),
        lines=tuple(map(priced, lines)),
        returns=tuple(map(returned, return_nodes)),
        shipping=sum(minor(entry["discountedPriceSet"]) + added_tax(entry) for entry in carriage),
        shipping_refunded=sum(minor(e["discountedPriceSet"]) + added_tax(e) for e in carriage)
        * (minor(node["totalRefundedShippingSet"]) > 0),
        tax=sum(map(added_tax, lines)),
        discount=sum(map(discount, lines)),
        disputed=any(dispute["status"] != "WON" for dispute in node["disputes"]),
        address=address_of(node),
    )


def email_of(node: Any) -> str:
    return str(node["email"] or "").strip().lower()


def status_of(node: Any) -> Status:
    if node["cancelledAt"]:
        return Status.CANCELLED
    if not (parcels := _parcels(node)):
        return Status.UNFULFILLED
    is_whole = node["displayFulfillmentStatus"] == "FULFILLED"
    has_arrived = all(parcel["deliveredAt"] for parcel in parcels)
    return Status.DELIVERED if is_whole and has_arrived else Status.SHIPPED


def address_of(node: Any) -> Address | None:
    names = ("address1", "address2", "city", "provinceCode", "zip", "countryCodeV2")
    given = node["shippingAddress"]
    return Address(*(given[name] or "" for name in names)) if given else None


def refunds(node: Any, return_keys: dict[str, str | None] | None = None) -> tuple[Refund, ...]:
    """One for each transaction: a Refund by itself moves no money."""
    keys = {
        entry["id"]: remote.key_in(refund["note"])
        or (refund["return"] and (return_keys or {}).get(refund["return"]["id"]))
        for refund in node["refunds"]
        for entry in refund["transactions"]["nodes"]
    }
    return tuple(
        Refund(
            reference=number_in(entry["id"]),
            amount=_minor(entry["amountSet"], node),
            status=REFUND_STATUSES.get(entry["status"], RefundStatus.PENDING),
            made_by=datetime.fromisoformat(entry["createdAt"]),
            key=keys.get(entry["id"]),
            detail=(entry["errorCode"] or "").replace("_", " ").lower(),
        )
        for entry in node["transactions"]
        if entry["kind"] == "REFUND"
    )


def returned(node: Any) -> Return:
    lines = node["returnLineItems"]["nodes"]
    return Return(
        item_ids=tuple(
            number_in(line["fulfillmentLineItem"]["lineItem"]["id"])
            for line in lines
            if "fulfillmentLineItem" in line
            for _ in range(line["quantity"] - line["refundedQuantity"])
        ),
        key=remote.key_in(" ".join(line["customerNote"] or "" for line in lines)),
        status=RETURN_STATUSES.get(node["status"], ReturnStatus.OPEN),
        reference=node["name"],
    )


def _payments(node: Any) -> tuple[Payment, ...]:
    payments = []
    for paid in node["transactions"]:
        if paid["kind"] not in ("SALE", "CAPTURE") or paid["status"] != "SUCCESS":
            continue
        gone = sum(
            _minor(entry["amountSet"], node)
            for entry in node["transactions"]
            if entry["kind"] == "REFUND"
            and REFUND_STATUSES.get(entry["status"]) != RefundStatus.FAILED
            and (entry["parentTransaction"] or paid)["id"] == paid["id"]
        )
        number, amount = number_in(paid["id"]), _minor(paid["amountSet"], node)
        payments.append(
            Payment(
                id=number,
                method_id=number,
                label=_label(paid),
                amount=amount,
                refundable=max(0, amount - gone),
                intent=f"{number_in(node['id'])}/{paid['gateway']}",
                # Shopify would record a manual payment's refund, and nobody would pay it.
                is_at_provider=not paid["manualPaymentGateway"],
            )
        )
    return tuple(payments)


def _label(paid: Any) -> str:
    card = paid["paymentDetails"] or {}
    if card.get("company") and card.get("number"):
        return f"{card['company']} {card['number'][-4:]}"
    return str(paid["formattedGateway"] or "the original payment method")


def _line(line: Any) -> Line:
    options = {"variant": line["variantTitle"]} if line["variantTitle"] else {}
    return Line(number_in(line["id"]), line["title"], line["quantity"], 0, options)


def _parcels(node: Any) -> list[Any]:
    return [parcel for parcel in node["fulfillments"] if parcel["status"] in ("SUCCESS", "OPEN")]


def _minor(bag: Any, node: Any) -> int:
    amount = Decimal(bag["presentmentMoney"]["amount"])
    return Money.of(amount, node["presentmentCurrencyCode"]).minor


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None
