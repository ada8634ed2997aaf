"""An order that is partly cancelled is shown as what is left of it."""

from datetime import UTC

import pytest

from agents.tools import order_views
from tests.agents.guided.test_guided import last
from tests.stores import tills
from tests.support.records import ALICE, order

ROW = order("#8", items={"Lamp": "30", "Mug": ("10", 2)}, status="unfulfilled", shipping="5")


def cancel(shop, *items):
    item_ids = shop.ids("8", items) or None
    return shop.request("cancellation", order_number="8", reason="No", item_ids=item_ids)


@pytest.fixture(params=["builtin", "shopify", "woocommerce"])
def till(request):
    return tills.open_till(request)


def test_its_card_has_the_total_of_the_items_that_it_lists(till):
    till.sell(ROW)
    till.carry_out(cancel(shop := till.shop, "Mug"))
    [listed] = (one for one in shop.store.orders_for(ALICE) if one.key == "8")
    for read in (shop.store.order("8"), listed):
        card = order_views.order_card(read, UTC)
        assert (card["items"], card["total"], card["paid"]) == (["Lamp", "Mug"], "$45.00", "55.00")
    assert [row.label for row in cancel(shop).parsed_summary.rows[:2]] == ["Lamp", "Mug"]


def test_the_widget_and_the_picker_show_that_total_and_a_refund_leaves_it(shop):
    shop.load(orders=[ROW])
    for action in (cancel(shop, "Mug"), shop.draft("Mug")):
        shop.api.reaches({"id": shop.confirm(action).id}, "verified")
    picker = last(shop.api, shop.api.say("Where is my order?"))["picker"]
    totals = {one["number"]: one["total"] for one in picker["orders"]}
    assert (totals["#8"], totals["#1001"]) == ("$45.00", "$280.00")
    [shown] = shop.widget(ALICE).say("Where is order #8?").of("orders")[-1]["orders"]
    assert shown["total"] == "$45.00"
