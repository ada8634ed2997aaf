"""An order as every store reports it. Amounts are minor units of the order's currency."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from stores.money import Money, share_out


class Status(StrEnum):
    UNFULFILLED = "unfulfilled"
    SHIPPED = "shipped"
    DELIVERED = "delivered"
    CANCELLED = "cancelled"


class RefundStatus(StrEnum):
    PAID = "paid"
    PENDING = "pending"
    FAILED = "failed"


def match_key(number: str) -> str:
    """Numbers match whatever their letter case, spaces or leading #."""
    return "".join(number.split()).lstrip("#").casefold()


@dataclass(frozen=True)
class Line:
    item_id: str
    name: str
    quantity: int
    unit_price: int
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def detail(self) -> str:
        return ", ".join(self.options.values())[:200]


@dataclass(frozen=True)
class Payment:
    id: str
    method_id: str
    label: str
    amount: int
    refundable: int
    intent: str = ""  # Its id at the payment provider, as the order gives it.
    is_at_provider: bool = False  # The connected account was found to have it.


@dataclass(frozen=True)
class Refund:
    reference: str
    amount: int
    status: RefundStatus
    made_by: datetime  # The latest that it can have been made; some records carry no date.
    key: str | None = None  # Makegood's idempotency key. A refund made elsewhere has none.
    detail: str = ""  # Why it is pending, or failed.


@dataclass(frozen=True)
class Order:
    number: str
    email: str
    currency: str
    status: Status
    lines: tuple[Line, ...]
    payments: tuple[Payment, ...]
    refunds: tuple[Refund, ...] = ()
    shipping: int = 0
    tax: int = 0
    discount: int = 0
    returning: tuple[str, ...] = ()  # An item id for each unit in a return or an exchange.
    owed_for_returns: int = 0
    disputed: bool = False
    placed_at: datetime | None = None
    delivered_at: datetime | None = None
    delivery_date: date | None = None
    tracking: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return match_key(self.number)

    @property
    def paid(self) -> int:
        return sum(payment.amount for payment in self.payments)

    @property
    def refunded(self) -> int:
        return self.paid - sum(payment.refundable for payment in self.payments)

    @property
    def outside_refunds(self) -> list[Refund]:
        return [r for r in self.refunds if r.key is None and r.status != RefundStatus.FAILED]

    @property
    def refunded_outside(self) -> int:
        return sum(refund.amount for refund in self.outside_refunds)

    def money(self, minor: int) -> Money:
        return Money(minor, self.currency)

    def units_of(self, item_id: str) -> int:
        return sum(line.quantity for line in self.lines if line.item_id == item_id)

    def worth(self, item_id: str, units: int) -> int:
        """What the first so many units of an item cost, with their share of discount and tax."""
        prices = [line.unit_price * line.quantity for line in self.lines]
        goods = sum(prices) - self.discount
        # Where the prices alone make up what was paid, they already include the tax.
        tax = 0 if goods + self.shipping == self.paid else self.tax
        shares = share_out(max(0, goods + tax), prices)
        total = 0
        for line, share in zip(self.lines, shares, strict=True):
            if line.item_id == item_id:
                taken = min(units, line.quantity)
                total += share * taken // line.quantity
                units -= taken
        return total
