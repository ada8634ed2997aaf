"""Staff and a customer, each in a browser."""

import re

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from approvals import ledger
from approvals.models import Action
from tests.journeys.pages import open_desk
from tests.support.records import ALICE, BOB, days_ago, order, picture
from tests.support.waiting import until

PHONE = {"viewport": {"width": 375, "height": 700}, "is_mobile": True, "has_touch": True}


def waiting_refund(chat):
    chat.ask_for_refund()
    chat.press("Confirm")
    expect(chat.card).to_contain_text("Waiting for our team")


def test_staff_take_over_write_a_note_and_resolve(shop, chat_as, new_browser):
    staff = open_desk(new_browser(), shop, "conversations/?view=waiting")
    chat = chat_as(ALICE)
    chat.press("Talk to a person")
    expect(chat.log).to_contain_text("Nobody has picked it up yet")
    staff.get_by_role("link", name="Alice Amsel").click()
    expect(staff.get_by_text("Lamp, Mug")).to_be_visible()
    staff.get_by_role("button", name="Take over").click()
    expect(chat.log).to_contain_text("A person from our team has joined")

    box = staff.get_by_label("Your message")
    expect(box).to_be_focused()
    chat.write("Where is 1002?")
    expect(staff.locator("#transcript").get_by_text("Where is 1002?")).to_be_visible()
    box.press_sequentially("On its way.")
    expect(chat.frame.locator("#typing")).to_be_visible()
    box.press("Enter")
    expect(chat.log.locator(".message")).to_contain_text(["person", "asked", "1002", "On its way."])
    expect(chat.frame.locator("#typing")).to_be_hidden()

    staff.get_by_label("Private note").check()
    box.fill("She is a regular")
    staff.get_by_role("button", name="Add the note").click()
    expect(staff.locator(".private")).to_contain_text("She is a regular")
    expect(staff.get_by_label("Private note")).to_be_checked()
    here = staff.url
    staff.get_by_role("button", name="Resolve", exact=True).click()
    expect(staff.get_by_text("Nobody is waiting for a person")).to_be_visible()
    staff.goto(here)
    chat.press("Yes")
    expect(staff.get_by_text("Rated: solved")).to_be_visible()
    chat.write("Where is 1002?")
    expect(chat.log).to_contain_text("ZX81")
    expect(chat.log).not_to_contain_text("regular")
    expect(chat.log.locator(".message")).to_have_count(6)


def test_on_a_phone_the_approver_sees_the_photo_and_approves_less(shop, chat_as, new_browser):
    chat = chat_as(ALICE)
    waiting_refund(chat)
    photo = {"name": "lamp.jpg", "mimeType": "image/jpeg", "buffer": picture()}
    chat.frame.locator("#file").set_input_files(photo)
    expect(chat.frame.get_by_alt_text("Your photo")).to_have_js_property("naturalWidth", 640)

    staff = open_desk(new_browser(**PHONE), shop, "approvals/")
    staff.get_by_role("link", name="Refund $240.00").tap()
    expect(staff.get_by_role("button", name="Approve $240.00")).to_be_in_viewport()
    expect(staff.get_by_alt_text("photo 1")).to_have_js_property("naturalWidth", 640)
    staff.get_by_text("Approve a smaller amount").tap()
    staff.get_by_label("Smaller amount").fill("60")
    staff.get_by_role("button", name="Approve this amount").tap()
    expect(staff.get_by_text("Nothing is waiting")).to_be_visible()

    expect(chat.card).to_contain_text(["replaced this", "Refunded to"])
    expect(chat.card.last).to_contain_text(re.compile(r"Refund \$60.00.*\$240.00.*-\$180.00"))
    assert shop.refunds() == ["60.00"]


def test_on_a_phone_a_second_tap_does_not_approve_the_next_request(shop, new_browser):
    shop.load(orders=[order("#70"), order("#71")])
    first, second = (shop.confirm(shop.draft("lamp", order=f"#7{n}")) for n in range(2))
    page = open_desk(new_browser(**PHONE), shop, f"approvals/{first.id}/")
    box = (approve := page.get_by_role("button", name="Approve $240.00")).bounding_box()
    approve.tap()
    expect(page.get_by_role("heading", name="Order #71")).to_be_attached()
    page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")
    there = [box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]
    assert page.evaluate("(at) => document.elementFromPoint(...at).id", there) != "do-approve"
    assert shop.reload(second).state == "awaiting_staff"


def test_an_expired_request_is_told_handed_off_and_can_be_taken_up(shop, chat_as, new_browser):
    staff, chat = open_desk(new_browser(), shop, "conversations/?view=waiting"), chat_as(ALICE)
    waiting_refund(chat)
    with shop.scope():
        Action.objects.update(expires_at=timezone.now())
    shop.hurry(ledger.ADVANCE)
    expect(chat.card).to_contain_text("We did not get to this in time")
    expect(chat.log).to_contain_text("We've asked our team to join")

    staff.get_by_role("link", name="Alice Amsel").click()
    expect(staff.get_by_text("refund on order #1001 was not made")).to_be_visible()
    staff.locator("#side").get_by_role("link", name="Refund $240.00").click()
    staff.get_by_label("Note").fill("We were away")
    staff.get_by_role("button", name="Reopen and approve").click()
    expect(chat.card.last).to_contain_text("Refunded to")
    expect(staff.locator("#order")).to_contain_text(re.compile(r"Refunded so far\s*\$240.00"))
    assert shop.refunds() == ["240.00"]


def test_a_queue_is_cleared_by_keyboard_around_what_a_colleague_has_open(shop, new_browser):
    shop.load(orders=[order(f"#7{n}") for n in range(4)])
    actions = [shop.confirm(shop.draft("lamp", order=f"#7{n}")) for n in range(4)]
    colleague = shop.member()
    other = open_desk(new_browser(), shop, f"approvals/{actions[1].id}/", colleague)
    page = open_desk(new_browser(), shop, "approvals/")
    expect(page.get_by_text(f"{colleague} is looking")).to_be_visible()

    page.keyboard.press("j")
    for number in (0, 2, 3):
        page.keyboard.press("Control+Enter" if number else "Enter")
        expect(page.get_by_role("heading", name=f"Order #7{number}")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press("a")
        expect(page.get_by_role("button", name="Approve $240.00")).to_be_focused()
    assert shop.reload(actions[3]).state == "awaiting_staff"
    page.keyboard.press("Control+Enter")
    expect(page.locator(".list li")).to_have_count(1)
    other.close()
    expect(page.get_by_text("is looking")).to_be_hidden()
    until(lambda: [shop.refunds(f"#7{n}") for n in range(4)] == [["240.00"], [], *[["240.00"]] * 2])


def test_no_typing_decides_anything_and_an_error_focuses_its_field(shop, new_browser):
    action = shop.confirm(shop.draft("lamp"))
    page, posts = open_desk(new_browser(), shop, f"approvals/{action.id}/"), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    note, amount = page.get_by_label("Note"), page.get_by_label("Smaller amount")
    page.route("**/approvals/", lambda route: route.fulfill(status=204))  # The page stays.
    page.clock.install(time=0)
    page.clock.pause_at(3600)

    def type_at_the_page(text, pause):
        note.fill("")
        page.keyboard.press("Escape")
        for key in text:
            page.keyboard.type(key)
            page.clock.run_for(pause)

    for words in ("Damage seen\n", "just checked", "unit broke\n", "sent a photo", "a photo"):
        type_at_the_page(words, pause=100)
        expect(note).to_have_value(words)
    for keys in ("au ", "aj\n", "a \n", "a\n\n", "s25\n", "1a "):
        type_at_the_page(keys, pause=1000)
    expect(amount).to_have_value("25")
    assert posts == []

    page.clock.resume()
    page.get_by_role("button", name="Approve $240.00").click()
    expect(page.get_by_role("alert")).to_contain_text("You wrote a smaller amount")
    expect(amount).to_be_focused()
    page.wait_for_load_state("networkidle")  # Its first live refresh replaces the buttons.
    note.fill("")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("Add a note")
    expect(note).to_be_focused()
    page.wait_for_load_state("networkidle")
    amount.press("Control+Enter")
    until(lambda: shop.refunds() == ["25.00"])


def test_an_admin_drafts_a_return_that_the_policy_bars(shop, chat_as, new_browser):
    shop.set_policy(excluded_items=["Lamp"])
    shop.load(orders=[order("#7", status="unfulfilled", placed_at=days_ago(1))])
    chat = chat_as(ALICE)
    chat.write("Hello")
    page = open_desk(new_browser(), shop, "conversations/?view=all")
    page.get_by_role("link", name="Alice Amsel").click()
    page.get_by_role("link", name="Edit order #7").click()
    expect(page.get_by_label("Shipping address")).to_be_visible()
    page.go_back()
    page.locator(".order-row summary", has_text="#1001").click()
    page.get_by_role("link", name="Return #1001").click()
    page.get_by_label("Lamp").fill("1")
    page.get_by_label("Reason").fill("It hums")
    page.get_by_role("button", name="Check the details").click()
    expect(page.get_by_text("Lamp cannot be returned")).to_be_visible()
    expect(chat.card).to_have_count(0)
    page.get_by_label("Your reason for overriding").fill("A known fault")
    page.get_by_role("button", name="Override and send").click()
    expect(chat.card).to_contain_text("Please send the items back")
    [action] = shop.api.get("/actions")["items"]
    receipt = shop.api.get(f"/actions/{action['id']}/receipt")
    assert receipt["identities"]["overridden_by"] == shop.owner.user.email
    assert [check["passed"] for check in receipt["checks"]] == [True] * 3


@pytest.mark.parametrize("composing", [{"isComposing": True}, {"keyCode": 229}])
def test_enter_that_picks_a_word_sends_no_reply(shop, new_browser, composing):
    run = shop.api.say("Hello")
    page = open_desk(new_browser(), shop, f"conversations/{run['conversation_id']}/")
    box = page.get_by_label("Your message")
    box.fill("にほん")
    box.dispatch_event("keydown", {"key": "Enter", **composing})
    box.fill("日本")
    box.press("Enter")
    expect(page.locator(".message").last).to_contain_text("日本")
    assert shop.api.replies(run)[1:] == ["日本"]


def test_branding_is_previewed_as_it_is_typed_and_the_snippet_can_be_copied(shop, new_browser):
    page = open_desk(
        new_browser(permissions=["clipboard-read", "clipboard-write"]), shop, "setup/widget/"
    )
    page.get_by_label("Title").fill("Ask Nord")
    page.get_by_label("Colour").fill("#ffd400")
    preview = page.frame_locator("#preview")
    expect(preview.locator("h1")).to_contain_text("Ask Nord")
    expect(preview.locator(".customer")).to_have_css("background-color", "rgb(255, 212, 0)")
    expect(preview.locator(".customer")).to_have_css("color", "rgb(0, 0, 0)")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Install").click()
    page.wait_for_url("**/setup/")
    page.get_by_role("button", name="Copy the snippet").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    source = re.search(
        r'src="https?://[^/]+(.*?)"', page.evaluate("navigator.clipboard.readText()")
    )
    assert '"#ffd400"' in shop.site.http.get(source[1]).text


def test_a_hidden_tab_fetches_nothing_and_its_search_catches_up_when_shown(shop, new_browser):
    def set_hidden(is_hidden):
        page.evaluate(
            """(value) => {
                Object.defineProperty(document, "hidden", { value, configurable: true });
                document.dispatchEvent(new Event("visibilitychange"));
            }""",
            is_hidden,
        )

    shop.api.say("My kettle is fine")
    page, visible = (open_desk(new_browser(), shop, "conversations/?view=all") for _ in range(2))
    page.get_by_role("searchbox").fill("kessel")
    with page.expect_response(
        lambda sent: "q=" in sent.url and "makegood-live" in sent.request.headers
    ):
        page.keyboard.press("Enter")
    set_hidden(True)
    page.evaluate(
        """() => {
            const send = fetch;
            window.fetches = 0;
            window.fetch = (...all) => (fetches++, send(...all));
        }"""
    )
    shop.api.say("Der KÉSSEL ist kaputt", BOB)
    expect(visible.locator(".list li")).to_have_count(2)
    assert page.evaluate("fetches") == 0
    set_hidden(False)
    expect(page.locator(".list li")).to_contain_text(["Bob Birk"])
