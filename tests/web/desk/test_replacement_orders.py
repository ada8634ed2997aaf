"""Whoever pays a refund for a replacement is told which order it comes from."""

import csv
import io

import pytest
from django.utils.html import strip_tags

from approvals.models import Action
from approvals.review import alerts
from tests.agents.guided.test_remedies import DAMAGED, complain
from tests.support.records import order
from tests.support.shop import Shop
from tests.web.desk.test_remedies import reach, text

MUGS = {"items": {"Mug": "20", "Lamp": "30"}}
BROKEN = {"order_number": "8", "category": "damaged", "reason": "It broke"}


@pytest.fixture
def shop(site):
    shop = Shop(site=site, sandbox=False)
    listed = [{"number": "#8", "item_ids": ["mug", "lamp"]}]
    free = order("#8", **MUGS, discount="50", payments=[], status="unfulfilled")
    shop.load(orders=[order("#7", **MUGS, replacements=listed), free])
    return shop


def test_the_api_its_webhook_and_the_receipt_name_the_order_to_refund(shop):
    shop.load(orders=[order("#9", **MUGS)])
    for number, numbers in (("9", ("#9", None)), ("8", ("#8", "#7"))):
        [action] = shop.api.actions(complain(shop, "Mug", DAMAGED, about=f"order #{number}"))
        with shop.scope():
            payload = alerts.webhook_payload(Action.find(pk=action["id"]))
        for told in (action, payload, shop.api.get(f"/actions/{action['id']}/receipt")):
            assert (told["order_number"], told["original_order_number"]) == numbers
    assert "Order #8, a replacement for #7" in text(shop, f"approvals/{action['id']}/receipt/")


@pytest.mark.parametrize(
    ("kind", "units"), [("refund", ["mug"]), ("cancellation", ["mug"]), ("cancellation", None)]
)
def test_staff_are_told_to_refund_the_first_order(shop, kind, units):
    action = reach(shop, "awaiting_shop", kind, order_number="8", reason="No", item_ids=units)
    page = text(shop, f"approvals/{action['id']}/")
    assert "Book the refund on order #7, which paid for these items, and not on #8." in page
    figures = " ".join(strip_tags(page).split())
    assert "Paid for order #7 $50.00 Refunded so far on #7 $0.00" in figures
    with shop.scope():
        notice = alerts.detail(Action.find(pk=action["id"]))
    assert "order #8. The money comes from order #7." in notice


def test_the_list_of_refunds_gives_the_order_that_was_refunded(shop):
    action = reach(shop, "awaiting_shop", "refund", item_ids=["mug"], **BROKEN)
    shop.api.send(
        "POST", f"/actions/{action['id']}/complete", {"outcome": "done", "reference": "1"}
    )
    [row] = csv.DictReader(io.StringIO(shop.desk().get("reports/refunds.csv").text))
    assert row["Order"] == "#7"


def test_a_search_for_either_order_finds_the_replacements_request(shop):
    action = reach(shop, "awaiting_shop", "refund", item_ids=["mug"], **BROKEN)
    for number, is_found in (("%237", True), ("%238", True), ("%239", False)):
        assert (action["id"] in text(shop, f"approvals/?q=order+{number}+alice")) == is_found


def test_the_order_panel_marks_the_units_that_were_cancelled(shop):
    shop.load(orders=[order("#9", items={"Mug": ("20", 3), "Lamp": "30"}, status="unfulfilled")])
    wanted = {"order_number": "9", "reason": "No", "item_ids": ["mug", "lamp"]}
    action = reach(shop, "awaiting_shop", "cancellation", **wanted)
    shop.api.send(
        "POST", f"/actions/{action['id']}/complete", {"outcome": "done", "reference": "1"}
    )
    figures = " ".join(strip_tags(text(shop, f"approvals/{action['id']}/")).split())
    assert "Mug 1 cancelled 3 × $20.00 Lamp Cancelled $30.00" in figures
