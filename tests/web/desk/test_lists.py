"""The desk's lists and set-up forms."""

import re

import pytest

from accounts import tenants
from accounts.models import Member
from tests.support.records import ALICE, BOB, order

LOOK = {"colour": "#ffd400", "side": "left"}
SUPPORT = {"time_zone": "Europe/Paris", "escalate_minutes": "5"}


def rows(desk, path):
    return re.findall(r"<span[^>]*>\s*<strong>(.*?)</strong>", desk.get(path).text)


def test_the_queue_filters_by_kind_and_by_what_one_may_approve(shop):
    shop.load(orders=[order("#5", status="unfulfilled")])
    shop.confirm(shop.draft("chair", order="#1002"))
    shop.confirm(shop.request("cancellation", order_number="5", reason="No"))
    clerk = shop.member()
    shop.desk().post(f"setup/team/{clerk.id}/limits/", limits="200 usd; 5 EUR")
    desk, cancel = shop.desk(clerk), "Cancel the order and refund $240.00"
    assert rows(desk, "approvals/") == [cancel, "Refund $150.00 to Visa 4242"]
    assert rows(desk, "approvals/?kind=cancellation") == [cancel]
    assert rows(desk, "approvals/?only=mine") == ["Refund $150.00 to Visa 4242"]
    assert rows(desk, "approvals/?only=expiring") == []


@pytest.mark.parametrize("typed", ["1,000 USD", "200", "5.555 USD", "5 ABC", "-1 USD"])
def test_a_limit_that_could_be_misread_is_refused_and_kept_in_its_field(shop, typed):
    clerk = shop.member()
    answer = shop.desk().post(f"setup/team/{clerk.id}/limits/", limits=typed)
    assert (answer.status_code, f'value="{typed}"' in answer.text) == (422, True)
    with shop.scope():
        assert Member.find(pk=clerk.id).limits == {}


def test_the_inbox_searches_all_that_was_said_and_filters_by_assignee(shop):
    clerk, desk = shop.member(), shop.desk()
    run = shop.api.say("My zither is out of tune")
    shop.api.say("Hello again", after=run)
    bobs = shop.api.say("Talk to a person", BOB)["conversation_id"]
    desk.post(f"conversations/{bobs}/assign/", to=str(clerk.id))
    desk.post(f"conversations/{bobs}/reply/", text="A quince grower", **{"as": "note"})
    for query, found in {
        "q=ZITHER": ["Alice Amsel"],
        "q=quince": ["Bob Birk"],
        "q=%25": [],
        "view=waiting": ["Bob Birk"],
        "view=mine": [],
        "status=agent": ["Alice Amsel"],
        f"assignee={clerk.id}": ["Bob Birk"],
        "assignee=nobody": ["Alice Amsel"],
    }.items():
        assert (query, rows(desk, f"conversations/?{query}")) == (query, found)
    assert rows(shop.desk(clerk), "conversations/?view=mine") == ["Bob Birk"]
    assert "assigned you" in shop.told(clerk)[0]


def test_approving_with_a_smaller_amount_typed_in_pays_nothing(shop):
    action = shop.confirm(shop.draft("lamp"))
    form = {"digest": action.digest, "amount": "50", "decision": "approve"}
    answer = shop.desk().post(f"approvals/{action.id}/decide/", **form)
    assert (answer.status_code, shop.reload(action).state) == (422, "awaiting_staff")


def test_allowed_sites_are_read_as_people_paste_them_and_nothing_else_reaches_the_header(shop):
    def ancestors():
        frame = shop.site.http.get(f"/widget/{shop.tenant.widget_key}/")
        return frame.headers["Content-Security-Policy"].partition("frame-ancestors ")[2]

    assert ancestors() == ""
    typed = "Shop.Example.com/pages/help\r\n\r\nhttp://localhost:3000/\r\n*.example.org"
    shop.desk().post("setup/widget/save/", origins=typed, **LOOK)
    for bad in ("a.com; script-src *", "*", "https://"):
        assert shop.desk().post("setup/widget/save/", origins=bad, **LOOK).status_code == 422
    assert (
        ancestors() == "'self' https://shop.example.com http://localhost:3000 https://*.example.org"
    )


def test_opening_hours_are_saved_and_half_a_day_is_refused(shop):
    desk = shop.desk()
    assert desk.post("setup/support/save/", opens0="09:00", **SUPPORT).status_code == 422
    desk.post(
        "setup/support/save/", opens5="10:00", closes5="14:30", holidays="2030-12-25", **SUPPORT
    )
    with shop.scope():
        profile = tenants.current_profile()
    assert (profile.hours, profile.holidays) == ([[5, "10:00", "14:30"]], ["2030-12-25"])
    assert 'value="14:30"' in desk.get("setup/support/").text


def test_with_a_consent_step_nothing_is_stored_before_the_customer_agrees(shop):
    shop.set_profile(consent="We keep this chat.")
    widget = shop.widget(ALICE)
    assert widget.session["needs_consent"]
    assert widget.post("messages", {"text": "Hi", "id": "1"}).status_code == 409
    assert shop.api.events(widget.session) == []
    widget.post("consent")
    widget.say("Hi")
    widget.tell("end")
    assert not shop.widget(ALICE).session["needs_consent"]
    assert widget.say("Hi again").of("message")[0]["text"] == "Hi again"
