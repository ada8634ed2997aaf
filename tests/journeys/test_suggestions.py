"""Staff review a suggested reply in a browser."""

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from chat.channels import reply_modes
from runs.models import Suggestion
from tests.journeys.pages import open_desk
from tests.journeys.test_accessibility import RULES
from tests.simulators.models import Reply
from tests.support import records
from tests.support.clients import text_of
from tests.support.correspondent import Correspondent, request_link

LAMP = {"order_number": "1001", "item_ids": ["lamp"], "category": "damaged", "reason": "Broken"}
TEXT = (
    "Dear Alice,\n\nI am sorry about your lamp and mug. Please confirm with the link.\n\nThe team"
)


def test_a_suggestion_is_edited_refused_and_sent_by_keyboard(shop, new_browser):
    drafts = ("draft_refund", LAMP), ("draft_refund", LAMP | {"item_ids": ["mug"]})
    shop.script(Reply(TEXT, drafts), "Dear Alice, you are welcome.")
    alice = Correspondent(shop)
    page = open_desk(
        new_browser(), shop, f"conversations/{alice.write('My lamp and a mug broke')}/"
    )
    box, mug = page.get_by_label("Suggested reply"), page.get_by_role("checkbox", name="$20.00")
    expect(box).to_have_value(TEXT)
    page.evaluate(AXE_SCRIPT)
    assert page.evaluate("rules => axe.run('#suggestion', rules)", RULES)["violations"] == []

    shop.load(orders=[records.order("#1001", items={"Lamp": "240", "Mug": ("25", 2)})])
    page.keyboard.press("g")
    page.keyboard.press("Control+End")
    page.keyboard.type("\nP.S. Mind the glass.")
    with page.expect_event("load"):
        page.keyboard.press("Control+Enter")
    expect(page.locator("#suggestion-error")).to_contain_text("now comes to $25.00, not $20.00")
    expect(box).to_have_value(edited := f"{TEXT}\nP.S. Mind the glass.")
    assert alice.inbox() == []

    mug.uncheck()
    with page.expect_event("load"):
        page.keyboard.press("Control+Enter")
    [mail] = alice.inbox(1)
    assert "Mind the glass" in text_of(mail)
    assert (bool(request_link(mail)), "$25.00" in text_of(mail)) == (True, False)
    [action] = shop.api.actions({"conversation_id": str(alice.conversation_id)})
    assert shop.desk().get(f"approvals/{action['id']}/receipt/").status_code == 200

    alice.write("Thank you", replying_to=mail)
    expect(box).to_have_value("Dear Alice, you are welcome.")
    page.keyboard.press("g")
    page.keyboard.press("Control+Shift+Enter")
    assert "you are welcome" in text_of(alice.inbox(2)[1])
    assert alice.conversation.resolved_at
    with shop.scope():
        sent = Suggestion.objects.order_by("created_at").values_list("state", "sent_text")
        assert list(sent) == [("edited", edited), ("sent", "Dear Alice, you are welcome.")]


def test_the_widget_can_suggest_and_with_no_model_says_that_it_has_nothing(shop, new_browser):
    page = open_desk(new_browser(), shop, "setup/widget/")
    page.get_by_label("Who answers").select_option("suggested")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    with shop.scope():
        assert reply_modes.mode_for("widget") == "suggested"

    widget = shop.widget(records.ALICE)
    widget.say("I want a refund")
    page.goto(f"{shop.site.address}/t/{shop.slug}/conversations/{widget.conversation_id}/")
    expect(page.get_by_text("No suggestion: without a language model")).to_be_visible()
    expect(page.locator("#transcript .message")).to_have_count(1)
