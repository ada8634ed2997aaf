"""Staff's search of the built-in store, and a customer's lifetime spend in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet, Sum
from django.db.models.fields.json import KT

from accounts import emails
from stores import customers
from stores.builtin import balances, history, records, writing
from stores.customers import Contact, CustomerSummary, OrderMatch, SearchResults
from stores.models import ShopCustomer, ShopOrder, ShopRefund
from stores.money import Money
from stores.orders import match_key
from stores.search import SHOP_CUSTOMERS
from stores.stripe import records as stripe_records

HAS_CHARGE = Q(changes__contains=[{"change": {"charge": {}}}])


def search(copy: UUID, text: str, limit: int) -> SearchResults:
    """Orders by their whole number or email, and customers by the beginnings of their words."""
    rows, accounts = ShopOrder.objects.filter(copy=copy), ShopCustomer.objects.filter(copy=copy)
    found = list(rows.filter(key=match_key(text)))
    if "@" in text:
        found += history.newest_first(rows.filter(email=emails.canonical(text)))[:limit]
    buyers = {one.email: _name(one) for one in accounts.filter(email__in={o.email for o in found})}
    by_orders = SearchResults.from_orders((_match(row, buyers) for row in found), text)
    named = SHOP_CUSTOMERS.filter(accounts.order_by("email"), text, limit)[:limit]
    contacts = [*by_orders.contacts, *(Contact(one.email, _name(one)) for one in named)]
    return SearchResults(by_orders.orders, customers.merge_contacts(contacts))


def summary(copy: UUID, email: str) -> CustomerSummary | None:
    theirs = ShopOrder.objects.filter(copy=copy, email=email)
    columns = "id", KT("record__currency"), "record__payments", "has_charge"
    rows = list(theirs.annotate(has_charge=HAS_CHARGE).values_list(*columns))
    if (account := writing.customer(copy, email)) is None and not rows:
        return None
    spend = customers.totals(_kept(theirs, rows))
    return CustomerSummary(_name(account) if account else "", len(rows), spend)


def _kept(theirs: QuerySet[ShopOrder], rows: list[tuple[Any, ...]]) -> Iterator[Money]:
    """A regular can have thousands of orders, so most are added up from their payments alone.

    An order is read whole only if Stripe or a later charge bears on its balance.
    """
    intents = (one.get("stripe_payment_intent") for row in rows for one in row[2])
    at_stripe, whole = stripe_records.load(filter(None, intents)), []
    refunds = ShopRefund.objects.filter(order__in=theirs).order_by()
    refunded = dict(refunds.values_list("order").annotate(Sum("amount")))
    paid: defaultdict[str, Decimal] = defaultdict(Decimal)
    by_makegood: Counter[str] = Counter()
    for order_id, currency, payments, has_charge in rows:
        if has_charge or any(one.get("stripe_payment_intent") in at_stripe for one in payments):
            whole.append(order_id)
            continue
        by_makegood[currency] += refunded.get(order_id, 0)
        for one in payments:
            paid[currency] += Decimal(one["amount"]) * (1 if one["kind"] == "charge" else -1)
    for currency, amount in paid.items():
        yield Money(Money.from_decimal(amount, currency).minor - by_makegood[currency], currency)
    for stored in records.with_refunds(list(ShopOrder.objects.filter(pk__in=whole))):
        left = sum(balance.left for balance in balances.balances_for(stored).values())
        yield Money(left, stored.record.currency)


def _match(row: ShopOrder, names: dict[str, str]) -> OrderMatch:
    order = records.current_order(row)
    contact = Contact(row.email, names.get(row.email, ""))
    total = Money(order.total("charge"), order.currency)
    return OrderMatch(order.number, contact, order.placed_at, total)


def _name(account: ShopCustomer) -> str:
    """An account that Makegood had to create has its email for a name."""
    return "" if (name := str(account.record["name"])) == account.email else name
