from dataclasses import replace
from decimal import Decimal

import pytest

from stores import changes, remote
from stores.interface import StoreRefused
from stores.orders import Order
from tests.stores.woocommerce.instructions import instruction, make
from tests.support.records import ALICE


def goodwill(currency="USD"):
    change = changes.CreateDiscount(amount=7_50, currency=currency)
    asked = instruction(Order.for_account(ALICE, currency), change)
    return replace(asked, route=remote.ACCOUNT_ROUTE)


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_discount_is_one_coupon_for_one_use_by_this_customer(real_shop, books, lose, is_lost):
    asked = goodwill()
    code = make(real_shop.store, asked, is_lost and lose)
    with pytest.raises(StoreRefused, match="already exists"):
        real_shop.store.change(asked)
    [coupon] = books.call("GET", "coupons", code=code)
    assert (code, Decimal(coupon["amount"])) == (changes.discount_code(asked.key), Decimal("7.5"))
    assert (coupon["discount_type"], coupon["usage_limit"]) == ("fixed_cart", 1)
    assert coupon["email_restrictions"] == [ALICE]


def test_a_discount_in_another_currency_is_refused(real_shop, books):
    asked = goodwill("EUR")
    assert [real_shop.store.makes_discounts_in(one) for one in ("USD", "EUR")] == [True, False]
    with pytest.raises(StoreRefused, match="in USD, and not in EUR"):
        real_shop.store.change(asked)
    assert real_shop.store.find_change(asked) is None


def test_a_shop_that_takes_no_coupons_is_not_given_one(real_shop, books):
    asked, setting = goodwill(), "settings/general/woocommerce_enable_coupons"
    books.call("POST", setting, {"value": "no"})
    try:
        assert not real_shop.store.makes_discounts_in("USD")
        assert real_shop.store.find_change(asked) is None
        with pytest.raises(StoreRefused, match="turned off"):
            real_shop.store.change(asked)
    finally:
        books.call("POST", setting, {"value": "yes"})
    assert real_shop.store.find_change(asked) is None
