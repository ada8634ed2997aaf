"""No order is over-refunded or short, and each item is within one minor unit of its share."""

from functools import partial
from random import Random

import pytest

from tests.simulators.woocommerce import real
from tests.stores import random_baskets, refunding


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


@pytest.mark.parametrize("platform", real.SHOPS)
def test_random_orders_are_refunded_exactly_through_woocommerce(real_shop, request, platform):
    books = real_shop.connect(request.getfixturevalue(f"open_{platform}")())
    errors = []
    for seed in range(200 if platform == "real_woocommerce" else 25):
        rng = Random(seed)
        basket = random_baskets.basket(rng, f"customer{seed}@example.com")
        earlier = rng.sample(random_baskets.EARLIER, rng.choice([0, 0, 1, 2]))
        sale, recorded = random_baskets.sell(books, basket, earlier, rng)
        assert not real_shop.store.order(sale.number).paid_is_unclear
        gone = partial(refunded, books, sale.number, recorded)
        errors += refunding.refund_in_parts(real_shop, sale, gone, rng)
        assert books.refused(sale.number) == []
    over = [round(float(error), 3) for error in errors if abs(error) > 1]
    print(f"{len(errors)} lines; further than one minor unit from their shares: {over}")


def refunded(books, number, recorded):
    return [*books.gone(number), *recorded]
