"""The exact effect of a request, as the customer and staff are shown it."""

import hashlib
import json
from dataclasses import dataclass

from accounts.refusals import Invalid
from approvals.policy import Category, Frozen


class CannotQuote(Invalid):
    """The order does not allow it. The message is fit for the customer and the model."""


class Item(Frozen):
    item_id: str
    name: str
    detail: str
    quantity: int
    amount: int


class Effect(Frozen):
    items: tuple[Item, ...] = ()
    shipping: int = 0
    category: Category = Category.OTHER
    basis: str = ""  # A fingerprint of the prices that the amounts were worked out from.

    @property
    def itemised(self) -> bool:
        return bool(self.items or self.shipping)


@dataclass(frozen=True)
class Share:
    payment_id: str
    method_id: str
    label: str
    amount: int


@dataclass(frozen=True)
class Quote:
    effect: Effect
    shares: tuple[Share, ...]

    @property
    def amount(self) -> int:
        return sum(share.amount for share in self.shares)


def fingerprint(*terms: object) -> str:
    return hashlib.sha256(json.dumps(terms, sort_keys=True, default=str).encode()).hexdigest()
