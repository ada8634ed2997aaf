"""Money is an integer of minor units beside its currency."""

from dataclasses import dataclass
from decimal import Decimal

from babel.numbers import format_currency, get_currency_precision


@dataclass(frozen=True)
class Money:
    minor: int
    currency: str

    @classmethod
    def of(cls, amount: Decimal, currency: str) -> "Money":
        """Never rounds: an amount that the currency cannot express is an error."""
        places = get_currency_precision(currency)
        if amount != round(amount, places):
            raise ValueError(f"{amount} has more than the {places} decimal places of {currency}")
        return cls(int(amount.scaleb(places)), currency)

    @property
    def decimal(self) -> Decimal:
        return Decimal(self.minor).scaleb(-get_currency_precision(self.currency))

    def __str__(self) -> str:
        return format_currency(self.decimal, self.currency, locale="en_US")


def share_out(total: int, weights: list[int]) -> list[int]:
    """Split `total` in proportion to `weights`, so that the parts add up to it exactly."""
    whole = sum(weights)
    parts, running, given = [], 0, 0
    for weight in weights:
        running += weight
        reached = total * running // whole if whole else 0
        parts.append(reached - given)
        given = reached
    return parts
