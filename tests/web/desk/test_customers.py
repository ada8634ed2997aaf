"""The pane beside a conversation, finding customers, linking a visitor, and a refund by phone."""

import html
import re

import pytest

from accounts import audit
from accounts.errors import Conflict
from approvals.drafting import eligibility
from chat.models import BlockedSender, Conversation, Customer, CustomerLink
from runs.conversations import customers
from runs.reporting import outcomes
from tests.support.clients import mail_to, text_of
from tests.support.correspondent import Correspondent
from tests.support.records import ALICE, BOB, HOME, SHIRT, order, picture, shirts
from tests.support.waiting import until
from tests.web.desk.test_drafting import words
from web.desk.reports import periods


def hidden(page, *names):
    return dict(re.findall(rf'name="({"|".join(names)})" value="(\w+)"', page.text))


def link_to(page, label):
    links = re.findall(r'<a[^>]*href="([^"]+)"[^>]*>(.*?)</a>', page.text, re.DOTALL)
    return next(html.unescape(url) for url, text in links if label in text)


def test_an_order_allows_only_what_its_state_and_its_holds_leave(still_shop):
    shop = still_shop
    sold_out = SHIRT | {"variants": [{"id": "blue", "price": "40", "available": False}]}
    waiting, packed = (order(n, status="unfulfilled") for n in ("#7", "#8"))
    shop.load(
        products=[sold_out],
        orders=[waiting, packed | {"is_being_packed": True}, shirts("#9"), order("#10")],
    )

    def kinds(number):
        found = eligibility.kinds_by_order(shop.store, [shop.store.order(number)])
        return set(found[number]) - {"discount"}

    assert kinds("7") == {"refund", "cancellation", "address_change"}
    assert kinds("8") == {"refund"}
    assert kinds("9") == {"refund", "return"}
    assert kinds("1002") == {"refund", "replacement"}  # It has not arrived.
    assert kinds("10") == {"refund", "replacement", "return"}
    shop.draft("Lamp", order="#10")
    assert kinds("10") == set()


def test_the_pane_opens_the_order_in_question_and_fetches_others_later(open_shop, open_shopify):
    shop = open_shop(sandbox=False)
    books = shop.connect(
        open_shopify(), order("#7", address=HOME), order("#8", items={"Rug": "80"})
    )
    action = shop.draft("Lamp", order="#7")
    page = shop.desk().get(path := f"conversations/{action.conversation_id}/orders/")
    assert "Recent spend $320.00" in words(page)
    assert "only the last 60 days" in words(page)
    assert "Ship to 1 Oak Lane, Boston" in words(page)
    assert link_to(page, "in the store").startswith(f"https://{books.address}/admin/orders/")
    assert [text in words(page) for text in ("Refund #7", "Refund #8")] == [False, False]
    assert "Refund #8" in words(shop.desk().get(f"{path}?order=8"))
    assert "Refund #8" not in words(shop.desk(shop.member("viewer")).get(f"{path}?order=8"))
    books.tokens, books.secret = {}, "changed"
    assert "The store did not answer" in words(shop.desk().get(path))
    assert "The store did not answer" in words(shop.desk().get("customers/?q=ada"))


def test_a_waiting_request_is_decided_beside_its_conversation(shop):
    alice, desk = shop.widget(ALICE), shop.desk()
    card = alice.ask_for_refund("Lamp", "#1001").of("action")[0]
    alice.attach(picture()).raise_for_status()
    shop.api.answer(shop.api.get(f"/actions/{card['id']}"), "confirm")
    page = desk.get(path := f"/t/{shop.slug}/conversations/{alice.conversation_id}/")
    panel = page.text.partition('aria-label="Waiting request"')[2].partition("</section>")[0]
    assert all(part in panel for part in ("Approve $240.00", "Why it needs a person", "/photos/"))
    assert "data-key" not in panel

    form, decide = hidden(page, "digest", "in_pane"), f"approvals/{card['id']}/decide/"
    stale = desk.post(decide, **form | {"digest": "old"}, decision="approve", note="Looks right")
    assert stale.status_code == 409
    assert all(part in stale.text for part in ("has changed", "Looks right", "customer-pane"))
    assert desk.post(decide, **form, decision="reject").text.count("Add a note that says why") == 1
    desk.headers["Referer"] = f"{shop.site.address}{path}?view=mine"
    done = desk.post(decide, **form, decision="approve")
    assert done.headers["Location"] == f"{path}?view=mine"
    shop.api.reaches(card, "verified")
    late = desk.post(decide, **form, decision="approve")
    assert (late.status_code, "Waiting request" in late.text) == (409, False)
    assert shop.refunds() == ["240.00"]


@pytest.fixture
def visitor(shop):
    return shop.api.say("Where is my telescope?", email=None)["conversation_id"]


def test_a_link_shows_staff_the_orders_and_tells_nobody_else(shop, visitor):
    desk, path = shop.desk(), f"conversations/{visitor}/"
    events = shop.api.get(f"/{path}events")
    assert "Link to a customer" in words(desk.get(path))
    assert f'value="{BOB}"' in desk.get(f"{path}matches/?q=2001").text
    assert desk.post(f"{path}link/", email="nobody@example.com").status_code == 404
    assert desk.post(f"{path}link/", email=BOB).status_code == 302
    assert "linked this visitor" in words(desk.get(path))
    orders = desk.get(f"{path}orders/")
    assert "Telescope" in orders.text
    assert "/customers/write/" in link_to(orders, "Refund")
    assert desk.get(f"{path}draft/?order=2001").status_code == 404
    assert shop.api.get(f"/{path}events") == events

    script = shop.script("Please sign in.")
    shop.api.say("Hello?", email=None, conversation_id=visitor)
    assert not re.search("Birk|bob@|#2001", repr(vars(script.requests[0])))
    assert desk.post(f"{path}link/").status_code == 302
    assert "Telescope" not in desk.get(f"{path}orders/").text
    with shop.scope():
        assert Conversation.find(pk=visitor).customer is None
        logged = [one.event for one in audit.entries() if one.event.startswith("customer.")]
    assert logged == ["customer.unlinked", "customer.linked"]


def test_erasure_takes_a_linked_conversation_and_a_customers_own_cannot_be_linked(shop, visitor):
    desk, own = shop.desk(), shop.conversation().id
    assert desk.post(f"conversations/{own}/link/", email=BOB).status_code == 409
    desk.post(f"conversations/{visitor}/link/", email=BOB)
    shop.erase(BOB)
    with shop.scope():
        assert Conversation.find(pk=visitor).erased_at
        assert not CustomerLink.objects.exists()


def told_by_mail(shop, text):
    return until(lambda: [mail for mail in mail_to(BOB, shop.slug) if text in text_of(mail)])


def test_a_refund_agreed_by_phone_goes_through_the_ledger(shop):
    desk = shop.desk(clerk := shop.member("staff"))
    page = desk.get(link_to(desk.get("customers/?q=birk"), "Bob Birk"))
    assert "Lifetime spend $900.00" in words(page)
    with shop.scope():
        assert not Customer.objects.exists()  # Looking stores nothing.

    start = link_to(page, "Refund").replace("/?", "/start/?")
    draft = desk.post(start, note="He rang: the lens is scratched.").headers["Location"]
    form, send = {"amount": "45", "category": "damaged", "reason": "Scratch"}, "/send/?"
    form |= hidden(desk.post(draft.replace("/?", send), **form), "key", "terms")
    conversation = desk.follow(desk.post(draft.replace("/?", send), **form))
    assert "the lens is scratched" in conversation.text
    [action] = until(lambda: shop.api.get("/actions", state="verified")["items"])
    assert shop.refunds("2001") == ["45.00"]
    [mail] = told_by_mail(shop, "$45.00")
    assert "He rang" not in mail.as_string()

    receipt = shop.api.get(f"/actions/{action['id']}/receipt")
    who = receipt["identities"]
    assert (who["established_by"], who["drafted_by"]) == ("Named by staff", clerk.user.email)
    assert [check["passed"] for check in receipt["checks"]] == [True]
    assert "because staff made the request" in desk.get(f"approvals/{action['id']}/receipt/").text
    assert shop.api.get(f"/runs/{action['run_id']}")["status"] == "completed"
    assert desk.get(f"runs/{action['run_id']}/").status_code == 200
    assert "$45.00" in desk.get("reports/").text
    with shop.scope():
        assert not outcomes.conversations(*periods.last_days(1).span).exists()
    assert "Lifetime spend $855.00" in words(desk.get(f"customers/view/?email={BOB}"))


def test_a_first_message_is_mailed_and_only_to_a_customer(shop):
    desk, start = shop.desk(), "customers/write/start/?email="
    assert desk.post(f"{start}stranger@example.com", message="Hi").status_code == 404
    refused = desk.post(start + BOB, message="x" * 8001, note="Keep this")
    assert (refused.status_code, "Keep this" in refused.text) == (422, True)
    assert desk.post(start + BOB, message="Your parcel is held at customs.").status_code == 302
    assert len(told_by_mail(shop, "held at customs")) == 1
    with shop.scope():
        assert list(Conversation.objects.values_list("channel", "proof")) == [("email", "staff")]


def test_staff_are_warned_before_acting_on_a_mail_that_may_be_forged(shop):
    desk, form = shop.desk(), {"amount": "5", "category": "late", "reason": "Late"}
    path = f"conversations/{shop.conversation(channel='email').id}/draft/send/?order=1001"
    assert "can be forged" not in desk.post(path, **form).text
    path = f"conversations/{Correspondent(shop).write('Refund me')}/draft/send/?order=1001"
    assert "can be forged" in desk.post(path, **form).text


def test_a_conversation_that_staff_started_leaves_the_customers_chat_to_the_agent(shop):
    started = customers.start_conversation(ALICE, note="By phone", by=shop.owner)
    assert shop.widget(ALICE).send("Hello")["conversation_id"] != str(started.id)


def test_no_conversation_is_started_with_a_blocked_sender(still_shop):
    with still_shop.scope():
        BlockedSender(email=ALICE, by=still_shop.owner).save()
    with pytest.raises(Conflict, match="Unblock"):
        customers.start_conversation(ALICE, message="Hello", by=still_shop.owner)
