"""Writes a shop file into the built-in store, keeping whatever Makegood has done there."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from django.db.models import prefetch_related_objects
from django.utils import timezone

from accounts import scope, tenants
from accounts.models import TenantModel
from accounts.refusals import Invalid
from stores import shopfile
from stores.models import ShopCustomer, ShopOrder, ShopProduct, ShopSettings
from stores.orders import match_key

Row = TypeVar("Row", bound=TenantModel)

WRITING = "builtin-store"


@dataclass(frozen=True)
class Loaded:
    customers: int
    products: int
    orders: int


def load(shop: shopfile.Shop) -> Loaded:
    scope.be_patient()
    scope.lock(WRITING)
    if shop.settings:
        ShopSettings.objects.update_or_create(defaults={"record": shop.settings.stored()})
    products = [ShopProduct(key=product.id, record=product.stored()) for product in shop.products]
    _upsert(ShopProduct, products, "key", "record")
    _upsert(ShopCustomer, _customers(shop.customers), "email", "record", "credits")
    _upsert(ShopOrder, _orders(shop.orders), "key", "email", "record", "refunds_changed_at")
    return Loaded(len(shop.customers), len(shop.products), len(shop.orders))


def _customers(customers: list[shopfile.Customer]) -> list[ShopCustomer]:
    credited = {row.email: row for row in ShopCustomer.objects.exclude(credits={})}
    rows = []
    for customer in customers:
        row = ShopCustomer(email=customer.email, record=customer.stored())
        if old := credited.get(customer.email):
            # The same balance as last time is a stale figure. A new one is the shop's own word.
            before = _balances(shopfile.Customer.model_validate(old.record))
            now = _balances(customer)
            row.credits = {
                card: credit
                for card, credit in old.credits.items()
                if before[card] == now.get(card)
            }
        rows.append(row)
    return rows


def _balances(customer: shopfile.Customer) -> dict[str, Decimal]:
    return {method.id: method.balance or Decimal(0) for method in customer.payment_methods}


def _orders(orders: list[shopfile.Order]) -> list[ShopOrder]:
    keys = [match_key(order.number) for order in orders]
    known = {row.key: row for row in ShopOrder.objects.filter(key__in=keys)}
    prefetch_related_objects(list(known.values()), "refunds")
    sandbox = tenants.present().sandbox
    rows = []
    for key, order in zip(keys, orders, strict=True):
        record, changed_at = order.stored(), timezone.now()
        if old := known.get(key):
            if old.refunds.all() and old.record["currency"] != order.currency:
                raise Invalid(
                    f"Nothing was imported.\nOrder {order.number!r} has been refunded in "
                    f"{old.record['currency']}, so its currency cannot change."
                )
            record["payments"] = [entry.stored() for entry in _without_ours(order, old, sandbox)]
            if _refunds(record) == _refunds(old.record):
                changed_at = old.refunds_changed_at
        rows.append(
            ShopOrder(key=key, email=order.email, record=record, refunds_changed_at=changed_at)
        )
    return rows


def _without_ours(order: shopfile.Order, old: ShopOrder, sandbox: bool) -> list[shopfile.Payment]:
    """A file that lists Makegood's own refunds must not make them count twice."""
    named = {entry.id for entry in order.payments if entry.kind == "refund"}
    ours: dict[str, list[int]] = {}
    for refund in old.refunds.all():
        ours.setdefault(refund.reference, []).append(refund.amount)
    # Real money shows in the shop's own export, with or without our reference. Play money cannot.
    unnamed = [] if sandbox else [parts for name, parts in ours.items() if name not in named]
    known = Counter(_refunds(old.record))
    kept = []
    for entry in order.payments:
        if entry.kind == "charge":
            kept.append(entry)
        elif entry.id in ours:
            continue
        elif known[entry.amount]:
            known[entry.amount] -= 1
            kept.append(entry)
        elif not _strike(unnamed, order.minor(entry.amount)):
            kept.append(entry)
    return kept


def _strike(refunds: list[list[int]], amount: int) -> bool:
    """Cross off the refund, or the part of one, that has this amount."""
    for parts in refunds:
        if parts and sum(parts) == amount:
            parts.clear()
            return True
        if amount in parts:
            parts.remove(amount)
            return True
    return False


def _refunds(record: dict[str, Any]) -> list[Decimal]:
    return sorted(Decimal(p["amount"]) for p in record["payments"] if p["kind"] == "refund")


def _upsert(model: type[Row], rows: list[Row], key: str, *fields: str) -> None:
    for row in rows:
        row.tenant_id = scope.current()
    model.objects.bulk_create(
        rows,
        batch_size=500,
        update_conflicts=True,
        unique_fields=("tenant", key),
        update_fields=fields,
    )
