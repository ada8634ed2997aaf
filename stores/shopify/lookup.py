"""Staff's search of a Shopify shop, and a customer's lifetime spend in it.

Both read only orders, so they need no scope for customers.
"""

from typing import Any

from accounts import emails
from stores import customers
from stores.customers import Contact, CustomerSummary, OrderMatch, SearchResults
from stores.money import Money
from stores.orders import match_key
from stores.shopify import orders
from stores.shopify.api import Api, quoted
from stores.shopify.fields import minor, parse_time
from stores.shopify.operations import AMOUNT, PAGE, SCOPES

ALL_ORDERS = "read_all_orders"
DAYS_VISIBLE = 60  # Without that scope.
MAX_WORDS = 8
_NAMES = "billingAddress { firstName lastName } shippingAddress { firstName lastName }"
SEARCH = f"""query ($search: String!) {{
  orders(first: 25, query: $search, sortKey: CREATED_AT, reverse: true) {{
    nodes {{ name email createdAt presentmentCurrencyCode totalReceivedSet {AMOUNT} {_NAMES} }}
  }}
}}"""
SPEND = f"""query ($search: String!) {{
  {SCOPES}
  newest: orders(first: 5, query: $search, sortKey: CREATED_AT, reverse: true) {{
    nodes {{ email {_NAMES} }}
  }}
  orders(first: 250, query: $search, sortKey: CREATED_AT, reverse: true) {{
    {PAGE}
    nodes {{ email presentmentCurrencyCode netPaymentSet {AMOUNT} }}
  }}
}}"""


def by_email(email: str) -> str:
    return " OR ".join(f"email:{quoted(one)}" for one in emails.variants(email))


def by_number(number: str) -> str:
    key, typed = match_key(number), "".join(number.split())
    terms = [f"name:{quoted(name)}" for name in dict.fromkeys((typed, key, f"#{key}"))]
    return " OR ".join([*terms, f"confirmation_number:{quoted(key)}"])


def search(api: Api, text: str, limit: int) -> SearchResults:
    words = text.split()[:MAX_WORDS]
    if "@" in text:
        query = by_email(emails.canonical(text))
    elif len(words) == 1 and any(map(str.isdigit, text)):
        query = by_number(text)
    else:  # With no field, Shopify looks in several. Its order filters have none for a person.
        query = " ".join(map(quoted, words))
    nodes = api.query(SEARCH, search=query)["orders"]["nodes"]
    return SearchResults.from_orders(map(_match, nodes[:limit]), text)


def summary(api: Api, email: str) -> CustomerSummary | None:
    answer = api.query(SPEND, search=by_email(email))
    # Shopify's search also returns partial matches.
    newest, theirs = (
        [node for node in answer[name]["nodes"] if orders.email_for(node) == email]
        for name in ("newest", "orders")
    )
    if not theirs:
        return None
    return CustomerSummary(
        name=next(filter(None, map(_name, newest)), ""),
        order_count=len(theirs),
        spend=customers.totals(_money(node, "netPaymentSet") for node in theirs),
        has_more=answer["orders"]["pageInfo"]["hasNextPage"],
        days_visible=None if ALL_ORDERS in api.store.grants else DAYS_VISIBLE,
    )


def _match(node: Any) -> OrderMatch:
    contact, total = Contact(orders.email_for(node), _name(node)), _money(node, "totalReceivedSet")
    return OrderMatch(node["name"], contact, parse_time(node["createdAt"]), total)


def _money(node: Any, field: str) -> Money:
    return Money(minor(node, node[field]), node["presentmentCurrencyCode"])


def _name(node: Any) -> str:
    address = node["billingAddress"] or node["shippingAddress"] or {}
    return customers.full_name(address.get("firstName"), address.get("lastName"))
