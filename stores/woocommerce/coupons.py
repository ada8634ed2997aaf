"""Discount codes. A coupon's code is also our mark on it."""

from typing import Any

from stores import remote
from stores.changes import CreateDiscount, discount_code
from stores.interface import ChangeInstruction, StoreRefused, StoreUnavailable
from stores.models import Platform
from stores.money import Money
from stores.woocommerce.client import Client
from stores.woocommerce.fields import minor


def are_made_in(client: Client, currency: str) -> bool:
    settings = client.general_settings()
    return settings["woocommerce_currency"] == currency and not _are_off(settings)


def find(client: Client, key: str, change: CreateDiscount) -> str | None:
    """Its code, if it exists."""
    code = discount_code(key)
    if _are_off(client.general_settings()):
        return None  # WooCommerce then refuses to list them, as it refuses a bad key.
    listed = client.get("coupons", code=code, _fields="code,amount,usage_limit")
    if (ours := next((one for one in listed if one["code"].upper() == code), None)) is None:
        return None
    if (minor(ours["amount"], change.currency), ours["usage_limit"]) != (change.amount, 1):
        raise StoreUnavailable("WooCommerce has the coupon, but with another amount or limit.")
    return code


def create(client: Client, instruction: ChangeInstruction, change: CreateDiscount) -> None:
    with remote.before_write(), remote.parsing_response(Platform.WOOCOMMERCE):
        settings = client.general_settings()
        currency = settings["woocommerce_currency"]
    if currency != change.currency:
        raise StoreRefused(f"The shop's coupons are in {currency}, and not in {change.currency}.")
    if _are_off(settings):
        raise StoreRefused("Coupons are turned off in WooCommerce's settings.")
    about = instruction.order_number and f" about order {instruction.order_number}"
    wanted = {
        "code": discount_code(instruction.key),
        "description": f"Goodwill, for a support request{about}",
        "discount_type": "fixed_cart",
        "amount": str(Money(change.amount, change.currency).decimal),
        "usage_limit": 1,
        "email_restrictions": [instruction.email],
    }
    client.post("coupons?_fields=id", wanted, instruction.send_by)


def _are_off(settings: dict[str, Any]) -> bool:
    return settings.get("woocommerce_enable_coupons") == "no"
