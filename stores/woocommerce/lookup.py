"""Staff's search of a WooCommerce shop, and a customer's lifetime spend in it."""

from html import unescape
from itertools import islice
from typing import Any

from stores.customers import Contact, CustomerSummary, OrderMatch, SearchResults, full_name, totals
from stores.money import Money
from stores.orders import match_key
from stores.woocommerce import customers, fields
from stores.woocommerce.client import Client

MAX_COUNTED = 250
BRIEF: dict[str, object] = fields.FULL_PRECISION | {
    "_fields": "id,number,status,currency,customer_id,date_created_gmt,date_paid_gmt,total,"
    "billing,refunds"
}


def search(client: Client, text: str, limit: int) -> SearchResults:
    # A number is usually the id, which is read at once. A search goes through the whole shop.
    key = match_key(text)
    given: Any = client.get(f"orders/{key}", **BRIEF) if fields.is_id(key) else None
    if customers.is_visible(given) and match_key(str(given["number"])) == key:
        found = [given]
    else:
        found = client.get("orders", search=text.lstrip("#"), per_page=limit, **BRIEF)
    return SearchResults.from_orders(map(_match, filter(customers.is_visible, found)), text)


def summary(client: Client, email: str) -> CustomerSummary | None:
    if not (theirs := list(islice(customers.orders_for(client, email, BRIEF), MAX_COUNTED + 1))):
        return None
    counted = theirs[:MAX_COUNTED]
    return CustomerSummary(
        name=next(filter(None, map(_name, counted)), ""),
        order_count=len(counted),
        spend=totals(map(_kept, counted)),
        has_more=len(theirs) > MAX_COUNTED,
    )


def _kept(given: Any) -> Money:
    """A refund's total is negative."""
    parts = [given, *given["refunds"]] if given["date_paid_gmt"] else []
    currency = given["currency"]
    return Money(sum(fields.minor(part["total"], currency) for part in parts), currency)


def _match(given: Any) -> OrderMatch:
    return OrderMatch(
        str(given["number"]),
        Contact(fields.billing_email(given), _name(given)),
        fields.parse_time(given["date_created_gmt"]),
        Money(fields.minor(given["total"], given["currency"]), given["currency"]),
    )


def _name(given: Any) -> str:
    return unescape(full_name(*map(given["billing"].get, ("first_name", "last_name"))))
