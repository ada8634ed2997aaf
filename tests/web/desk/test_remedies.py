"""Promises and the remedies that pay no cash, on the desk and by API."""

import csv
import io
from datetime import datetime

import pytest

from accounts.models import AuditEntry
from approvals.models import Action
from operations.provisioning import automatic_rules
from tests.support.parcels import parcel, shipped
from tests.support.records import ALICE, HOME, charge, order, refund
from tests.support.shop import Shop

LOST = {"item_ids": ["lamp"], "category": "not_received", "reason": "Not here"}
BROKEN = {"order_number": "1001", "category": "damaged", "reason": "It broke"}


def reach(shop, state, kind, **request):
    action = shop.confirm(shop.request(kind, **request))
    if action.state == "awaiting_staff" != state:
        shop.approve(action)
    shop.api.reaches({"id": action.id}, state)
    return shop.api.get(f"/actions/{action.id}")


def promise(shop, number="7", due=2):
    shop.load(orders=[shipped(f"#{number}", parcel(due, number=f"JD0{number}"))])
    return reach(shop, "scheduled", "replacement", order_number=number, **LOST)


def text(shop, path):
    return " ".join(shop.desk().get(path).raise_for_status().text.split())


def with_a_bonus(shop):
    shop.set_policy(**dict(automatic_rules(100_000)) | {"store_credit_bonus_percent": 10})


def test_promises_are_listed_soonest_first_with_their_dates_and_parcels(shop):
    promise(shop, "7", due=9)
    sooner = promise(shop, "8", due=2)
    page = text(shop, "approvals/?view=promised")
    assert page.index("DHL JD08") < page.index("DHL JD07")
    assert f"Due {datetime.fromisoformat(sooner['due_at']):%a %-d %b}" in page
    assert "Nothing is waiting" in text(shop, "approvals/")


@pytest.mark.parametrize("by_api", [False, True])
@pytest.mark.parametrize(
    ("button", "route", "state"), [("now", "do-now", "verified"), ("cancel", "cancel", "withdrawn")]
)
def test_staff_do_it_now_or_cancel_it(shop, button, route, state, by_api):
    action = promise(shop)

    def press(digest):
        if by_api:
            return shop.api.post(f"/actions/{action['id']}/{route}", {"digest": digest})
        return shop.desk().post(f"approvals/{action['id']}/decide/", decision=button, digest=digest)

    assert press("stale").status_code == 409
    assert press(action["digest"]).status_code == (200 if by_api else 302)
    shop.api.reaches(action, state)
    assert len(shop.store.order("7").replacements) == (state == "verified")


def test_a_replacements_refund_shows_the_first_order_and_is_paid_from_it(shop):
    listed, paid = [{"number": "#9", "item_ids": ["lamp"]}], [charge("40"), refund("5")]
    first = order("#7", items={"Lamp": "30", "Mug": "10"}, payments=paid, replacements=listed)
    shop.load(orders=[first, order("#9", items={"Lamp": "30"}, discount="30", payments=[])])
    wanted = {"order_number": "9", "item_ids": ["lamp"], "category": "damaged", "reason": "Again"}
    action = shop.confirm(shop.request("refund", **wanted))
    page = text(shop, path := f"approvals/{action.id}/")
    assert "From your payment for order #7" in page
    assert "itself a replacement" in page
    shop.desk().post(f"{path}decide/", decision="approve", digest=action.digest)
    shop.api.reaches({"id": action.id}, "verified")
    assert shop.refunds("7") == ["5.00", "30.00"]


def test_a_request_says_that_approving_it_makes_a_promise(shop):
    shop.set_policy()
    shop.load(orders=[shipped("#7", parcel(2))])
    action = reach(shop, "awaiting_staff", "refund", order_number="7", **LOST)
    assert "Approving makes a promise" in text(shop, f"approvals/{action['id']}/")
    other = reach(shop, "awaiting_staff", "refund", item_ids=["mug"], **BROKEN)
    assert "Approving makes a promise" not in text(shop, f"approvals/{other['id']}/")


def test_a_promises_receipt_has_its_date_and_when_its_approval_runs_out(shop):
    [card] = shop.api.actions(run := shop.api.ask_for_refund())
    action = promise(shop, due=30)
    with shop.scope():  # A receipt needs a real run.
        Action.objects.filter(pk=action["id"]).update(run_id=run["id"])
        lapses_at = Action.find(pk=action["id"]).lapses_at
    receipt = shop.api.get(f"/actions/{action['id']}/receipt")
    assert receipt["valid_until"] < receipt["due_at"] < receipt["lapses_at"]
    page = text(shop, f"approvals/{action['id']}/receipt/")
    assert f"Approval valid until</dt> <dd> {lapses_at:%-d %b %Y}" in page
    assert "Promised for" not in text(shop, f"approvals/{card['id']}/receipt/")

    shop.api.send("POST", f"/actions/{action['id']}/do-now", {"digest": action["digest"]})
    shop.api.reaches(action, "verified")
    after = shop.api.get(f"/actions/{action['id']}/receipt")
    assert (after["due_at"], after["lapses_at"]) == (receipt["due_at"], receipt["lapses_at"])
    assert receipt["brought_forward_at"] is None
    assert after["approvals"] == receipt["approvals"]
    with shop.scope():
        assert AuditEntry.objects.filter(event="action.brought_forward").count() == 1
    for path in ("", "receipt/"):
        assert "Brought forward <span" in text(shop, f"approvals/{action['id']}/{path}")
    page = text(shop, f"approvals/{action['id']}/receipt/")
    for label, name in (("Promised for", "due_at"), ("Brought forward to", "brought_forward_at")):
        assert f"{label}</dt> <dd> {datetime.fromisoformat(after[name]):%-d %b %Y}" in page


def test_the_shop_is_told_exactly_what_to_make_by_hand(site):
    with_a_bonus(shop := Shop(site=site, sandbox=False))
    shop.load(orders=[order("#1001", items={"Lamp": "240", "Mug": "20"}, address=HOME)])
    again = reach(shop, "awaiting_shop", "replacement", item_ids=["mug"], **BROKEN)
    page = text(shop, f"approvals/{again['id']}/")
    assert f"Create an order for {ALICE}, with no charge for items or shipping: 1 × Mug" in page
    assert f"Ship it to {HOME['address1']}" in page
    assert again["change"]["units"][0]["quantity"] == 1

    code = reach(shop, "awaiting_shop", "discount", amount="5", **BROKEN)
    page = text(shop, f"approvals/{code['id']}/")
    assert f"Create the discount code {code['discount_code']}" in page
    assert "take $5.00 off one order, once" in page

    credit = reach(shop, "awaiting_shop", "refund", item_ids=["lamp"], to="store_credit", **BROKEN)
    assert "I have given $264.00 in store credit" in text(shop, f"approvals/{credit['id']}/")
    assert credit["bonus"] == "24.00"


def test_reports_keep_cash_apart_from_the_rest_even_after_an_erasure(shop):
    with_a_bonus(shop)
    reach(shop, "verified", "refund", item_ids=["mug"], **BROKEN)
    reach(shop, "verified", "refund", item_ids=["lamp"], to="store_credit", **BROKEN)
    reach(shop, "verified", "replacement", item_ids=["mug"], **BROKEN)
    reach(shop, "verified", "discount", amount="5", **BROKEN)
    shop.erase(ALICE)

    def rows(table, *columns):
        found = csv.DictReader(io.StringIO(shop.desk().get(f"reports/{table}.csv").text))
        return [tuple(row[name] for name in columns) for row in found]

    assert rows("refunds", "Kind", "Amount") == [("refund", "20.00")]
    assert rows("remedies", "Remedy", "Worth", "Bonus") == [
        ("store_credit", "240.00", "24.00"),
        ("replacement", "20.00", "0.00"),
        ("discount", "5.00", "0.00"),
    ]
    page = text(shop, "reports/")
    assert "<dt>Refunded</dt> <dd> $20.00 </dd>" in page
    assert "Worth $289.00 in all" in page


def test_a_message_is_sent_only_with_a_rejection(shop):
    action = reach(shop, "awaiting_staff", "refund", item_ids=["lamp"], **BROKEN)
    path, form = f"approvals/{action['id']}/decide/", {"digest": action["digest"]}
    refused = shop.desk().post(path, **form, decision="approve", message="It is not ours")
    assert (refused.status_code, "It is not ours" in refused.text) == (422, True)
    shop.desk().post(path, **form, decision="reject", message="It is not ours", note="Private")
    assert "“It is not ours”" in shop.api.get(f"/actions/{action['id']}")["status"]
    assert "Private" not in str(shop.api.events(action))
