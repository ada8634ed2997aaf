"""Stripe's minor units, which are not always ISO 4217's."""

from decimal import ROUND_DOWN, ROUND_UP, Decimal

from stores.money import Money, places_of

WHOLE = {
    "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA",
    "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF",
}  # fmt: skip
THOUSANDTHS = frozenset(["BHD", "JOD", "KWD", "OMR", "TND"])
# Stripe's own documentation gives two different units for it.
UNCLEAR = frozenset({"UGX"})


def _places(currency: str) -> int:
    return 0 if currency in WHOLE else 3 if currency in THOUSANDTHS else 2


def to_stripe(money: Money) -> int | None:
    """None if Stripe cannot be asked for exactly this amount."""
    amount = money.decimal.scaleb(_places(money.currency))
    step = 10 if money.currency in THOUSANDTHS else 1
    return None if money.currency in UNCLEAR or amount % step else int(amount)


def from_stripe(amount: int, currency: str, *, round_up: bool = False) -> int:
    """Our minor units. Stripe has cents in some currencies that we count in whole units."""
    minor = Decimal(amount).scaleb(places_of(currency) - _places(currency))
    return int(minor.to_integral_value(ROUND_UP if round_up else ROUND_DOWN))
