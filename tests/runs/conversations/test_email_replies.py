import re

import pytest

from agents.models import Memory
from approvals.models import Action
from chat.channels import reply_modes
from chat.channels.email import caps, replies
from chat.channels.widget import missed_messages
from chat.models import Channel, EmailMessage
from runs.conversations import staff
from tests.simulators.models import Reply, call
from tests.support.clients import text_of
from tests.support.correspondent import Correspondent, request_link
from tests.support.records import ALICE
from tests.support.waiting import until

REFUND = {"order_number": "1001", "item_ids": ["mug"], "category": "damaged", "reason": "Cracked"}
DRAFT = Reply("Dear Alice,\n\nI am **sorry** about the mug.", calls=(("draft_refund", REFUND),))


@pytest.fixture
def alice(shop):
    with shop.scope():
        reply_modes.set_mode(Channel.EMAIL, reply_modes.ReplyMode.AUTOMATIC, by=shop.owner)
    return Correspondent(shop)


def press(shop, link, answer, digest=None):
    digest = digest or re.search(r'name="digest" value="([^"]+)"', shop.site.http.get(link).text)[1]
    return shop.site.http.post(link, data={"answer": answer, "digest": digest})


def the_action(shop):
    with shop.scope():
        return Action.find()


def test_a_refund_is_confirmed_by_the_link_and_told_in_the_same_thread(shop, alice):
    script = shop.script(DRAFT, "Please use the link.")
    alice.write("The mug is cracked.", "Order 1001")
    (card,) = alice.inbox(1)
    link = request_link(card)
    assert (card["Subject"], card["Auto-Submitted"]) == ("Re: Order 1001", "auto-replied")
    assert "<strong>sorry</strong>" in card.get_body(["html"]).get_content()
    assert "$20.00" in text_of(card)

    for method in ("GET", "HEAD"):
        assert shop.site.http.request(method, link).status_code == 200
    alice.write("Yes, I confirm.", replying_to=card)
    again = alice.inbox(2)[1]
    assert (request_link(again), the_action(shop).state) == (link, "awaiting_customer")
    with shop.scope():
        kept = str(list(EmailMessage.objects.values())) + str(vars(script.requests[-1]))
    assert link.split("/")[-2] not in kept

    digest = the_action(shop).digest
    assert press(shop, link, "confirm", "stale").status_code == 409
    assert [press(shop, link, "confirm", digest).status_code for _ in range(2)] == [302, 302]
    outcome = alice.inbox(3)[2]
    assert text_of(outcome).count("Refunded") == 1
    assert outcome["References"].split()[0] == alice.sent[0]["Message-ID"]
    assert (shop.refunds(), the_action(shop).proof, len(script.requests)) == (["20.00"], "link", 2)


def test_the_link_also_declines_and_withdraws(shop, alice):
    shop.set_policy()
    shop.script(DRAFT, DRAFT)
    alice.write("The mug is cracked.")
    press(shop, declined := request_link(alice.inbox(1)[0]), "decline")
    assert 'name="answer"' not in shop.site.http.get(declined).text
    alice.write("I do want it after all.", replying_to=alice.inbox()[0])
    link = request_link(alice.inbox(2)[1])
    press(shop, link, "confirm")
    press(shop, link, "withdraw")
    with shop.scope():
        assert sorted(Action.objects.values_list("state", flat=True)) == ["declined", "withdrawn"]


def test_a_link_works_only_whole_in_its_own_shop_and_until_erasure(shop, open_shop, alice):
    shop.script(DRAFT)
    alice.write("The mug is cracked.")
    link = request_link(alice.inbox(1)[0])
    elsewhere = link.replace(shop.tenant.widget_key, open_shop().tenant.widget_key)
    for wrong in (link[:-3] + "/", elsewhere):
        assert press(shop, wrong, "confirm", the_action(shop).digest).status_code == 404
    press(shop, link, "decline")
    shop.erase(ALICE)
    assert "no longer valid" in shop.site.http.get(link).text


def test_a_customer_moves_from_mail_to_the_widget_and_back_in_one_thread(shop, alice):
    shop.script("By mail.", "In the chat.", "By mail again.")
    first = alice.write("Hello")
    ours = alice.inbox(1)[0]
    widget = shop.widget(ALICE)
    widget.send("Hello here")
    with widget.socket() as tab:
        tab.runs_done(2)
    assert (widget.conversation_id, alice.conversation.proof) == (str(first), "shop")
    assert alice.write("Hello again", replying_to=ours) == first
    last = text_of(alice.inbox(2)[1])
    assert ("By mail again." in last, "In the chat." in last) == (True, False)


def test_a_new_mail_does_not_take_a_customer_out_of_their_chat(shop, alice):
    shop.script()
    widget = shop.widget(ALICE)
    widget.say("Hello")
    alice.write("Perhaps forged")
    assert widget.send("Still here")["conversation_id"] == widget.conversation_id


def test_a_guests_reply_by_mail_joins_their_chat_and_signs_nobody_in(shop, alice):
    script, guest = shop.script(), shop.widget()
    guest.say("Hello")
    with shop.scope():
        staff.take_over(guest.conversation_id, by=shop.owner)
    guest.tell("contact", email=ALICE).raise_for_status()
    with shop.scope():
        staff.reply(guest.conversation_id, "Which order?", by=shop.owner)
        staff.hand_back(guest.conversation_id, by=shop.owner)
    shop.hurry(missed_messages.MAIL_UNSEEN)
    # A provider that replaces our Message-ID leaves only `References`.
    ours = alice.inbox(1)[0]
    ours.replace_header("Message-ID", "<replaced@provider.example>")
    joined = alice.write("Order 1001", replying_to=ours, Subject="About that")
    alice.inbox(2)
    assert (str(joined), alice.conversation.customer) == (guest.conversation_id, None)
    assert '"customer_signed_in": false' in script.requests[-1].instructions
    assert guest.get("conversations").json() == []  # That browser may have given anyone's address.


def test_automatic_replies_past_the_cap_wait_and_staffs_do_not(shop, alice):
    shop.script()
    with shop.scope():
        for n in range(caps.MAX_AUTOMATIC[caps.HOUR]):
            EmailMessage.objects.create(key=n, kind="automatic_reply", address=ALICE)
    alice.write("Hello")
    until(lambda: alice.conversation.answered_seq)
    shop.hurry(replies.SEND)
    assert shop.jobs(replies.SEND)
    assert alice.inbox() == []
    with shop.scope():
        staff.reply(alice.conversation_id, "Hello from us.", by=shop.owner)
    assert "Noted.\n\nHello from us." in text_of(alice.inbox(1)[0])


def test_a_mail_still_waits_for_staff_and_a_later_chat_message_does_not_vouch_for_it(shop):
    shop.script("A suggestion.", call("remember", key="pet", value="Forged"))
    (alice := Correspondent(shop)).write("My lamp is broken.")
    until(lambda: alice.conversation.answered_seq)
    widget = shop.widget(ALICE)
    widget.send("Do you ship to Canada?")
    with widget.socket() as tab:
        tab.runs_done(2)
    assert alice.conversation.needs_person
    with shop.scope():
        assert "Forged" not in str(list(Memory.objects.values()))


def test_signing_in_leaves_a_mail_thread_as_it_was(shop):
    shop.script()
    (alice := Correspondent(shop)).write("My lamp is broken.")
    guest = shop.widget()
    guest.say("Hello")
    chat = guest.conversation_id
    guest.start(shop.token_for(ALICE))
    assert guest.conversation_id == chat
    assert (alice.conversation.channel, alice.conversation.closed_at) == ("email", None)


def test_an_outcome_that_was_mailed_while_staff_had_it_is_not_mailed_again(shop, alice):
    shop.script(DRAFT)
    alice.write("The mug is cracked.")
    link = request_link(alice.inbox(1)[0])
    with shop.scope():
        staff.take_over(alice.conversation_id, by=shop.owner)
    press(shop, link, "confirm")
    alice.inbox(2)
    with shop.scope():
        staff.hand_back(alice.conversation_id, by=shop.owner)
    alice.write("Thank you.", replying_to=alice.inbox()[1])
    assert ["Refunded" in text_of(mail) for mail in alice.inbox(3)] == [False, True, False]
