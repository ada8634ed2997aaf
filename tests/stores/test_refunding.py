"""No order is over-refunded or short, and each item is within one minor unit of its share."""

from functools import partial
from random import Random

from tests.stores import refunding


def test_random_orders_are_refunded_exactly_through_stripe(real_shop, stripe):
    rng = Random(1)
    rows = {f"pi_{n}": refunding.random_order(rng, f"#5{n}", f"pi_{n}") for n in range(40)}
    for intent, row in rows.items():
        row["email"] = f"{intent}@example.com"
    account = real_shop.connect_stripe(stripe, *rows.values())
    for intent, row in rows.items():
        if rng.random() < 0.25:
            account.refund(intent, rng.randint(1, 40))
        sale = refunding.sale_of(row)
        refunding.refund_in_parts(real_shop, sale, partial(account.gone, intent), rng)
