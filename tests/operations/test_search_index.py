"""What the desk's searches find, and that the index follows the rows."""

import re
from datetime import timedelta
from urllib.parse import quote

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts import audit
from accounts.search import index
from accounts.search.models import Word
from approvals.review import inbox as requests
from approvals.search import ACTIONS
from chat import feed, handoff, identity, inbox
from chat.models import Author, Conversation, Mode
from chat.search import CONVERSATIONS
from jobs import notices, webhooks
from jobs.models import Notice, Topic, Webhook
from operations import search_index
from operations.privacy import retention
from tests.operations.privacy import markers
from tests.support.records import ALICE, BOB
from tests.support.shop import Shop
from tests.support.waiting import until


def found(shop, text):
    with shop.scope():
        return {str(one.id) for one in CONVERSATIONS.filter(inbox.all_conversations(), text)}


def say(shop, conversation, text):
    with shop.scope():
        feed.post_message(feed.lock(conversation.id), Author.CUSTOMER, text)
    return str(conversation.id)


def stored_words():
    return set(Word.objects.values_list("kind", "subject", "word"))


def assert_as_if_rebuilt(shop):
    def agrees():  # A worker may write between the two reads.
        with shop.scope(), index.batch() as built:
            for one in search_index.INDEXES:
                one.build()
            wanted = {(*key[1:], word) for key, words in built.items() for word in words}
            built.clear()
            return wanted == (stored := stored_words()) and stored

    return until(agrees)


def test_each_list_finds_its_rows(shop, receiver):
    shop.api.send("POST", "/webhooks", {"url": receiver.address, "events": list(webhooks.EVENTS)})
    shop.script("A quince.", "A medlar.")
    shop.api.say("And then?", after=shop.api.say("My zither broke"))
    shop.confirm(shop.draft("lamp"))
    with shop.scope():
        deliveries = f"setup/webhooks/{Webhook.find().id}/?"
    desk = shop.desk()
    for path, counts in {
        "conversations/?": {"zither quince": 1, "amsel medlar": 1, "zither birk": 0},
        "runs/?": {"quince": 1, "zither": 0, ALICE: 2, "alice medlar": 1},
        "approvals/?view=all&": {"1001": 1, "#1001 Amsel": 1, "1002": 0, BOB: 0},
        "notifications/?": {"refund": 1, "zither": 0},
        "setup/audit/?": {"webhook added": 1, f"{shop.owner.user.email} webhook": 1, "zither": 0},
        deliveries: {"action.awaiting_staff #1001": 1, "1002": 0},
    }.items():
        for text, count in counts.items():
            page = desk.get(f"{path}q={quote(text)}").text.partition("<main")[2]
            assert (path, text, len(re.findall(r"<li\b", page))) == (path, text, count)


def test_the_index_is_as_if_rebuilt_after_every_kind_of_writing_and_an_erasure(
    open_shop, backend, receiver
):
    shop = open_shop(sandbox=False)
    _widget, waiting = markers.leave_everywhere(shop, backend, receiver)
    markers.pay_by_hand(shop, waiting)
    assert {kind for kind, *_ in assert_as_if_rebuilt(shop)} == {*range(1, 9)}
    shop.erase(markers.ZORA)
    assert_as_if_rebuilt(shop)
    assert (found(shop, markers.MARKER), len(found(shop, "wife parcel"))) == (set(), 1)


def test_a_guest_is_found_by_the_email_they_left_and_then_as_the_customer(still_shop):
    with still_shop.scope():
        guest = Conversation.objects.create(agent_id=still_shop.agent.id)
    theirs = {say(still_shop, guest, "Hello")}
    with still_shop.scope():
        handoff.request(guest := feed.lock(guest.id), "Help")
        handoff.set_contact_email(guest, "typo@example.com")
        handoff.set_contact_email(guest, "ute@müller.example")
    assert [found(still_shop, text) for text in ("typo", "ute@müller.ex")] == [set(), theirs]
    with still_shop.scope():
        customer = identity.get_or_create_customer(guest.contact_email, "Ute Alt")
        identity.bind(feed.lock(guest.id), customer, "api")
    assert found(still_shop, "alt hello") == theirs
    with still_shop.scope():
        identity.get_or_create_customer(guest.contact_email, "Ute Neu")
    assert [found(still_shop, text) for text in ("alt", "neu")] == [set(), theirs]


def test_a_card_number_and_a_playground_leave_no_words(shop):
    shop.api.say("My card is 4242424242424242")
    say(shop, shop.conversation(mode=Mode.PLAYGROUND, member=shop.owner), "zither")
    assert markers.in_tables(shop, "42424242") == set()
    assert "accounts_word" not in markers.in_tables(shop, "zither")


def test_what_is_deleted_for_its_age_leaves_no_words(shop):
    shop.script("A zither?")
    shop.api.say("My zither broke")
    long_ago = timezone.now() - timedelta(days=100)
    with shop.scope():
        notices.notify([shop.owner], Topic.REPLY, "A zither", "", "")
        webhook, _secret = webhooks.add("https://shop.example", ["action.sent"], by=shop.owner)
        webhooks.publish("action.sent", {"order": "zither"})
        assert Word.objects.filter(word="zither").count() == 4
        webhooks.remove(webhook.id, by=shop.owner)
        Notice.objects.update(created_at=long_ago)
        notices.mark_all_read(shop.owner)
        Conversation.objects.update(last_message_at=long_ago, closed_at=long_ago)
        retention.set_retention(30, None, by=shop.owner)
    shop.hurry(retention.RETENTION_TASK)
    assert markers.in_tables(shop, "zither") == set()


def test_another_shops_words_find_nothing(still_shop):
    say(other := Shop(), other.conversation(), "zither")
    say(still_shop, still_shop.conversation(), "Hello")
    assert found(still_shop, "zither") == set()


def test_a_turns_messages_are_indexed_in_one_statement(still_shop):
    conversation = still_shop.conversation()
    with still_shop.scope(), CaptureQueriesContext(connection) as queries:
        with feed.batch_saves(locked := feed.lock(conversation.id)):
            for text in ("One zither", "Two zithers"):
                feed.post_message(locked, Author.AGENT, text)
        assert sum("accounts_word" in query["sql"] for query in queries) == 1


def test_a_released_databases_rows_are_indexed_in_batches(released, monkeypatch):
    monkeypatch.setattr(index, "BATCH_SIZE", 2)
    with released.scope():
        old = released.model("approvals.Action").objects.select_related("customer").get()
    released.migrate()
    with released.scope():
        assert ACTIONS.filter(requests.all_actions(), old.order_number).get().id == old.id
        assert audit.ENTRIES.filter(audit.entries(), "policy").exists()
    assert str(old.conversation_id) in found(released, f"{old.customer.email} 1001")
    monkeypatch.undo()
    with released.scope():
        migrated = stored_words()
        search_index.rebuild()
        assert stored_words() == migrated
