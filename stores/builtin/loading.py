"""Writes a file's rows into the built-in store, keeping whatever Makegood has done there."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from django.db.models.fields.json import KT
from django.utils import timezone

from accounts import scope, tenants
from accounts.errors import Invalid
from accounts.models import TenantModel
from stores import shopfile
from stores.builtin import balances, item_ids, writing
from stores.builtin.records import credit_key, with_refunds
from stores.imports.parsed_file import MessageList, ParsedFile
from stores.models import REAL_STORE, ShopCustomer, ShopOrder, ShopProduct, ShopRefund, ShopSettings
from stores.money import Money
from stores.orders import match_key
from stores.search import SHOP_CUSTOMER_INDEX

Row = dict[str, Any]


class ErasedDuringImport(Exception):
    """A customer was erased while the file was being read, so it must be read again."""


def load(reading: ParsedFile, progress: Callable[[float], None]) -> None:
    scope.allow_long_work()
    writing.lock_unless_importing(REAL_STORE)
    _apply_erasures(reading)
    shop = ShopSettings.first() or ShopSettings()
    for [settings] in reading.batches("settings"):
        shop.record = json.loads(settings)
    shop.currencies = sorted({*shop.currencies, *reading.currencies})
    shop.save()
    for batch in reading.batches("products"):
        products = [{"key": record["id"], "record": record} for record in map(json.loads, batch)]
        _upsert(ShopProduct, products, ["key"], "record")
    # Shopify's export has less about a customer than a shop file, so it never overwrites one.
    replaced = () if reading.is_export else ("record", "credits")
    for batch in reading.batches("customers"):
        _load_customers([*map(json.loads, batch)], replaced)
    done = 0
    for batch in reading.batches("orders"):
        _upsert(
            ShopOrder,
            _orders(batch, reading),
            ["copy", "key"],
            "email",
            "record",
            "refunds_changed_at",
        )
        progress((done := done + len(batch)) / reading.summary.orders)


def preview(reading: ParsedFile) -> None:
    scope.allow_long_work()
    _apply_erasures(reading)
    for batch in reading.batches("orders"):
        _orders(batch, reading)


def _apply_erasures(reading: ParsedFile) -> None:
    if not reading.erased.is_current():
        raise ErasedDuringImport
    theirs = ShopOrder.objects.filter(copy=REAL_STORE, email__in=reading.withheld)
    reading.apply_erasures(theirs.values_list("email", flat=True))


def _load_customers(records: list[Row], replaced: tuple[str, ...]) -> None:
    """Only those who are new, or have a new name, are indexed for search."""
    rows = ShopCustomer.objects.filter(copy=REAL_STORE)
    known = rows.filter(email__in=[record["email"] for record in records])
    names = dict(known.values_list("email", KT("record__name")))
    _upsert(ShopCustomer, _customers(records), ["copy", "email"], *replaced)
    changed = [one["email"] for one in records if names.get(one["email"]) != one["name"]]
    SHOP_CUSTOMER_INDEX.refresh(list(rows.filter(email__in=changed).values_list("id", flat=True)))


def _customers(records: list[Row]) -> list[Row]:
    emails = [record["email"] for record in records]
    known = ShopCustomer.objects.filter(copy=REAL_STORE, email__in=emails).exclude(credits={})
    credited = {row.email: row for row in known}
    made = []
    for record in records:
        credits = {}
        if old := credited.get(record["email"]):
            # An unchanged balance lacks our credits, so they stay. A changed one replaces them.
            before, now = _balances(old.record), _balances(record)
            same = (name for name in old.credits if before.get(name, 0) == now.get(name, 0))
            credits = {name: old.credits[name] for name in same}
        made.append({"email": record["email"], "record": record, "credits": credits})
    return made


def _balances(customer: Row) -> dict[str, Decimal]:
    cards = {m["id"]: Decimal(m.get("balance", 0)) for m in customer["payment_methods"]}
    listed = customer.get("store_credit", ())
    return cards | {credit_key(one["currency"]): Decimal(one["balance"]) for one in listed}


def _orders(batch: list[bytes], reading: ParsedFile) -> list[Row]:
    records = {match_key(record["number"]): record for record in map(json.loads, batch)}
    known = {row.key: row for row in ShopOrder.objects.filter(copy=REAL_STORE, key__in=records)}
    reading.summary.updated += len(known)
    refunds = defaultdict(list)
    for refund in ShopRefund.objects.filter(order__in=known.values()):
        refunds[refund.order_id].append(refund)
    sandbox, made = tenants.current_tenant().sandbox, []
    for key, record in records.items():
        changed_at = timezone.now()
        _separate_items(record, known.get(key))
        if old := known.get(key):
            ours = refunds[old.id]
            if (ours or old.changes) and old.record["currency"] != record["currency"]:
                raise Invalid(
                    f"Nothing was imported.\nOrder {record['number']!r} has been refunded or "
                    f"changed in {old.record['currency']}, so its currency cannot change."
                )
            if ours:
                order = shopfile.Order.model_validate(record)
                if reading.is_export:
                    kept = _subtract_own_refunds(
                        order, old, [] if sandbox else ours, reading.summary.notes
                    )
                else:
                    kept = _drop_own_refunds(order, old, ours, sandbox)
                record["payments"] = [entry.stored() for entry in kept]
            if _refunds(record) == _refunds(old.record):
                changed_at = old.refunds_changed_at
        made.append(
            {"key": key, "email": record["email"], "record": record}
            | {"refunds_changed_at": changed_at}
        )
    return made


def _separate_items(record: Row, old: ShopOrder | None) -> None:
    if len({line["item_id"] for line in record["lines"]}) == len(record["lines"]):
        return
    order, before, has_history = shopfile.Order.model_validate(record), None, False
    if old:
        before, [stored] = shopfile.Order.model_validate(old.record), with_refunds([old])
        at_stripe = any(refund.key for _, refund in balances.stripe_refunds(stored))
        has_history = bool(stored.ours or stored.changes or at_stripe)
    item_ids.make_unique(order, before, has_history=has_history)
    record.update(order.stored())


def _drop_own_refunds(
    order: shopfile.Order, old: ShopOrder, refunds: list[ShopRefund], sandbox: bool
) -> list[shopfile.Payment]:
    """A file that lists Makegood's own refunds must not make them count twice."""
    named = {entry.id for entry in order.payments if entry.kind == "refund"}
    ours: dict[str, list[int]] = {}
    for refund in refunds:
        ours.setdefault(refund.reference, []).append(refund.amount)
    # A file may list a real refund without our reference. It cannot list a sandbox's refunds.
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
        elif not _remove_matching(unnamed, order.minor(entry.amount)):
            kept.append(entry)
    return kept


def _subtract_own_refunds(
    order: shopfile.Order, old: ShopOrder, refunds: list[ShopRefund], notes: MessageList
) -> list[shopfile.Payment]:
    """Shopify's export has one refunded total. Our refunds that fit in its increase come off."""
    before = order.minor(sum(_refunds(old.record), Decimal(0)))
    for entry in (entry for entry in order.payments if entry.kind == "refund"):
        amount = listed = order.minor(entry.amount)
        for refund in sorted(refunds, key=lambda refund: refund.created_at):
            amount -= refund.amount if refund.amount <= amount - before else 0
        entry.amount = Money(amount, order.currency).decimal
        if before < amount < listed < order.total("charge"):
            notes.add(
                f"Order {order.number}: its refunded amount is taken to include the "
                f"{Money(listed - amount, order.currency)} that was recorded in Makegood. "
                "If that was paid outside Shopify, add it to “Refunded Amount”."
            )
    return [entry for entry in order.payments if entry.amount]


def _remove_matching(refunds: list[list[int]], amount: int) -> bool:
    """Removes the refund, or the part of one, that has this amount. False if there is none."""
    for parts in refunds:
        if parts and sum(parts) == amount:
            parts.clear()
            return True
        if amount in parts:
            parts.remove(amount)
            return True
    return False


def _refunds(record: Row) -> list[Decimal]:
    return sorted(Decimal(p["amount"]) for p in record["payments"] if p["kind"] == "refund")


def _upsert(model: type[TenantModel], made: list[Row], key: list[str], *replaced: str) -> None:
    """In a row that already exists, only the `replaced` fields are updated."""
    rows = [model(tenant_id=scope.current(), **fields) for fields in made]
    if replaced:
        model.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["tenant", *key], update_fields=replaced
        )
    else:
        model.objects.bulk_create(rows, ignore_conflicts=True)
