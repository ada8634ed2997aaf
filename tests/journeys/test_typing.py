"""Staff on a slow or broken connection lose nothing that they typed, and do nothing twice."""

import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from accounts.models import ApiKey, Member, User
from agents.models import Article
from approvals import returns
from jobs import broadcast
from tests.journeys.pages import open_desk
from tests.support.clients import PASSWORD, an_address
from tests.support.waiting import until

SLOW = {"offline": False, "latency": 400, "downloadThroughput": -1, "uploadThroughput": -1}
# The second goes past the page's own guard, as when its script has not come yet.
SUBMIT_TWICE = """async (button) => {
    button.click();
    await new Promise((resume) => setTimeout(resume, 100));
    button.form.removeAttribute("aria-busy");
    button.click();
}"""


def resolve_and_come_back(page):
    here = page.url.partition("#")[0]
    page.get_by_role("button", name="Resolve", exact=True).click()
    expect(page.get_by_text("Resolved the conversation with")).to_be_visible()
    page.goto(here)
    expect(page.locator("#who").get_by_text("Resolved")).to_be_visible()


def slow_down(page):
    page.context.new_cdp_session(page).send("Network.emulateNetworkConditions", SLOW)


def count(shop, model):
    with shop.scope():
        return model.objects.count()


def sign_in(page, member):
    member.user.set_password(PASSWORD)
    User.objects.filter(pk=member.user_id).update(password=member.user.password)
    page.context.set_extra_http_headers({"X-Forwarded-For": an_address()})
    page.get_by_label("Email").fill(member.user.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


@pytest.fixture
def conversation(shop, new_browser):
    run = shop.api.say("Talk to a person")
    return run, open_desk(new_browser(), shop, f"conversations/{run['conversation_id']}/")


@pytest.fixture
def request_page(shop, new_browser):
    action = shop.confirm(shop.draft("lamp"))
    return action, open_desk(new_browser(), shop, f"approvals/{action.id}/")


def test_approving_twice_pays_once_and_says_so(shop, request_page):
    _action, page = request_page
    slow_down(page)
    page.get_by_role("button", name="Approve $240.00").evaluate(SUBMIT_TWICE)
    expect(page.get_by_role("status")).to_contain_text("Approved: Refund $240.00")
    expect(page.get_by_role("alert")).to_have_count(0)
    until(lambda: shop.refunds() == ["240.00"])


def test_a_double_click_a_reload_and_back_each_make_one(shop, new_browser):
    page = open_desk(new_browser(), shop, "setup/")
    slow_down(page)
    page.get_by_label("Name for a new key").fill("Warehouse")
    page.get_by_role("button", name="Create a key").evaluate(SUBMIT_TWICE)
    key = page.locator("#new-key").inner_text()
    page.reload()
    expect(page.locator("#new-key")).to_have_text(key)
    assert count(shop, ApiKey) == 1

    page.goto(f"{shop.site.address}/t/{shop.slug}/knowledge/new/")
    for _ in range(2):
        page.get_by_label("Title").fill("Returns")
        page.get_by_label("Text").fill("Within 30 days.")
        page.get_by_role("button", name="Save the article").dblclick()
        expect(page.get_by_text("The article is saved")).to_be_visible()
        page.go_back()
    assert count(shop, Article) == 1


def test_the_composer_keeps_what_is_typed_while_a_reply_is_on_its_way(shop, conversation):
    run, page = conversation
    box = page.get_by_label("Your message")
    slow_down(page)
    page.wait_for_load_state()
    box.focus()
    page.keyboard.type("One\n\nTwo\nTwo\nand $12")
    resolve_and_come_back(page)
    expect(box).to_have_value("and $12")
    assert shop.api.replies(run)[-3:] == ["One", "Two", "Two"]


def test_a_note_that_was_not_sent_comes_back_as_a_note(shop, conversation):
    _run, page = conversation
    box, held = page.get_by_label("Your message"), []
    page.wait_for_load_state()
    page.route("**/reply/", lambda route: held.append(route))
    page.get_by_label("Private note").check()
    box.fill("She is a regular")
    box.press("Enter")
    page.get_by_label("Reply", exact=True).check()
    until(lambda: page.wait_for_timeout(20) or held)[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("could not be reached")
    page.get_by_role("button", name="Edit it").click()
    expect(box).to_have_value("She is a regular")
    expect(page.get_by_label("Private note")).to_be_checked()


@pytest.mark.parametrize("reloads", [False, True])
def test_replies_whose_answer_was_lost_arrive_once(shop, conversation, reloads):
    run, page = conversation
    box, held = page.get_by_label("Your message"), []
    page.wait_for_load_state()
    page.route("**/reply/", lambda way: held.append(way), times=1)
    box.focus()
    page.keyboard.type("One\nTwo\n")
    way = until(lambda: page.wait_for_timeout(20) or held)[0]
    way.fetch()
    way.abort()
    expect(page.locator("#unsent")).to_be_visible()
    if reloads:
        page.reload()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#transcript")).to_contain_text("Two")
    assert shop.api.replies(run)[-2:] == ["One", "Two"]


def test_resolving_behind_a_slow_reply_misses_no_message_and_brings_no_text_back(
    shop, conversation
):
    run, page = conversation
    box, held = page.get_by_label("Your message"), []
    page.wait_for_load_state()
    page.route("**/reply/", lambda way: held.append(way))

    def answer():
        way = until(lambda: page.wait_for_timeout(20) or held).pop()
        return way, way.fetch()

    box.focus()
    page.keyboard.type("One\nTwo")
    way, response = answer()
    way.fulfill(response=response)
    expect(page.locator("#sending")).to_be_hidden()
    box.press("Enter")
    page.get_by_role("button", name="Resolve", exact=True).click()
    way, response = answer()
    shop.api.say("Wait, another problem", after=run)
    way.fulfill(response=response)
    expect(page.get_by_role("alert")).to_contain_text("has just written again")
    page.wait_for_load_state()
    expect(box).to_have_value("")


def test_no_other_button_wipes_a_private_note_or_makes_it_a_reply(conversation):
    _run, page = conversation
    box, is_note = page.get_by_label("Your message"), page.get_by_label("Private note")
    is_note.check()
    box.fill("A first note")
    box.press("Enter")
    expect(page.locator(".private")).to_contain_text("A first note")
    page.wait_for_load_state()
    box.fill("She is a regular")

    def take_over(page):
        page.get_by_role("button", name="Take over").click()
        expect(page.locator("#who").get_by_text("With staff")).to_be_visible()

    for press in (take_over, resolve_and_come_back):
        press(page)
        expect(box).to_have_value("She is a regular")
        expect(is_note).to_be_checked()


def test_a_refresh_leaves_a_returns_ticks_error_and_focus(shop, new_browser):
    action = shop.confirm(shop.request("return", order_number="1001", item_ids=["mug", "lamp"]))
    action = shop.approve(action) if action.state == "awaiting_staff" else action
    shop.api.reaches({"id": action.id}, "verified")
    page = open_desk(new_browser(), shop, f"returns/{action.id}/")
    page.get_by_role("button", name="Receive").click()
    error = page.get_by_role("alert").inner_text()
    page.wait_for_load_state()
    ticks = page.locator("[name=unit]")
    first = int(ticks.first.get_attribute("value"))
    ticks.last.check()
    returns.cancel(action.id, [first], by=shop.owner)
    expect(ticks).to_have_count(1)
    expect(ticks).to_be_checked()
    expect(ticks).to_be_focused()
    expect(page.get_by_role("alert")).to_have_text(error)


def test_a_note_stays_when_a_colleague_decides_first(shop, request_page):
    action, page = request_page
    page.get_by_label("Note").fill("The box was")
    shop.approve(action, shop.member())
    expect(page.get_by_role("alert")).to_contain_text("your text was not sent")
    page.keyboard.type(" wet")
    expect(page.get_by_label("What you typed")).to_have_value("The box was wet")


@pytest.mark.parametrize("is_the_same_user", [True, False])
def test_deciding_after_the_session_expired(shop, request_page, is_the_same_user):
    action, page = request_page
    page.get_by_label("Note").fill("Seen the photo")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    sign_in(page, shop.owner if is_the_same_user else shop.member())
    page.wait_for_url(f"**/approvals/{action.id}/")
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    expect(page.get_by_label("Note")).to_have_value("Seen the photo" * is_the_same_user)
    assert "photo" not in page.evaluate("JSON.stringify(sessionStorage)")
    assert shop.reload(action).state == "awaiting_staff"


def test_a_session_that_ends_under_an_open_page_costs_no_text(shop, conversation):
    _run, page = conversation
    page.get_by_label("Your message").fill("Half a thought")
    page.wait_for_load_state("networkidle")
    [session] = (one["value"] for one in page.context.cookies() if one["name"] == "sessionid")
    Session.objects.filter(pk=session).delete()
    broadcast.notify_desk(shop.id)
    page.wait_for_url("**/accounts/login/**")
    sign_in(page, shop.owner)
    expect(page.get_by_label("Your message")).to_have_value("Half a thought")


def test_kept_text_does_not_overwrite_a_colleagues_change(shop, new_browser):
    article = shop.api.send("POST", "/articles", {"title": "Returns", "text": "30 days"})
    page = open_desk(new_browser(), shop, f"knowledge/{article['id']}/")
    page.get_by_label("Text").fill("60 days")
    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Save the article").click()
    page.wait_for_url("**/accounts/login/**")
    theirs = {"title": "Returns", "text": "14 days", "version": article["version"]}
    shop.api.send("PUT", f"/articles/{article['id']}", theirs)
    sign_in(page, shop.owner)
    expect(page.get_by_label("Text")).to_have_value("60 days")
    page.get_by_role("button", name="Save the article").click()
    expect(page.locator("form [role=alert]")).to_be_visible()
    assert shop.api.get(f"/articles/{article['id']}")["text"] == "14 days"


def test_a_failed_htmx_post_says_so_and_sending_it_again_sends_it_once(shop, new_browser):
    page = open_desk(new_browser(), shop, "agents/support/")
    page.get_by_role("button", name="Start a chat").click()
    (box := page.get_by_label("Message")).fill("Where is my order?")

    def lose_the_answer(way):
        way.fetch()
        way.abort()

    failures = {
        "at our end": lambda way: way.fulfill(status=502),
        "not be reached": lose_the_answer,
    }
    for words, failure in failures.items():
        page.route("**/act/", failure, times=1)
        box.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(words)
        expect(box).to_have_value("Where is my order?")
    box.press("Enter")
    expect(box).to_have_value("")
    expect(page.locator(".message.customer")).to_have_count(1)

    box.fill("And another thing")
    page.get_by_role("button", name="Start again").click()
    expect(page.locator(".message.customer")).to_have_count(0)
    expect(box).to_have_value("And another thing")


def test_back_after_a_post_that_never_arrived_has_the_text(shop, request_page):
    _action, page = request_page
    page.get_by_label("Note").fill("Seen the photo")
    page.route("**/decide/", lambda way: way.fulfill(status=502, body="Bad gateway"), times=1)
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_text("Bad gateway")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Note")).to_have_value("Seen the photo")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("status")).to_contain_text("Rejected")


@pytest.mark.parametrize("meanwhile", ["admin", "staff"])
def test_a_change_after_back_is_a_new_one_once_another_has_been_made(shop, new_browser, meanwhile):
    member, page = shop.member("staff"), open_desk(new_browser(), shop, "setup/team/")

    def give(role):
        page.wait_for_load_state()
        page.locator("details").evaluate_all("(all) => all.forEach((one) => (one.open = true))")
        page.locator(f"#role-of-{member.id}").select_option(role)
        with page.expect_navigation():
            page.locator(f"#role-{member.id} button").click()
        with shop.scope():
            assert Member.find(pk=member.id).role == role

    give("viewer")
    give(meanwhile)
    page.go_back()
    page.go_back()
    give("viewer")


def test_signing_out_in_another_tab_keeps_no_text(shop, conversation):
    _run, page = conversation
    page.get_by_label("Your message").fill("Private words")
    page.wait_for_load_state()
    (other := page.context.new_page()).goto(f"{shop.site.address}/accounts/logout/")
    with other.expect_navigation():
        other.get_by_role("button", name="Sign out").click()
    until(
        lambda: broadcast.notify_desk(shop.id) or page.wait_for_timeout(50) or "/login/" in page.url
    )
    page.wait_for_load_state()
    assert "Private" not in page.evaluate("JSON.stringify(sessionStorage)")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_half_written_reply_outlasts_a_reload_and_a_session_that_ends_unseen(shop, conversation):
    _run, page = conversation
    page.wait_for_load_state()
    page.get_by_label("Your message").fill("We are sorry that")
    page.reload()
    expect(page.get_by_label("Your message")).to_have_value("We are sorry that")
    page.context.clear_cookies(name="sessionid")
    warning = page.get_by_role("alert")
    until(lambda: broadcast.notify_desk(shop.id) or page.wait_for_timeout(50) or warning.count())
    expect(warning).to_contain_text("no longer updating")
    warning.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing was done")
    sign_in(page, shop.owner)
    expect(page.get_by_label("Your message")).to_have_value("We are sorry that")


def test_a_preview_that_arrives_during_a_save_leaves_no_draft_behind(shop, new_browser):
    page = open_desk(new_browser(), shop, "agents/support/policy/")
    page.wait_for_load_state()
    held, logged = [], []
    page.route(re.compile("/policy/(preview|save)/"), lambda way: held.append(way))
    page.on("console", lambda line: logged.append(line.text))
    page.evaluate("addEventListener('htmx:afterSettle', () => console.log('shown'))")
    page.get_by_label("Hours for a customer to confirm").fill("12")
    until(lambda: page.wait_for_timeout(20) or held)
    page.get_by_role("button", name="Save the policy").click(no_wait_after=True)
    until(lambda: page.wait_for_timeout(20) or len(held) >= 2)
    preview, save = held[:2]
    saved = save.fetch(max_redirects=0)  # The browser has its cookies now, and not yet its page.
    preview.continue_()
    until(lambda: page.wait_for_timeout(20) or "shown" in logged)
    shop.set_policy(confirm_hours=6)
    save.fulfill(status=302, headers={"location": saved.headers["location"]})
    expect(page.get_by_role("status")).to_contain_text("The policy is saved")
    page.wait_for_load_state()
    expect(page.get_by_label("Hours for a customer to confirm")).to_have_value("6")
