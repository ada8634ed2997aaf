from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from chat import feed
from chat.channels.email import caps, replies, set_aside
from chat.channels.widget import missed_messages
from chat.models import Bounce, Conversation, Customer, EmailMessage, Event
from runs.conversations import closing, email_intake, staff
from runs.models import Run
from tests.support.correspondent import Correspondent, compose
from tests.support.records import ALICE, BOB, picture


def count(shop, model):
    with shop.scope():
        return model.objects.count()


def answer(shop, writer, text="We are on it."):
    """A reply from staff, as the customer's mail program would hold it."""
    with shop.scope():
        staff.reply(writer.conversation_id, text, by=shop.owner)
    shop.do_job(replies.SEND, writer.conversation_id, replies.send_pending)
    sent = shop.emails(writer.address)[-1]
    headers = {name.replace("-", "_"): value for name, value in sent.headers.items()}
    return compose("help@shop.example", sent.body, sent.subject, **headers)


def test_a_mail_starts_a_conversation_with_its_text_and_photo(still_shop):
    alice = Correspondent(still_shop, "Alice Smith <ALICE@example.com>")
    alice.write("The lamp is cracked. My card is 4242 4242 4242 4242.", photo=picture())
    conversation = alice.conversation
    assert (conversation.channel, conversation.email, conversation.proof) == (
        "email",
        ALICE,
        "sender",
    )
    assert alice.said() == ["The lamp is cracked. My card is •••• 4242."]
    with still_shop.scope():
        assert conversation.photos.count() == conversation.runs.count() == 1
        assert "4242 4242" not in str(list(EmailMessage.objects.values()))


def test_the_same_mail_is_taken_once_even_when_it_arrives_twice_at_once(still_shop):
    raw = compose(ALICE, "Where is my order?", photo=picture()).as_bytes()

    def receive(_n):
        try:
            return email_intake.receive(still_shop.id, raw)
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        (conversation_id,) = {*pool.map(receive, range(3))}
    events = count(still_shop, Event)
    assert email_intake.receive(still_shop.id, raw) == conversation_id
    assert [count(still_shop, one) for one in (Conversation, Run, Event)] == [1, 1, events]


def test_a_mail_that_was_erased_does_not_come_back(still_shop):
    alice = Correspondent(still_shop)
    alice.write("My secret", "Private")
    still_shop.erase(ALICE)
    email_intake.receive(still_shop.id, alice.sent[0].as_bytes())
    with still_shop.scope():
        stored = str(list(EmailMessage.objects.values())) + str(list(Customer.objects.values()))
    assert alice.said() == []
    assert not any(word in stored for word in ("secret", "Private", ALICE))


@pytest.mark.parametrize("lost", [{}, {"In_Reply_To": ""}, {"In_Reply_To": "", "References": ""}])
def test_a_reply_joins_its_conversation_and_reopens_it(still_shop, lost):
    alice = Correspondent(still_shop)
    first = alice.write("Hello", "Lamp")
    ours = answer(still_shop, alice)
    with still_shop.scope():
        staff.resolve(first, by=still_shop.owner)
        closing.close(feed.lock(first))
    assert alice.write("Any news?", replying_to=ours, **lost) == first
    assert alice.said() == ["Hello", "Any news?"]
    assert (alice.conversation.closed_at, alice.conversation.resolved_at) == (None, None)
    assert alice.write("Something else", "Mug") != first


def test_somebody_else_who_replies_gets_a_conversation_of_their_own(still_shop):
    alice, bob = Correspondent(still_shop), Correspondent(still_shop, BOB)
    alice.write("Hello")
    assert bob.write("I was on Cc", replying_to=answer(still_shop, alice)) != alice.conversation_id
    assert (alice.said(), bob.conversation.email) == (["Hello"], BOB)


def test_replies_go_threaded_to_the_sender_and_nobody_else(still_shop):
    alice = Correspondent(still_shop)
    alice.write("Hello", "AW: Lampe", Reply_To="thief@example.com", Cc=BOB)
    first, theirs = answer(still_shop, alice, "<b>1</b>"), alice.sent[0]["Message-ID"]
    second = answer(still_shop, alice)
    sent = [one for one in still_shop.emails() if one.to != still_shop.owner.user.email]
    assert [(one.to, one.subject) for one in sent] == [(ALICE, "Re: Lampe")] * 2
    assert "&lt;b&gt;1" in sent[0].html
    assert "<b>1" not in sent[1].body
    assert first["In-Reply-To"] == theirs
    assert second["References"].split() == [theirs, first["Message-ID"]]


def test_a_new_conversation_takes_the_language_of_its_mail(still_shop):
    alice = Correspondent(still_shop)
    alice.write("Die Lampe ist leider kaputt angekommen, und ich möchte sie nicht.", "Lampe")
    assert alice.conversation.locale == "de"


def test_a_mail_too_long_for_a_message_is_kept_whole(still_shop):
    alice = Correspondent(still_shop)
    alice.write("A long story.\n" * 1000 + "The end.")
    assert len(alice.said()[0]) == feed.MAX_MESSAGE
    with still_shop.scope():
        assert EmailMessage.find().text.endswith("The end.")


@pytest.mark.parametrize(
    "headers",
    [
        {"Auto_Submitted": "auto-replied"},
        {"List_Id": "<news.example.com>"},
        {"X_Makegood_Tenant": "any"},
        {"From": "MAILER-DAEMON@example.com"},
        {"From": ""},
        {"From": "mailer@shopify.com"},
        {"X_Spam_Flag": "YES"},
    ],
)
def test_automatic_mail_starts_nothing(still_shop, headers):
    robot = Correspondent(still_shop)
    assert robot.write("I am away.", **headers) is None
    assert email_intake.receive(still_shop.id, robot.sent[0].as_bytes()) is None
    assert [count(still_shop, one) for one in (Conversation, Run, EmailMessage)] == [0, 0, 1]
    assert still_shop.emails() == []


def test_an_out_of_office_reply_names_its_conversation_and_changes_nothing(still_shop):
    alice = Correspondent(still_shop)
    first = alice.write("Hello")
    ours = answer(still_shop, alice)
    events = count(still_shop, Event)
    assert alice.write("I am away.", replying_to=ours, Auto_Submitted="auto-replied") == first
    assert count(still_shop, Event) == events


@pytest.mark.parametrize("names_the_mail", [True, False])
def test_a_bounce_shows_on_its_conversation(still_shop, site, names_the_mail):
    still_shop.site = site
    alice, daemon = Correspondent(still_shop), Correspondent(still_shop, "mailer-daemon@mx.example")
    alice.write("Hello")
    ours, runs = answer(still_shop, alice), count(still_shop, Run)
    text = "550 No such user\n" + f"Message-ID: {ours['Message-ID']}" * names_the_mail
    named = {} if names_the_mail else {"X_Failed_Recipients": ALICE}
    assert daemon.write(text, "Mail delivery failed", **named) == alice.conversation_id
    daemon.write(text, "Mail delivery failed", **named)
    assert (count(still_shop, Bounce), count(still_shop, Run)) == (1, runs)
    assert any("was not delivered" in title for title in still_shop.told(still_shop.owner))
    assert "550 No such user" in still_shop.desk().get(alice.conversation.path).text


def test_staff_can_move_mail_that_a_person_wrote_to_the_inbox(still_shop, site):
    still_shop.site = site
    alice, desk = Correspondent(still_shop), still_shop.desk()
    alice.write("Where is <b>it</b>?", "Sent through a group", List_Id="<help.shop.example>")
    assert "Where is &lt;b&gt;it" in desk.get("conversations/set-aside/").text
    with still_shop.scope():
        path = f"conversations/set-aside/{EmailMessage.find().id}/"
    alice.conversation_id = desk.post(path).headers["Location"].split("/")[-2]
    assert desk.post(path).status_code == 409
    assert alice.said() == ["Where is <b>it</b>?"]


def test_mail_that_was_set_aside_is_emptied_after_30_days(still_shop):
    robot = Correspondent(still_shop)
    for subject in ("Old", "New"):
        robot.write("Buy now", subject, Precedence="bulk")
    with still_shop.scope():
        EmailMessage.objects.filter(subject="Old").update(created_at=timezone.now() - timedelta(31))
    still_shop.do_job(set_aside.EXPIRE, still_shop.id, set_aside.expire)
    with still_shop.scope():
        assert sorted(EmailMessage.objects.values_list("subject", flat=True)) == ["", "New"]
    assert still_shop.jobs(set_aside.EXPIRE)


def test_past_the_cap_mail_is_kept_for_staff_and_starts_no_run(still_shop, monkeypatch):
    monkeypatch.setattr(caps, "MAX_ANSWERED", {caps.HOUR: 2})
    robot = Correspondent(still_shop)
    for n in range(4):
        robot.write("Thank you for your mail.", f"Ticket {n}")
    assert (count(still_shop, Conversation), count(still_shop, Run)) == (4, 2)
    assert robot.conversation.handoff_summary == email_intake.FLOODING


@pytest.mark.parametrize(
    "headers",
    [
        {"Auto_Submitted": "auto-forwarded"},
        {
            "Auto_Submitted": "auto-generated",
            "X_MS_Exchange_Generated_Message_Source": "Mailbox Rules Agent",
        },
        {"From": "Shop <mailer@shopify.com>", "Reply_To": ALICE},
    ],
)
def test_a_persons_mail_that_a_machine_passed_on_is_theirs(still_shop, headers):
    (alice := Correspondent(still_shop)).write("Hello", **headers)
    assert (alice.conversation.email, alice.said()) == (ALICE, ["Hello"])


def test_a_sender_who_keeps_changing_address_meets_the_shops_cap(still_shop, monkeypatch):
    monkeypatch.setattr(caps, "MAX_ANSWERED_FOR_SHOP", "2/hour")
    for n in range(3):
        Correspondent(still_shop, f"robot{n}@example.com").write("Thank you for your mail.")
    assert (count(still_shop, Conversation), count(still_shop, Run)) == (3, 2)


def test_a_guessed_subject_does_not_lead_into_a_chat(still_shop):
    chat = still_shop.conversation(channel="widget")
    with still_shop.scope():
        staff.reply(chat.id, "Hello", by=still_shop.owner)
        missed_messages.send_unseen(feed.lock(chat.id))
    subject = f"Re: {still_shop.emails(ALICE)[0].subject}"
    assert Correspondent(still_shop).write("Refund it", subject) != chat.id


def test_erasure_empties_a_bounce_that_belongs_to_no_conversation(still_shop):
    daemon = Correspondent(still_shop, "mailer-daemon@mx.example")
    daemon.write(f"550 {BOB} is unknown.\nDear Bob, of 9 Hidden Road", "Mail delivery failed")
    still_shop.erase(BOB)
    with still_shop.scope():
        assert "Hidden" not in str(list(EmailMessage.objects.values()))
