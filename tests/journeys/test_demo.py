"""The main job in real browsers, against a whole `makegood up --demo`."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from stores.samples import SHOPS
from tests.journeys.pages import Chat
from tests.support.clients import Api
from tests.support.installation import Installation
from tests.support.records import picture
from tests.support.waiting import until

PARTS = ("postgres", "valkey", "web", "scheduler", "worker-1")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("demo")).up("--demo") as installation:
        yield installation


def visit(context, address):
    page = context.new_page()
    page.goto(address)
    return page


def sign_in_to_desk(context, demo, email):
    page = visit(context, demo.address)
    page.get_by_label("Email").fill(email)
    page.get_by_label("Password").fill("makegood-demo")
    page.get_by_role("button", name="Sign in").click()
    return page


def test_a_240_dollar_refund_is_confirmed_approved_paid_once_and_seen(demo, new_browser):
    staff = sign_in_to_desk(new_browser(), demo, "staff@fernhill.example")
    expect(staff.get_by_text("Nothing is waiting")).to_be_visible()

    customer = new_browser()
    page = visit(customer, f"{demo.address}/demo/fernhill/")
    page.get_by_role("button", name="Sign in as Maya Okafor").click()
    expect(page.get_by_text("Your orders")).to_be_visible()
    chat = Chat(page)
    chat.press("I'd like a refund")
    chat.picker.get_by_role("button", name="Order #1042").click()
    chat.tick("Burr Grinder")
    chat.press("It arrived damaged")
    chat.press("Confirm")
    expect(chat.card).to_contain_text("Waiting for our team")
    page.close()

    expect(staff.locator("#waiting-count")).to_have_text("1")
    staff.get_by_role("link", name="Refund $240.00 to Visa 4242").click()
    expect(staff.get_by_text("over the automatic limit of $100.00").first).to_be_visible()
    staff.get_by_role("button", name="Approve $240.00").click()
    expect(staff.get_by_text("Nothing is waiting")).to_be_visible()

    chat = Chat(visit(customer, f"{demo.address}/demo/fernhill/"))
    expect(chat.card).to_contain_text("Refunded to")
    expect(chat.log.locator(".message").last).to_contain_text(
        "$240.00 refund on order #1042: Refunded to Visa 4242"
    )

    owner = sign_in_to_desk(new_browser(), demo, "owner@fernhill.example")
    owner.get_by_role("link", name="Set-up").click()
    owner.get_by_label("Name for a new key").fill("Check")
    owner.get_by_role("button", name="Create a key").click()
    payments = Api(demo.http, owner.locator("#new-key").inner_text()).get("/orders/1042")[
        "payments"
    ]
    assert [(p["kind"], p["amount"]) for p in payments] == [("charge", "288"), ("refund", "240.00")]


def test_a_guest_signs_in_by_order_number_and_gets_a_small_refund_at_once(demo, new_browser):
    guest = new_browser(viewport={"width": 375, "height": 700})
    chat = Chat(visit(guest, f"{demo.address}/demo/tarn/"))
    chat.write("The torch arrived broken, I want a refund")
    chat.frame.get_by_label("Email address or order number").fill("7312")
    chat.press("Email me a code")

    mailbox = visit(guest, f"{demo.address}/demo/mail/")
    code = until(lambda: re.search(r"(\d{6}) is your Tarn", mailbox.reload().text()))
    chat.frame.get_by_label("Six-digit code").fill(code[1])
    chat.frame.get_by_label("Six-digit code").press("Enter")
    chat.tick("Torch")
    chat.press("It arrived damaged")
    chat.press("Confirm")
    expect(chat.card).to_contain_text("Refund $38.00 to Amex 0005")
    expect(chat.card).to_contain_text("Refunded to")

    chat.page.reload()
    chat = Chat(chat.page)
    expect(chat.card).to_be_visible()
    chat.press("Sign out")
    expect(chat.frame.get_by_role("button", name="Sign in")).to_be_visible()
    expect(chat.log).to_be_empty()


def test_the_sample_orders_and_products_link_to_pages_that_exist(demo, new_browser):
    page = visit(new_browser(), f"{demo.address}/demo/fernhill/products/kettle/")
    expect(page).to_have_title("Gooseneck Kettle")
    assert demo.http.get("/demo/fernhill/products/kettle.svg").text.startswith("<svg")
    page.get_by_role("button", name="Sign in as Tomas Lindqvist").click()
    expect(page.get_by_text("Your orders")).to_be_visible()
    (chat := Chat(page)).write("Where is order 1046?")
    with page.expect_popup() as opened:
        chat.log.get_by_role("link", name="Track parcel").click()
    expect(opened.value.get_by_text("Left at the front door")).to_be_visible()


def test_the_demos_history_fills_every_report(demo, new_browser):
    page = sign_in_to_desk(new_browser(), demo, "viewer@tarn.example")
    page.get_by_role("link", name="Reports").click()
    expect(page.get_by_text("Do you sell gift cards?")).to_be_visible()
    expect(page.get_by_text("None in this period")).to_have_count(0)
    assert page.locator(".chart rect").count() > 30


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    status = Path(f"/proc/{pid}/status")
    return not (status.exists() and "zombie" in status.read_text())


def demo_login(http):
    page = http.get("/accounts/login/").text
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1]
    form = {
        "login": "staff@tarn.example",
        "password": "makegood-demo",
        "csrfmiddlewaretoken": token,
    }
    return http.post("/accounts/login/", data=form).is_redirect


@pytest.fixture
def own_demo(tmp_path):
    """For a test that stops it."""
    with Installation(tmp_path).up("--demo") as installation:
        yield installation


def test_the_data_outlives_a_stop_but_the_demos_logins_do_not(own_demo):
    demo = own_demo
    assert "staff@tarn.example" in demo.output
    assert demo_login(demo.http)
    cookies, key = demo.http.cookies, demo.create_tenant("kept")["api_key"]
    pids = [demo.pid(part) for part in PARTS]
    demo.stop()
    assert demo.process.returncode == 0
    assert not any(map(is_running, pids))
    assert "Is `makegood up` running" in demo.run("import", "--tenant", "kept", "x").stderr

    with demo.up():
        assert Api(demo.http, key).get("/usage")["runs"] == 0
        assert demo.http.get("/demo/tarn/").status_code == 404
        assert not demo_login(demo.http)
        demo.http.cookies = cookies
        assert demo.http.get("/t/tarn/approvals/").is_redirect


def test_a_shopper_emails_a_photo_and_replies_in_the_thread_with_no_mail_server(demo, new_browser):
    owner = sign_in_to_desk(new_browser(), demo, "owner@tarn.example")
    owner.goto(f"{demo.address}/t/tarn/setup/email/")
    owner.get_by_label("The AI agent answers customers itself").check()
    owner.get_by_role("button", name="Save").click()
    expect(owner.get_by_text("Saved.")).to_be_visible()

    page = visit(new_browser(), f"{demo.address}/demo/mail/")
    page.get_by_text("Write to a shop").click()
    form = page.locator("details[open]")
    form.get_by_label("From").select_option(f"tarn {SHOPS['tarn'].shoppers[0].email}")
    form.get_by_label("Subject").fill("Scratched lid")
    form.get_by_label("Message").fill("Where is my order?")
    photo = {"name": "lid.jpg", "mimeType": "image/jpeg", "buffer": picture()}
    form.get_by_label("Photo").set_input_files(photo)
    form.get_by_role("button", name="Send").click()
    expect(page.get_by_text("Attached: lid.jpg")).to_be_visible()

    until(lambda: "Re: Scratched lid" in page.reload().text())
    answer = page.get_by_role("article").filter(has_text="Re: Scratched lid")
    answer.locator("summary").click()
    answer.get_by_label("Message").fill("The lid is the blue one.")
    answer.get_by_role("button", name="Send the reply").click()
    expect(page.get_by_text("Sent. It is now")).to_be_visible()

    owner.goto(f"{demo.address}/t/tarn/conversations/?view=all&q=blue+lid")
    owner.get_by_role("link").filter(has_text=SHOPS["tarn"].shoppers[0].name).first.click()
    expect(owner.get_by_text("Where is my order?").last).to_be_visible()
    expect(owner.get_by_text("The lid is the blue one.").last).to_be_visible()
    expect(owner.locator("main img").first).to_be_visible()
