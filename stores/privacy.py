"""This package's part of a customer's export and erasure: the built-in store's copy of them."""

from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from stores.builtin import records, writing
from stores.models import REAL, ShopCustomer, ShopOrder, ShopRefund, Upload


def export(email: str) -> dict[str, Any]:
    account = writing.customer(REAL, email)
    orders = ShopOrder.objects.filter(copy=REAL, email=email).order_by("key")
    return {
        "account": account and records.customer_record(account).stored(),
        "orders": [records.order_record(row).stored() for row in orders],
    }


def erase(email: str) -> None:
    writing.lock(REAL)
    ShopRefund.objects.filter(order__email=email).delete()
    for model in (ShopOrder, ShopCustomer):
        model.objects.filter(email=email).delete()
    summaries = Upload.objects.annotate(written=Cast("summary", TextField()))
    summaries.filter(written__icontains=email).update(summary={})
