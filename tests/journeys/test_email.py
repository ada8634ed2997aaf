"""A damaged item, from the customer's mail to a verified replacement, in one mail thread."""

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from runs.models import Suggestion
from tests.journeys.pages import confirm, open_desk
from tests.journeys.test_accessibility import faults_on_each_screen
from tests.simulators.models import Reply
from tests.support.clients import text_of
from tests.support.correspondent import Correspondent, compose
from tests.support.records import ALICE, HOME, order, picture

REPLACEMENT = {
    "order_number": "77",
    "item_ids": ["lamp"],
    "category": "damaged",
    "reason": "Broken",
}
SUGGESTED = "Dear Alice,\n\nI am sorry about the lamp. Please confirm, if you want another."


def test_a_damaged_item_is_replaced_by_email(shop, new_browser):
    shop.load(orders=[order("#77", address=HOME)])
    script = shop.script(Reply(SUGGESTED, calls=(("draft_replacement", REPLACEMENT),)))
    alice = Correspondent(shop)
    first = compose(ALICE, "My lamp arrived in pieces.", "Order 77", photo=picture())
    headers = {"Content-Type": "message/rfc822"}
    taken = shop.api.request("POST", "/emails", content=first.as_bytes(), headers=headers).json()

    desk = open_desk(new_browser(viewport={"width": 1440, "height": 900}), shop, "conversations/")
    desk.get_by_role("link", name="My lamp arrived in pieces.").click()
    expect(desk.locator("#transcript img")).to_be_visible()
    expect(desk.get_by_label("Suggested reply")).to_have_value(SUGGESTED)
    assert (alice.inbox(), shop.api.actions(taken)) == ([], [])
    desk.get_by_role("button", name="Send reply").click()

    (context := new_browser()).add_init_script(AXE_SCRIPT)
    mail = context.new_page()
    mail.set_content(alice.inbox(1)[0].get_body(["html"]).get_content())
    mail.get_by_role("link", name="Review and confirm").click()
    expect(mail.get_by_role("button", name="Confirm")).to_be_visible()
    assert faults_on_each_screen(mail) == []
    assert [action["state"] for action in shop.api.actions(taken)] == ["awaiting_customer"]
    mail.get_by_role("button", name="Confirm").click()
    expect(mail.get_by_text("We'll email you the outcome.")).to_be_visible()

    desk.locator("#waiting-request").get_by_role("button", name="Approve").click()
    confirm(desk)
    shop.api.reaches(shop.api.actions(taken)[0], "verified")
    card, outcome = alice.inbox(2)
    (replacement,) = shop.store.order("#77").replacements
    assert replacement.number in text_of(outcome)
    assert [one["Subject"] for one in (card, outcome)] == ["Re: Order 77"] * 2
    assert outcome["References"].split() == [first["Message-ID"], card["Message-ID"]]
    with shop.scope():
        assert (Suggestion.find().state, len(script.requests)) == ("sent", 1)
