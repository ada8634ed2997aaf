"""What Makegood asks of a store. Call it outside any transaction: it may use the network."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from stores.orders import Order, Refund


class StoreRefused(Exception):
    """The store said no, and did nothing."""


class StoreUnavailable(Exception):
    """No answer, or one that does not say whether anything was done."""


@dataclass(frozen=True)
class RefundOrder:
    key: str
    order_number: str
    payment_id: str
    method_id: str
    amount: int


class Store(Protocol):
    credential: str
    key_lifetime: timedelta | None  # How long a repeated key is harmless; None if it never is.

    def order(self, number: str) -> Order | None: ...

    def orders_of(self, email: str) -> list[Order]:
        """Newest first."""

    def customer_name(self, email: str) -> str: ...

    def can_refund(self, order: Order, payment_id: str) -> bool:
        """Whether this connection can move the money itself."""

    def refund(self, refund: RefundOrder) -> None:
        """Only `find_refund` says what came of it."""

    def find_refund(self, refund: RefundOrder) -> Refund | None: ...

    def note_refund(self, refund: RefundOrder, reference: str) -> None:
        """Remember a refund that the shop paid itself. Local, so it may join a transaction."""
