import json

import pytest
from django.test import override_settings

from accounts.refusals import Invalid
from approvals import settling
from approvals.quotes import CannotQuote
from stores import connections
from stores.interface import StoreUnavailable
from stores.woocommerce import orders
from stores.woocommerce.store import WooCommerceStore
from tests.support import outside
from tests.support.records import ALICE, LAMP_ORDER, order


@pytest.fixture
def books(real_shop, open_woocommerce):
    books = real_shop.connect(open_woocommerce(), LAMP_ORDER)
    books.posts.clear()
    return books


def test_the_documented_order_and_refund_are_understood():
    given, refund = (
        json.loads(outside.needed(f"woocommerce/{name}.json").read_text())
        for name in ("order", "refund")
    )
    found = orders.as_order(given, [refund])
    assert (found.paid, found.shipping, found.status) == (29_35, 10_00, "unfulfilled")
    assert [found.worth(line.item_id, line.quantity) for line in found.lines] == [6_45, 12_90]
    assert found.lines[1].name.startswith("Ship Your Idea \N{EN DASH} Color")
    assert found.refunded_outside == 10_00


@pytest.mark.parametrize(
    ("fault", "gone"),
    [("drop_before", []), ("500", []), ("page", []), ("crash", []), ("gateway_timeout", [240_00])],
)
def test_a_refund_in_doubt_is_never_sent_again_and_goes_to_a_person(real_shop, books, fault, gone):
    books.faults = [fault]
    action = real_shop.pay(real_shop.draft("Lamp"))
    sent = len(books.posts)
    real_shop.pass_send_deadlines()
    assert (real_shop.advance(action).state, real_shop.inbox()) == ("unknown", ["unknown"])
    assert (len(books.posts), books.gone("#1001")) == (sent, gone)
    with pytest.raises(CannotQuote):
        real_shop.draft(amount="41")
    settling.settle(action.id, paid=False, reference="", by=real_shop.owner)
    assert "closed in doubt" in real_shop.confirm(real_shop.draft("Mug")).reasons[-1]


def test_a_refusal_before_the_gateway_is_a_failure(real_shop, books, monkeypatch):
    refund = WooCommerceStore.refund

    def after_a_colleague(*call):
        books.refund_by_hand("#1001", "270")
        refund(*call)

    monkeypatch.setattr(WooCommerceStore, "refund", after_a_colleague)
    action = real_shop.pay(real_shop.draft("Mug"))
    assert (action.state, action.reasons) == (
        "failed",
        ["WooCommerce said: Invalid refund amount."],
    )


def test_a_refund_names_its_items_and_tax_and_restocks_nothing(real_shop, books):
    books.add(order("#5", items={"Pen": ("10", 2)}, tax="2"))
    real_shop.pay(real_shop.draft("Pen", order="#5"))
    [(_, sent)] = books.posts
    [line] = sent["line_items"]
    assert (sent["amount"], sent["api_restock"], line["quantity"]) == ("11.00", False, 1)
    assert (line["refund_total"], line["refund_tax"]) == (
        "10.00",
        [{"id": 75, "refund_total": "1.00"}],
    )


def test_a_refund_is_found_on_a_later_page(real_shop, books):
    books.faults = ["drop_after"]
    action = real_shop.pay(real_shop.draft("Mug"))
    for _ in range(100):
        books.refund_by_hand("#1001", "0.01")
    assert real_shop.advance(action).state == "verified"


def test_an_id_is_not_taken_for_a_number(real_shop, books):
    known = books.named("#1001")
    assert real_shop.store.order(str(known["id"]), ALICE) is None
    known["number"] = str(known["id"])
    assert real_shop.store.order(str(known["id"]), ALICE).paid == 280_00
    known["status"] = "trash"
    assert real_shop.store.order(str(known["id"]), ALICE) is None


def test_the_test_names_a_key_that_cannot_write(real_shop, books):
    books.can_write = False
    assert "Read/Write" in connections.check(real_shop.id, "woocommerce")[0]


def test_a_site_on_a_private_address_is_refused_by_default(real_shop, open_woocommerce):
    books = open_woocommerce()
    books.address = books.address.replace("127.0.0.1", "localhost")
    with (
        override_settings(MAKEGOOD_ALLOWED_NETWORKS=[]),
        pytest.raises(StoreUnavailable, match="private address"),
    ):
        real_shop.connect(books)


@pytest.mark.parametrize(
    "typed", ["http://a.example", "https://u:p@a.example", "a.example/?x", " "]
)
def test_only_a_plain_https_address_is_accepted(typed):
    assert WooCommerceStore.checked_address("A.example/shop/wp-admin/") == "https://a.example/shop"
    with pytest.raises(Invalid):
        WooCommerceStore.checked_address(typed)
