"""What Makegood asks of a store. Call it outside any transaction: it may use the network."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from accounts.refusals import Unavailable
from stores.money import Money
from stores.orders import Order, Refund


class StoreRefused(Exception):
    """The store said no, and did nothing."""


class StoreDeferred(Exception):
    """The store has its own approval to wait for, and will then do it unprompted."""


class StoreUnavailable(Unavailable):
    """No answer, or one that does not say whether anything was done."""


class StoreBusy(StoreUnavailable):
    """The store did nothing, and may do it when it is tried again."""


@dataclass(frozen=True)
class RefundOrder:
    key: str
    action_id: str
    order_number: str
    payment_id: str
    method_id: str
    route: str
    money: Money


class Store(Protocol):
    credential: str
    key_lifetime: timedelta | None  # How long a repeated key is harmless; None if it never is.
    tells_of_changes: bool  # By webhook, so that it need seldom be asked.

    def order(self, number: str) -> Order | None: ...

    def orders_of(self, email: str) -> list[Order]:
        """Newest first."""

    def refresh(self, order: Order, others: list[Order]) -> bool:
        """Ask the payment provider about these orders' money. True if they should be read again."""

    def customer_name(self, email: str) -> str: ...

    def route_for(self, order: Order, payment_id: str, amount: int) -> str | None:
        """The provider's id for the payment, empty for play money, or None if it cannot be paid."""

    def refund(self, refund: RefundOrder) -> None:
        """Only `find_refund` says what came of it."""

    def find_refund(self, refund: RefundOrder) -> Refund | None: ...

    def note_refund(self, refund: RefundOrder, reference: str) -> None:
        """Remember a refund that the shop paid itself. Local, so it may join a transaction."""
