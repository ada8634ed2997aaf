"""Rows of a shop file."""

from decimal import Decimal

ALICE = "alice@example.com"
BOB = "bob@example.com"


def order(number, email=ALICE, items=None, **fields):
    """`items` gives each item's price, or its price and quantity. It is paid in full by card."""
    lines = []
    for name, price in (items or {"Lamp": "240.00"}).items():
        unit_price, quantity = price if isinstance(price, tuple) else (price, 1)
        lines.append(
            {"item_id": name.lower(), "name": name, "quantity": quantity, "unit_price": unit_price}
        )
    total = sum(Decimal(line["unit_price"]) * line["quantity"] for line in lines)
    total += Decimal(fields.get("shipping", 0)) + Decimal(fields.get("tax", 0))
    total -= Decimal(fields.get("discount", 0))
    return {
        "number": number,
        "email": email,
        "currency": "USD",
        "status": "delivered",
        "lines": lines,
        "payments": [charge(str(total))],
    } | fields


def charge(amount, method="visa", intent=None):
    paid = {"kind": "charge", "amount": amount, "method_id": method}
    return paid | ({"stripe_payment_intent": intent} if intent else {})


def refund(amount, method="visa", **fields):
    return {"kind": "refund", "amount": amount, "method_id": method, **fields}


def customer(email, name):
    return {
        "email": email,
        "name": name,
        "payment_methods": [
            {"id": "visa", "kind": "card", "label": "Visa 4242"},
            {"id": "gift", "kind": "gift_card", "balance": "5.00"},
        ],
    }


LAMP_ORDER = order("#1001", items={"Lamp": "240.00", "Mug": ("20.00", 2)})
STRIPE_ORDER = LAMP_ORDER | {"payments": [charge("280.00", intent="pi_1")]}
USUAL = {
    "customers": [customer(ALICE, "Alice Amsel"), customer(BOB, "Bob Birk")],
    "orders": [
        LAMP_ORDER,
        order("#1002", items={"Chair": "150.00"}, status="shipped", tracking=["ZX81"]),
        order("#2001", BOB, {"Telescope": "900.00"}),
    ],
}
