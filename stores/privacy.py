"""Exports and erases a customer's account and orders in the built-in store."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from accounts import scope
from accounts.personal_data import Declarations, ExportedRows, Fields
from stores import models
from stores.builtin import records, writing
from stores.imports import uploads
from stores.imports.erased import email_hash
from stores.models import REAL_STORE, Erasure, ShopCustomer, ShopOrder, ShopRefund
from stores.search import SHOP_CUSTOMER_INDEX

FIELDS: Declarations = {
    models.ShopSettings: Fields(other="record currencies"),
    models.ShopProduct: Fields(other="key record"),
    models.ShopCustomer: Fields(
        personal="email record credits changes", verbatim="email record credits changes"
    ),
    models.ShopOrder: Fields(
        personal="email record changes", verbatim="email record changes", other="key"
    ),
    models.ShopRefund: Fields(
        personal="reference payment_id method_id",
        verbatim="reference payment_id method_id",
        other="key",
    ),
    models.Erasure: Fields(other="email_hash order_keys"),
    models.Staging: Fields(other="settings products"),
    models.Upload: Fields(personal="name summary", other="stage"),
    models.StoreConnection: Fields(other="platform address last_four grants"),
    models.FormerConnection: Fields(other="service address last_four"),
    models.Endpoint: Fields(other="name definition"),
    models.Health: Fields(personal="problem", other="service"),
    models.StripeConnection: Fields(other="last_four"),
    models.StripePayment: Fields(other="intent record"),
    models.StripeEvent: Fields(other="event_id"),
}


def export(email: str) -> dict[str, Any]:
    account = writing.customer(REAL_STORE, email)
    orders = ShopOrder.objects.filter(copy=REAL_STORE, email=email).order_by("key")
    return {
        "account": account and records.customer_record(account).stored(),
        "orders": ExportedRows(orders, lambda row: records.order_record(row).stored()),
    }


def has_records(email: str) -> bool:
    orders = ShopOrder.objects.filter(copy=REAL_STORE, email=email)
    return bool(writing.customer(REAL_STORE, email)) or orders.exists()


def erase(customer_id: UUID, spellings: Collection[str], *, asked_at: datetime) -> Erasure:
    """`spellings` are the forms of the customer's email, starting with the one imports use."""
    uploads.erase(spellings)
    writing.lock(REAL_STORE)
    orders = ShopOrder.objects.filter(email__in=spellings)
    hashed = email_hash(scope.current(), next(iter(spellings)))
    # An erasure that is replayed after a restore keeps its date, so later orders still import.
    earlier = Erasure.objects.filter(email_hash=hashed, created_at__gte=asked_at).first()
    erasure = earlier or Erasure(id=customer_id, email_hash=hashed)
    keys = orders.filter(copy=REAL_STORE).values_list("key", flat=True)
    erasure.order_keys = sorted({*erasure.order_keys, *keys})
    erasure.save()
    ShopRefund.objects.filter(order__in=orders).delete()
    orders.delete()
    SHOP_CUSTOMER_INDEX.delete(ShopCustomer.objects.filter(email__in=spellings))
    return erasure


def has_order(key: str) -> bool:
    return ShopOrder.objects.filter(copy=REAL_STORE, key=key).exists()


def emails() -> set[str]:
    """The email of every customer in the built-in store."""
    orders = ShopOrder.objects.values_list("email", flat=True).distinct()
    return {*orders, *ShopCustomer.objects.values_list("email", flat=True)}
