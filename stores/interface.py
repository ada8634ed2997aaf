"""The protocol that every store implements, and its errors."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Protocol
from uuid import UUID

from accounts.errors import Unavailable
from stores.addresses import Address
from stores.catalog import STORE_CREDIT, Account, Product
from stores.changes import Change
from stores.customers import CustomerSummary, SearchResults
from stores.money import Money
from stores.orders import Order, Refund, RefundStatus


class StoreRefused(Exception):
    """The store said no, and did nothing."""


class StoreDeferred(Exception):
    """The store is waiting for an approval of its own, and will then act without a resend."""


class StoreUnavailable(Unavailable):
    """No answer, or one that does not say whether anything was done."""


class StoreBusy(StoreUnavailable):
    """The store did nothing, and may do it when it is tried again."""


class Ability(StrEnum):
    ACCOUNTS = "accounts"
    PRODUCTS = "products"
    REFUND = "refund"
    CANCELLATION = "cancellation"
    RETURN = "return"
    EXCHANGE = "exchange"
    ITEM_CHANGE = "item_change"
    ADDRESS_CHANGE = "address_change"
    PAYMENT_CHANGE = "payment_change"
    ACCOUNT_ADDRESS = "account_address"
    DELIVERY_DATE = "delivery_date"
    REPLACEMENT = "replacement"
    DISCOUNT = "discount"
    ITEM_CANCELLATION = "item_cancellation"
    STORE_CREDIT = "store_credit"
    RETURN_TO_CREDIT = "return_to_credit"  # Not where the store pays returns as it chooses.
    CREDIT_BONUS = "credit_bonus"  # It can credit more than it takes off the order, in one call.
    CHARGES = "charges"  # It can charge a price difference.


@dataclass(frozen=True, kw_only=True)
class Instruction:
    key: str
    action_id: str
    order_number: str
    route: str
    send_by: datetime | None = None  # No write request may start after this time.


@dataclass(frozen=True, kw_only=True)
class RefundInstruction(Instruction):
    payment_id: str
    method_id: str
    money: Money
    asked_at: datetime
    # What is refunded. If the refund is split across payments, only the first part lists these.
    units: tuple[tuple[str, int, int], ...] = ()  # Each item's id, quantity and amount.
    shipping: int = 0
    is_for_cancellation: bool = False  # It refunds all that is left, so it lists no items.
    follows_cancel_items: bool = False  # A `CancelItems` change has just cancelled these units.
    bonus: int = 0  # More store credit, which does not come off the order's payments.

    @property
    def is_store_credit(self) -> bool:
        """Whether it goes to the customer's store credit. It still uses up `payment_id`."""
        return self.method_id == STORE_CREDIT


@dataclass(frozen=True, kw_only=True)
class ChangeInstruction(Instruction):
    email: str
    currency: str
    change: Change
    ticket: str = ""  # The id that `Store.change` returned, once it has been sent.
    reason: str = ""  # The customer's words, for the merchant. Set only for `Store.change`.
    category: str = ""  # The reason's category, if one was given.


@dataclass(frozen=True)
class Outcome:
    status: RefundStatus
    reference: str
    detail: str = ""
    amount: int = 0
    warning: str = ""  # Why the status may not be reliable.

    def differs_from(self, amount: int) -> bool:
        """Whether the store did something other than exactly what was asked."""
        return self.amount != amount or (bool(self.warning) and self.status == RefundStatus.PAID)


class Store(Protocol):
    tenant_id: UUID
    identity: str  # Stores with the same identity hold the same orders.
    credential: str
    sandbox: bool  # Its money is play money.
    abilities: frozenset[Ability]
    key_lifetime: timedelta | None  # How long a refund can be safely resent. None: never.
    sends_webhooks: bool  # If so, it is polled less often.
    pays_returns: bool  # It pays for returns itself, and Makegood only tracks them.
    lists_whole_orders: bool  # `orders_for` leaves out nothing that `order` gives.
    visibility_note: str  # Describes the orders that exist but that the store may not show.

    def order(self, number: str, email: str | None = None) -> Order | None:
        """The order with exactly this number. With `email`, only if it is that customer's."""

    def orders_for(self, email: str, limit: int | None = None) -> list[Order]:
        """Newest first. They may leave out detail that `order` gives."""

    def refund_history(self, email: str) -> list[Order]:
        """Like `orders_for`, but it may leave out older orders that have no outside refund."""

    def refresh(self, order: Order, others: list[Order]) -> bool:
        """Ask the payment provider about these orders' money. True if they should be read again."""

    def account(self, email: str) -> Account | None: ...

    def customer_summary(self, email: str) -> CustomerSummary | None:
        """For staff. None if the store shows neither an order nor an account with this email."""

    def search(self, text: str, limit: int) -> SearchResults:
        """For staff: any customer's orders, and customers, by order number, email or name."""

    def products(self, ids: Collection[str]) -> list[Product]: ...

    def search_products(self, words: list[str], limit: int) -> list[Product]: ...

    def makes_discounts_in(self, currency: str) -> bool: ...

    def find_refund(self, refund: RefundInstruction) -> Refund | None:
        """Find the refund. Return None only if the store listed all of the payment's refunds."""

    def refund(self, refund: RefundInstruction) -> None:
        """Send the refund. Call `find_refund` to learn the outcome."""

    def find_change(self, order: ChangeInstruction) -> Outcome | None: ...

    def change(self, order: ChangeInstruction) -> str:
        """Send the change, and return a ticket. Pass that to `find_change` to learn the outcome."""

    # The rest use no network, so they may join a transaction.

    def admin_url(self, order: Order) -> str:
        """The order's page in the store's own admin. Empty if it has none."""

    def normalise_address(self, address: Address) -> Address:
        """The address as the store would hold it. Raises ValueError if it cannot."""

    def route_for(self, order: Order, payment_id: str, method_id: str, amount: int) -> str | None:
        """The provider's id for the payment, empty for play money, or None if it cannot be paid."""

    def route_for_change(self, order: Order) -> str | None:
        """Like `route_for`, for a change to the order."""

    def record_manual_refund(self, refund: RefundInstruction, reference: str) -> None:
        """Remember a refund that the shop paid itself."""

    def record_manual_change(self, order: ChangeInstruction, reference: str) -> None:
        """Remember a change that the shop made itself."""
