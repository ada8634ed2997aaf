"""Staff work through the inbox in a browser."""

from playwright.sync_api import expect

from jobs import presence
from tests.journeys.pages import open_desk
from tests.journeys.test_desk import PHONE
from tests.support.waiting import until
from tests.web.desk.test_inbox import add, names, write


def is_open(page, name):
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    page.wait_for_load_state()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_the_queue_is_cleared_by_keyboard(shop, new_browser):
    for name in ("ann", "ben", "cy", "dee"):
        add(shop, name)
    page, desk = open_desk(new_browser(), shop, "conversations/"), shop.desk()
    until(lambda: presence.present(shop.id) == {shop.owner.id})
    press(page, "j", "Enter")
    is_open(page, "ann")
    for keys in (("l", "v", "i", "p", "Control+Enter"), ("p", "ArrowDown", "Enter")):
        with page.expect_event("load"):
            press(page, *keys)
    assert names(desk, "tag=vip&priority=high") == ["ann"]
    press(page, "e", "Control+Enter")
    is_open(page, "ben")
    press(page, "s", "Control+Enter")
    is_open(page, "cy")
    press(page, "j", "x")
    expect(page.get_by_label("Tick dee")).to_be_checked()
    press(page, "*")
    expect(page.get_by_text("2 ticked")).to_be_visible()
    press(page, "e", "Control+Enter")
    expect(page.get_by_text("Nobody is waiting")).to_be_visible()
    assert names(desk, "status=resolved") == ["dee", "cy", "ann"]
    assert names(desk, "view=snoozed") == ["ben"]


def test_no_sentence_typed_at_the_page_decides_or_sends_anything(shop, new_browser):
    page, posts = open_desk(new_browser(), shop, f"conversations/{add(shop, 'ann')}/"), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    for words in (
        "refund sent\n",
        "e\n",
        "s \n",
        "a\n",
        "p\n",
        "later\n",
        "b\n",
        "t \n",
        "Sorry\n",
    ):
        page.keyboard.type(words)
        page.keyboard.press("Escape")
    assert page.evaluate("document.querySelector('form[aria-busy], dialog[open]')") is None
    assert posts == []


def test_a_refresh_leaves_ticks_typing_focus_and_scroll(shop, new_browser):
    ids = [add(shop, f"n{number}") for number in range(16)]
    for number in range(30):
        write(shop, ids[0], f"Line {number}")
    page = open_desk(new_browser(), shop, f"conversations/{ids[0]}/?view=all")
    rows, early = page.locator(".queue-rows"), page.locator("#transcript").get_by_text("Line 3")
    page.get_by_label("Tick n2").check()
    page.locator("#bulk-tags summary").click()
    field = page.locator("#bulk-tags").get_by_label("Find or add a tag")
    field.fill("half")
    early.scroll_into_view_if_needed()
    before = rows.evaluate("rows => rows.scrollTop")

    write(shop, ids[2], "Moved to the top")
    write(shop, ids[0], "News")
    expect(page.locator("#transcript")).to_contain_text("News")
    expect(page.get_by_label("Tick n2")).to_be_checked()
    expect(field).to_be_focused()
    expect(field).to_have_value("half")
    expect(early).to_be_in_viewport()
    assert rows.evaluate("rows => rows.scrollTop") == before > 0
    page.get_by_role("button", name="Clear").click()
    expect(rows.locator("li").nth(1)).to_contain_text("Moved to the top")


def test_a_phone_shows_one_pane_at_a_time(shop, new_browser):
    add(shop, "ann")
    page = open_desk(new_browser(**PHONE), shop, "conversations/")
    panes = page.locator(".inbox > :visible")
    page.get_by_role("link", name="About ann").tap()
    expect(panes).to_have_id("thread")
    expect(page.get_by_label("Your message")).to_be_in_viewport()
    page.get_by_role("link", name="Details").tap()
    expect(panes).to_have_id("details")
    page.get_by_role("link", name="Conversation", exact=True).tap()
    page.get_by_role("link", name="Back to the queue").tap()
    expect(panes).to_have_class("queue")
