from playwright.sync_api import expect

from tests.journeys.pages import confirm, open_desk
from tests.journeys.test_accessibility import faults_on_each_screen, with_axe  # noqa: F401
from tests.support.records import BOB


def test_no_stray_key_decides_a_request_beside_its_conversation(shop, with_axe):  # noqa: F811
    action = shop.confirm(shop.draft("Lamp"))
    page = open_desk(with_axe(), shop, f"conversations/{action.conversation_id}/")
    spend, approve = page.locator(".spend"), page.get_by_role("button", name="Approve $240.00")
    expect(spend).to_contain_text("$430.00")
    assert faults_on_each_screen(page) == []
    page.set_viewport_size({"width": 1440, "height": 900})
    page.locator("#decision-note").fill("Fine")
    for key in ("Tab", "Space", "Space", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(approve).to_be_focused()
    assert shop.reload(action).state == "awaiting_staff"

    approve.click()
    confirm(page)
    expect(page.get_by_role("status").first).to_contain_text("Approved")
    assert f"/conversations/{action.conversation_id}/" in page.url
    expect(spend).to_contain_text("$190.00")


def test_a_visitor_is_linked_and_unlinked(shop, with_axe):  # noqa: F811
    visitor = shop.api.say("Hello", email=None)["conversation_id"]
    page = open_desk(with_axe(), shop, f"conversations/{visitor}/")
    page.get_by_label("Find a customer").fill("bob")
    page.get_by_role("button", name="Find", exact=True).click()
    page.get_by_role("button", name=f"Link {BOB}").click()
    expect(page.locator(".order-body")).to_contain_text("Telescope")
    page.get_by_role("button", name="Unlink").click()
    expect(page.get_by_label("Find a customer")).to_be_visible()
