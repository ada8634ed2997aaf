"""Staff's search, a customer's lifetime spend and the link to the admin, in each store."""

import pytest

from stores.customers import Contact
from stores.money import Money
from stores.woocommerce import lookup as woocommerce_lookup
from tests.stores.tills import STORES, open_till
from tests.support.records import ALICE, BOB, HOME, charge, order, refund

CARA = "cara@example.com"


@pytest.fixture(params=STORES)
def till(request):
    return open_till(request)


def test_orders_and_customers_are_found_and_spend_is_net_in_each_currency(till):
    first, _, _ = (
        till.sell(row)["number"]
        for row in (
            order("#71", CARA, {"Lamp": "240", "Mug": "20"}),
            order("#72", CARA, {"Rug": "80"}, currency="EUR"),
            order("#73", f"o{CARA}", {"Vase": "5"}),
        )
    )
    till.carry_out(till.shop.draft("Mug", order=first))
    store = till.shop.store
    [match] = store.search(f"#{first.lstrip('#')}", 25).orders
    assert (match.contact.email, match.total) == (CARA, Money(260_00, "USD"))
    assert [one.email for one in store.search(CARA.upper(), 25).contacts] == [CARA]
    assert store.search('nobody" OR "a', 25).orders == ()
    summary = store.customer_summary(CARA)
    assert (summary.order_count, summary.has_more) == (2, False)
    assert summary.spend == (Money(240_00, "USD"), Money(80_00, "EUR"))
    assert store.customer_summary("nobody@example.com") is None


def test_the_built_in_store_finds_names_as_they_are_now_and_none_that_was_erased(still_shop):
    still_shop.load(customers=[{"email": BOB, "name": "Bob Müller"}])
    assert still_shop.store.search("mull bo", 25).contacts == (Contact(BOB, "Bob Müller"),)
    assert still_shop.store.search("birk", 25).contacts == ()
    still_shop.erase(BOB)
    assert still_shop.store.search("bob", 25).contacts == ()


def test_the_built_in_stores_spend_counts_the_files_refunds_and_later_charges(still_shop):
    returned = order("#7", payments=[charge("240"), refund("40")])
    still_shop.load(orders=[returned, order("#8", status="unfulfilled")])
    swap = still_shop.request("payment_change", order_number="8", payment_method_id="paypal")
    assert still_shop.pay(swap).state == "verified"
    assert still_shop.store.customer_summary(ALICE).spend == (Money(870_00, "USD"),)


def test_spend_counts_a_refund_that_only_stripe_lists(real_shop, stripe):
    paid = order("#7", CARA, payments=[charge("240", intent="pi_7")])
    real_shop.connect_stripe(stripe, paid).refund("pi_7", 30_00)
    real_shop.store.read_payment("pi_7")
    assert real_shop.store.customer_summary(CARA).spend == (Money(210_00, "USD"),)


def test_shopify_finds_a_name_and_says_when_it_hides_old_orders(real_shop, open_shopify):
    books = real_shop.connect(open_shopify(), order("#7", address=HOME), order("#8", BOB))
    store = real_shop.store
    assert store.search("ada amsel", 25).contacts == (Contact(ALICE, "Ada Amsel"),)
    by_town = store.search("boston", 25)
    assert (len(by_town.orders), by_town.contacts) == (1, ())
    found = store.order("7")
    assert store.admin_url(found) == f"https://{books.address}/admin/orders/{found.id}"
    assert store.customer_summary(ALICE).days_visible == 60
    books.scopes = (*books.scopes, "read_all_orders")
    assert not store.customer_summary(ALICE).is_partial


def test_woocommerce_finds_a_name_and_says_when_it_counts_only_some(
    real_shop, open_woocommerce, monkeypatch
):
    books = real_shop.connect(open_woocommerce(), order("#7"), order("#8"))
    for given in books.orders.values():
        given["billing"] |= {"first_name": "Ada", "last_name": "Amsel"}
    store = real_shop.store
    assert store.search("Ada Amsel", 25).contacts == (Contact(ALICE, "Ada Amsel"),)
    found = store.orders_for(ALICE)[0]
    assert (
        store.admin_url(found) == f"{books.address}/wp-admin/post.php?post={found.id}&action=edit"
    )
    monkeypatch.setattr(woocommerce_lookup, "MAX_COUNTED", 1)
    summary = store.customer_summary(ALICE)
    assert (summary.spend, summary.is_partial) == ((Money(240_00, "USD"),), True)
