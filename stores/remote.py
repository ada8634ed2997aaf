"""The base of the Shopify and WooCommerce stores, which read orders live and keep no copy."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, ClassVar
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel

from accounts import scope, secrets
from jobs import outbound
from stores import addresses, health
from stores.addresses import Address
from stores.catalog import Account, Product
from stores.customers import CustomerSummary, SearchResults
from stores.interface import (
    Ability,
    ChangeInstruction,
    Outcome,
    RefundInstruction,
    StoreBusy,
    StoreUnavailable,
)
from stores.models import Platform, StoreConnection
from stores.orders import Order, Refund

CREDENTIALS_SECRET = "store_login"
ACCOUNT_ROUTE = "account"  # For a change with no order. An empty route would mean play money.
IDEMPOTENCY_KEY = re.compile(r"makegood-[0-9a-f-]{36}")


class Credentials(BaseModel):
    address: str
    key: str
    secret: str


class RemoteStore(ABC):
    platform: ClassVar[Platform]
    abilities: frozenset[Ability]
    grants: frozenset[str] = frozenset()
    key_lifetime: timedelta | None = None
    sandbox = False
    sends_webhooks = False
    pays_returns = False
    lists_whole_orders = False
    visibility_note = ""
    is_unsaved = False  # Credentials that are only being tested do not affect the recorded health.

    def __init__(self, tenant_id: UUID, address: str, last_four: str, suffix: str = "") -> None:
        """`suffix` selects the secrets of a former connection."""
        self.tenant_id, self.address, self.suffix = tenant_id, address, suffix
        self.last_four = last_four
        self.identity = f"{self.platform}:{address}"
        self.credential = f"{self.platform.label} key ending in {last_four}"

    @cached_property
    def credentials(self) -> Credentials:
        with scope.tenant(self.tenant_id):
            credentials = Credentials.model_validate_json(
                secrets.get(CREDENTIALS_SECRET + self.suffix)
            )
        if credentials.address != self.address:
            raise StoreBusy("Another store has just been connected.")
        return credentials

    def use_grants(self, grants: Collection[str]) -> None:
        """A store whose abilities depend on them sets those too."""
        self.grants = frozenset(grants)

    def save_grants(self, grants: frozenset[str]) -> None:
        """Keep what the store has just reported, so that `abilities` needs no network."""
        if grants == self.grants:
            return
        self.use_grants(grants)
        if not (self.is_unsaved or self.suffix):
            with scope.tenant(self.tenant_id):
                same = StoreConnection.objects.filter(
                    address=self.address, last_four=self.last_four
                )
                same.update(grants=sorted(grants))

    def tracking_health(self) -> AbstractContextManager[None]:
        if self.is_unsaved or self.suffix:
            return nullcontext()
        return health.tracking(self.tenant_id, self.platform)

    @staticmethod
    @abstractmethod
    def clean_url(typed: str) -> str:
        """The store's address in its standard form. Raises `Invalid` if it is not one."""

    @abstractmethod
    def problems(self) -> list[str]:
        """What the merchant must fix before the connection can be used."""

    @abstractmethod
    def order(self, number: str, email: str | None = None) -> Order | None: ...

    @abstractmethod
    def orders_for(self, email: str, limit: int | None = None) -> list[Order]: ...

    @abstractmethod
    def customer_summary(self, email: str) -> CustomerSummary | None: ...

    @abstractmethod
    def search(self, text: str, limit: int) -> SearchResults: ...

    @abstractmethod
    def admin_url(self, order: Order) -> str: ...

    @abstractmethod
    def find_refund(self, refund: RefundInstruction) -> Refund | None: ...

    @abstractmethod
    def refund(self, refund: RefundInstruction) -> None: ...

    @abstractmethod
    def find_change(self, order: ChangeInstruction) -> Outcome | None: ...

    @abstractmethod
    def change(self, order: ChangeInstruction) -> str: ...

    def refund_history(self, email: str) -> list[Order]:
        return self.orders_for(email)

    def refresh(self, order: Order, others: list[Order]) -> bool:
        return False

    def account(self, email: str) -> Account | None:
        return None

    @abstractmethod
    def makes_discounts_in(self, currency: str) -> bool: ...

    def products(self, ids: Collection[str]) -> list[Product]:
        return []

    def search_products(self, words: list[str], limit: int) -> list[Product]:
        return []

    def normalise_address(self, address: Address) -> Address:
        return addresses.with_iso_codes(address)

    def route_for(self, order: Order, payment_id: str, method_id: str, amount: int) -> str | None:
        payment = next(payment for payment in order.payments if payment.id == payment_id)
        return payment.intent if payment.is_at_provider and method_id == payment.method_id else None

    def route_for_change(self, order: Order) -> str | None:
        return order.id or ACCOUNT_ROUTE

    def record_manual_refund(self, refund: RefundInstruction, reference: str) -> None:  # noqa: B027
        """Nothing to record: the refund is read from the store."""

    def record_manual_change(self, order: ChangeInstruction, reference: str) -> None:  # noqa: B027
        """Nothing to record: the change is read from the store."""


def find_key(text: str | None) -> str | None:
    match = IDEMPOTENCY_KEY.search(text or "")
    return match[0] if match else None


def call(
    platform: Platform, method: str, url: str, send_by: datetime | None = None, **options: Any
) -> outbound.Response:
    if send_by and timezone.now() > send_by:
        raise StoreBusy(f"{platform.label} was too slow, so the request was not sent.")
    try:
        return outbound.request(method, url, seconds=settings.MAKEGOOD_STORE_TIMEOUT, **options)
    except outbound.RequestFailed as error:
        kind = StoreBusy if isinstance(error, outbound.NotSent) else StoreUnavailable
        raise kind(f"{platform.label} could not be reached. {error}") from None


@contextmanager
def parsing_response(platform: Platform) -> Iterator[None]:
    """A plugin, a firewall or a fault can answer with anything, even under HTTP 200."""
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError) as error:
        raise StoreUnavailable(f"{platform.label} gave an unreadable answer.") from error


@contextmanager
def before_write() -> Iterator[None]:
    """If a read before a write fails, the write was not sent, so it is safe to retry."""
    try:
        yield
    except StoreUnavailable as error:
        raise StoreBusy(str(error)) from None
