"""One order of Shopify's export, as the shop file has it."""

import re
from dataclasses import dataclass
from typing import Any

from stores import shopfile, spelling
from stores.imports.habits import Habits
from stores.money import Money, places_of
from stores.orders import Status

REQUIRED = (
    "Name", "Email", "Financial Status", "Fulfillment Status", "Currency", "Total",
    "Lineitem quantity", "Lineitem name", "Lineitem price",
)  # fmt: skip
AMOUNTS = {
    "Subtotal", "Shipping", "Taxes", "Total", "Discount Amount", "Refunded Amount",
    "Outstanding Balance", "Lineitem price", "Lineitem discount", "Duties",
}  # fmt: skip
DATES = {"Created at"}
ADDRESS = {
    "address1": "Shipping Address1",
    "address2": "Shipping Address2",
    "city": "Shipping City",
    "state": "Shipping Province",
    "zip": "Shipping Zip",
    "country": "Shipping Country",
}
COLUMNS = {*REQUIRED, *AMOUNTS, *DATES, *ADDRESS.values()}
COLUMNS |= {"Cancelled at", "Billing Name", "Payment Method", "Lineitem sku"}

PAID = ("paid", "partially_paid", "partially_refunded", "refunded")
UNPAID = ("pending", "authorized", "voided", "expired", "unpaid", "due")
STATUSES = {
    "unfulfilled": Status.UNFULFILLED,
    "fulfilled": Status.SHIPPED,
    "partial": Status.SHIPPED,
    "partially_fulfilled": Status.SHIPPED,
    "restocked": Status.CANCELLED,
}
ROUNDED = re.compile(r"\d[.,]?\d*E\+\d+")


class LeftOut(Exception):
    """A real export can hold it, and Makegood cannot serve it."""


@dataclass(frozen=True)
class Rows:
    number: int
    rows: list[dict[str, str]]

    @property
    def name(self) -> str:
        return self.rows[0]["Name"].removeprefix("'")

    def cell(self, column: str) -> str:
        """One of the order's own, on whichever row it is."""
        values = {row[column] for row in self.rows if column in row}
        if len(values) > 1 and len({value.casefold() for value in values}) > 1:
            raise ValueError(f"its rows disagree about “{column}”")
        return min(values, default="").removeprefix("'")

    def needed(self, column: str) -> str:
        if not (value := self.cell(column)):
            raise ValueError(f"“{column}” is empty")
        return value

    def word(self, column: str, known: Any) -> str:
        if (word := re.sub(r"[ -]", "_", self.needed(column).lower())) not in known:
            raise ValueError(f"“{column}”: {word[:40]!r} is not one of Shopify's")
        return word


@dataclass(frozen=True)
class Figures:
    currency: str
    habits: Habits

    def minor(self, column: str, cell: str | None) -> int:
        try:
            amount = self.habits.amount(cell or "0", places_of(self.currency))
            if amount < 0 and column != "Outstanding Balance":
                raise ValueError(f"{amount} is below zero")
            return Money.of(amount, self.currency).minor
        except (ValueError, ArithmeticError) as error:
            cause = error if isinstance(error, ValueError) else "it is too large"
            raise ValueError(f"“{column}”: {cause}") from None

    def decimal(self, minor: int) -> object:
        return Money(minor, self.currency).decimal


def as_order(rows: Rows, habits: Habits) -> shopfile.Order:
    if ROUNDED.fullmatch(rows.name):
        raise ValueError("a spreadsheet has rounded its number; format “Name” as text")
    figures = Figures(spelling.currency(rows.needed("Currency")), habits)
    status = STATUSES[rows.word("Fulfillment Status", STATUSES)]
    address = {name: rows.cell(column) for name, column in ADDRESS.items()}
    fields = {
        "number": rows.name,
        "currency": figures.currency,
        "status": Status.CANCELLED if rows.cell("Cancelled at") else status,
        "tracks_delivery": False,
        "placed_at": habits.moment(rows.cell("Created at")),
        "address": address if any(address.values()) else None,
        "payments": _payments(rows, figures),
        **_prices(rows, figures),
    }
    if not (email := rows.cell("Email")):
        raise LeftOut("it has no email address, so no customer can sign in to it")
    return shopfile.Order.model_validate(fields | {"email": email})


def _payments(rows: Rows, figures: Figures) -> list[dict[str, object]]:
    status, method = rows.word("Financial Status", (*PAID, *UNPAID)), rows.cell("Payment Method")
    paid = figures.minor("Total", rows.needed("Total")) if status in PAID else 0
    if status == "partially_paid":
        paid -= figures.minor("Outstanding Balance", rows.needed("Outstanding Balance"))
    cell = rows.needed if status.endswith("refunded") else rows.cell
    refunded = figures.minor("Refunded Amount", cell("Refunded Amount"))
    if refunded > paid:
        raise LeftOut("more is refunded than was paid")
    return [
        {"kind": kind, "amount": figures.decimal(amount), "method_id": method[:200]}
        for kind, amount in (("charge", paid), ("refund", refunded))
        if amount
    ]


def _prices(rows: Rows, figures: Figures) -> dict[str, object]:
    """Items are refunded at what was paid for them, so the sums have to be understood."""
    total, shipping, tax, discount = (
        figures.minor(column, rows.cell(column))
        for column in ("Total", "Shipping", "Taxes", "Discount Amount")
    )
    total -= figures.minor("Duties", rows.cell("Duties"))
    lines = [_line(row, figures) for row in rows.rows]
    goods = sum(price * quantity for _, quantity, price, _ in lines)
    own_discounts = sum(off for *_, off in lines)
    subtotal = goods - discount
    if cell := rows.cell("Subtotal"):
        subtotal = figures.minor("Subtotal", cell)
    if not 0 <= goods - subtotal <= discount + own_discounts or subtotal > total:
        raise LeftOut("its items do not add up to its total")
    # What the items did not take of the discount was on the shipping.
    for off in (0, discount - goods + subtotal, discount + own_discounts - goods + subtotal):
        if 0 <= off <= shipping and total - subtotal - shipping + off in (0, tax):
            shipping -= off
            break
    if total < subtotal + shipping:
        raise LeftOut("its items and shipping come to more than its total")
    if tax and total > subtotal + shipping + tax:
        raise LeftOut("its total has a tip or a fee in it, so it is unclear if prices include tax")
    if own_discounts <= goods - subtotal:
        lines = [(row, n, price - min(price, off // n), 0) for row, n, price, off in lines]
    return {
        "lines": [
            {
                "item_id": _item_id(row),
                "name": row.get("Lineitem name"),
                "quantity": quantity,
                "unit_price": figures.decimal(price),
            }
            for row, quantity, price, _ in lines
        ],
        "shipping": figures.decimal(shipping),
        "tax": figures.decimal(tax),
        "tax_included": total < subtotal + shipping + tax,
        "discount": figures.decimal(sum(price * n for _, n, price, _ in lines) - subtotal),
    }


def _line(row: dict[str, str], figures: Figures) -> tuple[dict[str, str], int, int, int]:
    for column in ("Lineitem quantity", "Lineitem name", "Lineitem price"):
        if column not in row:
            raise ValueError(f"“{column}” is empty on one of its rows")
    if not (whole := re.fullmatch(r"([1-9]\d{0,5})([.,]00?)?", row["Lineitem quantity"])):
        raise ValueError(f"“Lineitem quantity”: {row['Lineitem quantity'][:20]!r} is not a count")
    price, off = (figures.minor(c, row.get(c)) for c in ("Lineitem price", "Lineitem discount"))
    return row, int(whole[1]), price, off


def _item_id(row: dict[str, str]) -> str:
    sku = row.get("Lineitem sku", "").removeprefix("'")
    if ROUNDED.fullmatch(sku):
        raise ValueError("a spreadsheet has rounded an SKU; format “Lineitem sku” as text")
    return (sku or row["Lineitem name"])[:200]
