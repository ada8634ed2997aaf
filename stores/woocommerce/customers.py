"""A customer's orders: those billed to their email, and those of the account with that email."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from typing import Any

from django.core.cache import cache
from django.utils import timezone
from redis import RedisError

from accounts import emails
from stores.woocommerce import fields
from stores.woocommerce.client import PAGE_SIZE, Client

MAX_SEARCH_RESULTS = 300
HIDDEN_STATUSES = ("trash", "checkout-draft", "auto-draft")
SEARCH_LIFETIME = timedelta(hours=1)
CLOCK_SKEW = timedelta(minutes=5)
BILLING = {"_fields": "id,billing"}


def is_visible(given: Any) -> bool:
    return bool(given) and given["status"] not in HIDDEN_STATUSES


def owns(client: Client, email: str, given: Any) -> bool:
    if email == fields.billing_email(given):
        return True
    return bool(given.get("customer_id")) and given["customer_id"] == _customer_id(client, email)


def orders_for(
    client: Client, email: str, wanted: Mapping[str, object] = fields.ORDER
) -> Iterator[Any]:
    """Newest first. Each is read afresh, and checked to be theirs."""
    ids, account = _order_ids_billed_to(client, email), _customer_id(client, email)
    if account:
        theirs = client.paginate("orders", customer=account, _fields="id")
        ids |= {one["id"] for one in islice(theirs, MAX_SEARCH_RESULTS)}
    newest = sorted(ids, reverse=True)
    for start in range(0, len(newest), PAGE_SIZE):
        include = ",".join(map(str, newest[start : start + PAGE_SIZE]))
        for one in client.get("orders", include=include, per_page=PAGE_SIZE, **wanted):
            is_accounts = account and one.get("customer_id") == account
            if is_visible(one) and (is_accounts or fields.billing_email(one) == email):
                yield one


def search(client: Client, text: str, **params: object) -> Iterable[Any]:
    """Slow and inexact: WooCommerce scans every order, including addresses and product names."""
    return islice(client.paginate("orders", search=text, **params), MAX_SEARCH_RESULTS)


def _customer_id(client: Client, email: str) -> int | None:
    found = client.get_optional_list("customers", email=email, role="all", _fields="id,email")
    return next((int(one["id"]) for one in found if emails.canonical(one["email"]) == email), None)


def _order_ids_billed_to(client: Client, email: str) -> set[int]:
    """Only a slow search finds guest orders, so the ids are cached and newer orders added."""

    def matching(found: Iterable[Any]) -> set[int]:
        return {one["id"] for one in found if fields.billing_email(one) == email}

    def searched(**params: object) -> set[int]:
        spellings = emails.variants(email)
        return matching(one for text in spellings for one in search(client, text, **params))

    key = f"woocommerce-orders/{hashlib.sha256(f'{client.owner} {email}'.encode()).hexdigest()}"
    known: tuple[set[int], str] | None = None
    with suppress(RedisError):
        known = cache.get(key)
    if known is None:
        since = f"{timezone.now() - CLOCK_SKEW:%Y-%m-%dT%H:%M:%S}"
        ids = searched(**BILLING)
        with suppress(RedisError):
            cache.set(key, (ids, since), SEARCH_LIFETIME.total_seconds())
        return ids
    ids, since = known
    changed = BILLING | {"modified_after": since, "dates_are_gmt": "true"}
    recent = client.get("orders", per_page=PAGE_SIZE, **changed)
    return ids | (matching(recent) if len(recent) < PAGE_SIZE else searched(**changed))
