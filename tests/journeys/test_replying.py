"""Staff answer by keyboard, with saved replies, files and mentions, and beside a colleague."""

from playwright.sync_api import expect

from accounts.models import User
from chat import saved_replies
from runs.conversations import email_intake
from tests.journeys.pages import open_desk
from tests.journeys.test_accessibility import faults, with_axe  # noqa: F401
from tests.support.records import ALICE
from tests.support.rich_mail import mail_with


def composer(context, shop, conversation_id, member=None):
    page = open_desk(context, shop, f"conversations/{conversation_id}/", member)
    return page, page.get_by_label("Your message")


def test_a_saved_reply_and_a_file_are_sent_and_resolve_it(shop, chat_as, with_axe):  # noqa: F811
    with shop.scope():
        saved_replies.save(None, "Delay", "Sorry for the wait.", by=shop.owner)
        text = "Hi {{customer_first_name}}, see {{tracking_link}} for the label."
        saved_replies.save(None, "Return label", text, by=shop.owner)
    (widget := shop.widget(ALICE)).say("Hello")
    page, box = composer(with_axe(), shop, widget.conversation_id)
    # Playwright starts to catch file dialogs a moment after it is asked to, so ask early.
    page.on("filechooser", lambda _dialog: None)
    page.keyboard.type("r/")
    expect(page.locator("#choices li")).to_have_count(2)
    page.keyboard.type("lab")
    expect(page.locator("#choices li")).to_contain_text(["Return label"])
    assert faults(page) == []
    page.keyboard.type("\nthe file")
    expect(box).to_have_value("Hi Alice, see the file for the label.")

    with page.expect_file_chooser() as choosing:
        page.keyboard.press("Alt+a")
    choosing.value.set_files({"name": "ups.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"})
    expect(page.locator("#attached")).to_contain_text("1 KB")
    page.reload()
    box.press("Control+Shift+Enter")
    expect(page.get_by_text("Sent and resolved.")).to_be_visible()

    chat = chat_as(ALICE)
    expect(chat.log).to_contain_text("see the file for the label")
    with chat.page.expect_download() as saving:
        chat.frame.get_by_role("button", name="ups.pdf").click()
    assert (saving.value.suggested_filename, saving.value.path().read_bytes()) == (
        "ups.pdf",
        b"%PDF",
    )


def test_colleagues_see_each_other_reply_and_are_mentioned(shop, new_browser):
    run, ann = shop.api.say("Hello"), shop.member()
    User.objects.filter(pk=ann.user_id).update(name="Ann Lee")
    mine, my_box = composer(new_browser(), shop, run["conversation_id"])
    hers, her_box = composer(new_browser(), shop, run["conversation_id"], ann)
    her_box.fill("On it")
    expect(mine.locator("#replying")).to_have_text("Ann Lee is replying")
    my_box.fill("Let me look")
    her_box.press("Enter")
    expect(mine.locator("#newer")).to_contain_text("Ann replied while you were typing")
    expect(mine.locator("#replying")).to_have_count(0)
    her_box.fill("One moment")
    expect(hers.locator("#transcript")).to_contain_text("On it")
    expect(hers.locator("#newer")).to_be_hidden()

    my_box.fill("")
    mine.keyboard.press("Alt+n")
    mine.keyboard.type("@an")
    expect(mine.locator("#choices li")).to_have_text(["Ann Lee"])
    mine.keyboard.type("\nthanks\n")
    expect(mine.locator(".private")).to_contain_text("@Ann Lee thanks")
    assert [title.partition(": ")[2] for title in shop.told(ann)] == ["@Ann Lee thanks"]


def test_enter_starts_a_new_line_in_a_mail(shop, new_browser):
    conversation_id = email_intake.receive(shop.id, mail_with("<p>It is cracked", {}))
    page, box = composer(new_browser(), shop, conversation_id)
    page.keyboard.type("rHello,\nSorry.")
    expect(box).to_have_value("Hello,\nSorry.")
    box.press("Control+Enter")
    expect(page.locator("#transcript")).to_contain_text("Sorry.")
