import threading

import pytest
from playwright.sync_api import expect

from chat import feed
from jobs import loop
from runs.models import Run
from tests.journeys.pages import Chat, open_desk
from tests.simulators.models import Reply, call
from tests.support.clients import shop_token
from tests.support.records import ALICE, BOB, order, picture
from tests.support.waiting import until


def test_a_reply_appears_as_it_is_written(shop, chat_as):
    gate = threading.Event()
    shop.script(Reply("One **moment**. Here it is.", gate=gate))
    chat = chat_as()
    chat.write("Hello")
    expect(chat.frame.locator("#writing strong")).to_have_text("moment")
    gate.set()
    expect(chat.log.locator(".message")).to_have_text(["Hello", "One moment. Here it is."])
    expect(chat.frame.locator("#writing")).to_be_hidden()
    expect(chat.frame.locator("#typing")).to_be_hidden()


def test_pieces_of_a_long_reply_join_the_text_on_screen(shop, chat_as):
    gate = threading.Event()
    shop.script(Reply("One. Here it is.", gate=gate))
    chat = chat_as()
    chat.write("Hello")
    expect(writing := chat.frame.locator("#writing")).to_have_text("One.")
    with shop.scope():
        run = Run.find()
    for piece in ((" **Two**.", 4), ("\n1.", 13), (" Three.", 16)):
        loop.submit(feed.stream(run.conversation_id, run.id, *piece)).result()
    expect(writing.locator("p, li")).to_have_text(["One. Two.", "Three."])
    gate.set()
    expect(chat.log.locator(".message")).to_have_text(["Hello", "One. Here it is."])


def test_bob_sees_nothing_of_alices_on_the_same_browser(shop, chat_as):
    first, second = chat_as(ALICE), chat_as(ALICE)
    first.write("Where is 1002?")
    expect(second.log).to_contain_text("ZX81")

    first.page.evaluate("token => Makegood.identify(token)", shop_token(shop, BOB))
    expect(first.log).to_be_empty()
    expect(second.log).to_be_empty()
    shop.widget(ALICE).send("A secret of Alice's")
    first.write("Where is my order?")
    expect(first.log).to_contain_text("Telescope")

    later = chat_as()
    later.write("Where is my order?")
    expect(later.frame.get_by_label("Email address or order number")).to_be_visible()
    for chat in (first, second, later):
        expect(chat.log).not_to_contain_text("secret")
        expect(chat.log).not_to_contain_text("ZX81")


def test_alices_unsent_words_never_reach_bob_but_outlive_her_own_new_token(shop, chat_as):
    chat, held = chat_as(ALICE), []
    chat.write("Hello")
    expect(chat.log).to_contain_text("Which of these would you like?")
    chat.box.fill("Half a thought")
    with chat.page.expect_response("**/session?*"):
        chat.page.evaluate("token => Makegood.identify(token)", shop_token(shop, ALICE, sub="8"))
    expect(chat.box).to_have_value("Half a thought")

    chat.page.route("**/messages?*", lambda route: held.append(route), times=1)
    chat.write("First secret")
    chat.write("Second secret")
    chat.page.evaluate("token => Makegood.identify(token)", shop_token(shop, BOB))
    expect(chat.log).to_be_empty()
    held[0].abort()
    chat.write("Where is my order?")
    expect(chat.log).to_contain_text("Telescope")
    expect(chat.log).not_to_contain_text("secret")
    expect(chat.box).to_be_empty()


def test_what_happened_while_offline_appears_once_and_in_order(shop, merchant, new_browser):
    context, link = new_browser(), {"up": True, "sockets": []}

    def relay(socket):
        if link["up"]:
            link["sockets"].append(socket)
            socket.connect_to_server()
        else:
            socket.close()

    context.route_web_socket("**/ws/widget/**", relay)
    chat = Chat(merchant.open(context, shop, shop_token(shop, ALICE)))
    chat.ask_for_refund()
    chat.press("Confirm")
    expect(chat.card).to_contain_text("Waiting for our team")

    link["up"] = False
    link["sockets"].pop().close()
    expect(chat.frame.get_by_text("Reconnecting")).to_be_visible()
    [action] = shop.api.get("/actions")["items"]
    shop.api.answer(action, "approve")
    until(lambda: len(shop.api.replies(action)) == 4)
    shop.desk().post(f"conversations/{action['conversation_id']}/reply/", text="Sorry for that!")
    expect(chat.card).to_contain_text("Waiting for our team")

    link["up"] = True
    expect(chat.card).to_contain_text("Refunded to")
    expect(chat.log.locator(".message")).to_contain_text(
        ["Lamp", "Confirm", "Refunded to", "Sorry"]
    )
    expect(chat.log.locator(".message")).to_have_count(8)


def test_markup_is_inert_in_the_widget_and_at_the_desk(shop, merchant, chat_as, new_browser):
    pixel = f"{merchant.address}/pixel.png"
    nasty = f"<img src='{pixel}' onerror='window.hit=1'> ![x]({pixel}) [y](javascript:window.hit=1)"
    hostile = order("#9<i>", items={"Vase": "200"})
    hostile["lines"][0] |= {"name": nasty, "options": {"colour": nasty}}
    method = {"id": "visa", "kind": "card", "label": nasty}
    shop.load(
        customers=[{"email": ALICE, "name": nasty, "payment_methods": [method]}], orders=[hostile]
    )
    draft = call(
        "draft_refund", order_number="9<i>", reason=nasty, item_ids=["vase"], more_to_do=True
    )
    shop.script(call("search_orders"), nasty, draft, nasty)

    chat = chat_as(ALICE)
    chat.write(nasty)
    expect(chat.log.locator(".card.order")).to_have_count(3)
    chat.write(nasty)
    chat.press("Confirm")
    expect(chat.card).to_contain_text("Waiting")
    [action] = shop.api.get("/actions")["items"]
    places = [chat.page.frames[1]]
    for path in (
        "approvals/",
        f"approvals/{action['id']}/",
        "conversations/?view=all",
        f"conversations/{action['conversation_id']}/",
        "runs/",
        f"runs/{action['run_id']}/",
    ):
        places.append(open_desk(new_browser(), shop, path))
    for place in places:
        expect(place.locator("main")).to_contain_text("onerror")
        assert place.locator("img, [onerror], a[href^=javascript], h1 i, h2 i").count() == 0
        assert place.evaluate("window.hit") is None
    assert merchant.fetched == []


def test_a_refused_message_stays_in_the_box_with_the_cause(chat_as):
    chat = chat_as()
    chat.write("x" * 8001)
    expect(chat.frame.get_by_text("the limit is 8,000")).to_be_visible()
    expect(chat.box).to_have_value("x" * 8001)


@pytest.mark.parametrize("composing", [{"isComposing": True}, {"keyCode": 229}])
def test_enter_that_picks_a_word_sends_nothing(chat_as, composing):
    chat = chat_as()
    expect(chat.frame.get_by_role("button", name="Sign in")).to_be_visible()
    chat.box.fill("にほん")
    chat.box.dispatch_event("keydown", {"key": "Enter", **composing})
    expect(chat.box).to_have_value("にほん")


def test_a_live_update_keeps_the_note_that_staff_are_typing(shop, new_browser):
    run = shop.api.ask_for_refund()
    action = shop.api.answer(shop.api.actions(run)[0], "confirm")
    page = open_desk(new_browser(), shop, f"approvals/{action['id']}/")
    page.get_by_label("Note").fill("Half a thought")
    shop.api.say("Hello, anyone?", after=run)
    expect(page.locator("#decision")).to_contain_text("Hello, anyone?")
    expect(page.get_by_label("Note")).to_have_value("Half a thought")
    expect(page.get_by_label("Note")).to_be_focused()


def attach_photo(chat, status):
    photo = {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture(size=(8, 8))}
    expect(chat.box).to_be_enabled()
    chat.page.route("**/photos?*", lambda route: route.fulfill(status=status))
    chat.frame.locator("#file").set_input_files(photo)


def test_a_stuck_photo_holds_up_no_text_and_still_arrives(chat_as):
    attach_photo(chat := chat_as(), 503)
    expect(chat.frame.get_by_text("Not sent yet")).to_be_visible()
    chat.write("Are you there?")
    expect(chat.log.locator(".customer")).to_have_text(["Are you there?"])
    expect(chat.frame.get_by_text("Not sent yet")).to_be_visible()
    chat.page.unroute("**/photos?*")
    expect(chat.log.get_by_role("img", name="Your photo")).to_have_count(1)
    expect(chat.frame.get_by_text("Not sent yet")).to_be_hidden()


def test_a_photo_that_a_full_disk_refuses_is_dropped_with_the_reason(chat_as):
    attach_photo(chat := chat_as(), 507)
    expect(chat.frame.locator("#send-error")).to_contain_text("the server's disk is full")
    expect(chat.frame.locator("#pending")).to_be_empty()
