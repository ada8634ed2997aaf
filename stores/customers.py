"""What a store says about its customers when staff look them up."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from accounts.search import tokens
from stores.money import Money


@dataclass(frozen=True)
class Contact:
    email: str
    name: str = ""


@dataclass(frozen=True)
class OrderMatch:
    number: str
    contact: Contact
    placed_at: datetime | None
    total: Money


@dataclass(frozen=True)
class SearchResults:
    orders: tuple[OrderMatch, ...] = ()
    contacts: tuple[Contact, ...] = ()

    @classmethod
    def from_orders(cls, orders: Iterable[OrderMatch], text: str) -> "SearchResults":
        """A store may match an order by its street or its items, which names no customer.

        An order with no email is left out, because it is no customer's.
        """
        found = tuple(order for order in orders if order.contact.email)
        named = [order.contact for order in found if _has_terms(order.contact, text)]
        return cls(found, merge_contacts(named))


@dataclass(frozen=True)
class CustomerSummary:
    name: str
    order_count: int
    spend: tuple[Money, ...]  # Paid less refunded, in each currency. The largest figure is first.
    has_more: bool = False  # Only the newest orders were counted.
    days_visible: int | None = None  # The store hides orders that are older than this.

    @property
    def is_partial(self) -> bool:
        return self.has_more or self.days_visible is not None


def totals(amounts: Iterable[Money]) -> tuple[Money, ...]:
    """One for each currency. Currencies are never converted."""
    sums: Counter[str] = Counter()
    for amount in amounts:
        sums[amount.currency] += max(0, amount.minor)
    return tuple(Money(minor, currency) for currency, minor in sums.most_common())


def merge_contacts(contacts: Iterable[Contact]) -> tuple[Contact, ...]:
    """One for each email, with the first name that it was given."""
    names: dict[str, str] = {}
    for contact in contacts:
        names[contact.email] = names.get(contact.email) or contact.name
    return tuple(Contact(email, name) for email, name in names.items())


def full_name(first: str | None, last: str | None) -> str:
    return " ".join(f"{first or ''} {last or ''}".replace("\0", "").split())[:200]


def _has_terms(contact: Contact, text: str) -> bool:
    words = tokens.words(f"{contact.name} {contact.email}")
    return all(any(word.startswith(term) for word in words) for term in tokens.terms(text))
