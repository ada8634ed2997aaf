"""Discount codes. Shopify keeps codes unique, so the same one cannot be made twice."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from accounts import emails
from stores import remote
from stores.changes import CreateDiscount, discount_code
from stores.interface import ChangeInstruction, Outcome, StoreRefused
from stores.money import Money
from stores.orders import RefundStatus
from stores.shopify.api import Api

CLOCK_MARGIN = timedelta(minutes=5)  # So that it works at once if Shopify's clock is behind ours.
FIND = "query ($code: String!) { codeDiscountNodeByCode(code: $code) { id } }"
CURRENCY = "query { shop { currencyCode } }"
CUSTOMER = """query ($email: String!) {
  shop { currencyCode } customerByIdentifier(identifier: { emailAddress: $email }) { id }
}"""
CREATE = """mutation ($input: DiscountCodeBasicInput!) {
  result: discountCodeBasicCreate(basicCodeDiscount: $input) { userErrors { message } }
}"""


def are_made_in(api: Api, currency: str) -> bool:
    return bool(api.query(CURRENCY)["shop"]["currencyCode"] == currency)


def find(api: Api, order: ChangeInstruction) -> Outcome | None:
    code = discount_code(order.key)
    exists = api.query(FIND, code=code)["codeDiscountNodeByCode"]
    return Outcome(RefundStatus.PAID, code) if exists else None


def create(api: Api, order: ChangeInstruction, change: CreateDiscount) -> None:
    with remote.before_write():
        answers = [api.query(CUSTOMER, email=one) for one in emails.variants(order.email)]
    if (currency := answers[0]["shop"]["currencyCode"]) != change.currency:
        raise StoreRefused(f"Shopify makes discount codes only in the shop's currency, {currency}.")
    ids = sorted({found["id"] for one in answers if (found := one["customerByIdentifier"])})
    code, amount = discount_code(order.key), Money(change.amount, currency).decimal
    value = {"discountAmount": {"amount": str(amount), "appliesOnEachItem": False}}
    discount: dict[str, Any] = {
        "title": code,
        "code": code,
        "startsAt": (timezone.now() - CLOCK_MARGIN).isoformat(timespec="seconds"),
        "usageLimit": 1,
        "appliesOncePerCustomer": True,
        "context": {"customers": {"add": ids}} if ids else {"all": "ALL"},
        "customerGets": {"items": {"all": True}, "value": value},
    }
    api.mutate(CREATE, order, input=discount)
