"""Store credit and discount codes."""

from dataclasses import replace

import pytest
from django.utils import timezone

from approvals.drafting.quotes import CannotQuote
from stores import changes
from stores.interface import RefundInstruction, StoreRefused
from stores.money import Money
from tests.stores.shopify.instructions import asking, causes
from tests.support.records import ALICE, LAMP_ORDER, charge, order


@pytest.fixture
def books(real_shop, open_shopify):
    return real_shop.connect(open_shopify(), LAMP_ORDER)


def to_credit(shop, *items, **request):
    return shop.pay(shop.draft(*items, to="store_credit", **request))


def code(shop, **request):
    return shop.pay(shop.request("discount", amount="7.50", reason="Late", **request))


@pytest.mark.parametrize("faults", [[], ["drop_after"], ["500"]])
def test_a_refund_to_store_credit_is_made_once_and_uses_up_the_payment(real_shop, books, faults):
    books.faults = list(faults)
    action = real_shop.advance(to_credit(real_shop, "Lamp"))
    assert (action.state, books.credit(ALICE)) == ("verified", 240_00)
    found = real_shop.store.order("1001")
    assert [(r.amount, r.to_store_credit) for r in found.refunds] == [(240_00, True)]
    assert (found.lines[0].refunded, found.refunded_outside) == (1, 0)
    with pytest.raises(CannotQuote, match=r"only \$40\.00"):
        real_shop.draft(amount="40.01")
    assert real_shop.pay(real_shop.draft("Mug", "Mug")).state == "verified"
    assert [r.to_store_credit for r in real_shop.store.order("1001").refunds] == [True, False]


def test_credit_that_the_shop_gave_is_not_paid_again_in_cash(real_shop, books):
    books.credit_by_hand("#1001", "270")
    [refund] = real_shop.store.order("1001").outside_refunds
    assert (refund.amount, refund.to_store_credit) == (270_00, True)
    with pytest.raises(CannotQuote, match=r"only \$10\.00"):
        real_shop.draft(amount="10.01")


def test_credit_comes_off_the_payment_that_it_names_even_a_manual_one(real_shop, books):
    books.add(order("#5", items={"Rug": "100"}, payments=[charge("30"), charge("70", "bank")]))
    found = real_shop.store.order("5")
    bank, key = found.payments[1], asking(real_shop, "5", changes.Cancel()).key
    sent = RefundInstruction(
        key=key,
        action_id="1",
        order_number="5",
        route=real_shop.store.route_for(found, bank.id, "store_credit", 20_00),
        payment_id=bank.id,
        method_id="store_credit",
        money=Money(20_00, "USD"),
        asked_at=timezone.now(),
    )
    with pytest.raises(StoreRefused, match="bonus"):
        real_shop.store.refund(replace(sent, bonus=2_00))
    real_shop.store.refund(sent)
    assert [one.refundable for one in real_shop.store.order("5").payments] == [30_00, 50_00]
    assert books.credit(ALICE) == 20_00


def test_an_order_with_no_customer_cannot_be_refunded_to_credit(real_shop, books):
    books.add(order("#5", items={"Pen": "5"}, guest=True))
    action = to_credit(real_shop, "Pen", order="5")
    assert (action.state, "no customer" in causes(action), books.posts) == ("failed", True, [])


@pytest.mark.parametrize(("faults", "number"), [([], None), (["drop_after"], "1001")])
def test_a_code_is_made_once_for_one_use_by_this_customer(real_shop, books, faults, number):
    books.faults = list(faults)
    action = real_shop.advance(code(real_shop, order_number=number))
    [leg], [made] = action.legs.all(), books.discounts.values()
    assert (action.state, len(books.posts)) == ("verified", 1)
    assert leg.reference == made["code"] == changes.discount_code(leg.key)
    assert made["context"] == {"customers": {"add": [books.customers[ALICE]["id"]]}}
    value = made["customerGets"]["value"]["discountAmount"]
    assert (made["usageLimit"], value) == (1, {"amount": "7.50", "appliesOnEachItem": False})


def test_a_code_for_somebody_whom_shopify_does_not_know_is_still_single_use(real_shop, books):
    books.customers.clear()
    assert code(real_shop).state == "verified"
    [made] = books.discounts.values()
    assert (made["context"], made["usageLimit"]) == ({"all": "ALL"}, 1)


def test_a_code_in_another_currency_than_the_shops_gets_no_card(real_shop, books):
    books.currency = "CAD"
    with pytest.raises(CannotQuote, match="cannot make a discount code in USD"):
        code(real_shop)
    assert books.posts == []
