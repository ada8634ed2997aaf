"""What the inbox, its search and the widget read follows their answer, and not the table."""

from datetime import timedelta
from functools import partial

import pytest
from django.db import connection
from django.http import QueryDict
from django.utils import timezone

from accounts.search import queries
from chat import feed, identity, inbox, languages, tags
from chat.models import Conversation, Customer, Event, Tag, Visitor
from chat.search import CONVERSATIONS
from operations import search_index
from tests.support.reading import rows_read
from tests.support.shop import Shop
from web.desk import paging
from web.desk.conversations import transcripts

SIZE = 4000


def text_of(number):
    """The lowest numbers are the latest."""
    words = {
        "zither": number % 1000 == 999,
        "recall": number < 40,
        "advent": number >= SIZE - 100,
        "lamp": number % 40 == 0 or number == SIZE - 1,
        "mug": number % 40 == 1 or number == SIZE - 1,
    }
    return " ".join([f"My order {10_000 + number}", *(word for word in words if words[word])])


@pytest.fixture(scope="module")
def year():
    shop, now = Shop(), timezone.now()
    with shop.scope():
        customers = Customer.objects.bulk_create(
            Customer(email=f"c{n}@example.com", name=f"Kim Lee{n}") for n in range(SIZE)
        )
        shop.visitor = identity.create_visitor()[0]
        other = identity.create_visitor()[0]
        shop.rows = Conversation.objects.bulk_create(
            Conversation(
                agent_id=shop.agent.id,
                customer=customer,
                proof="api",
                visitor=other,
                last_seq=1 if n else SIZE - 1,
                last_message_at=now - timedelta(hours=n),
                closed_at=now if n >= 10 else None,
                resolved_at=now if n % 500 == 499 else None,
                channel="email" if n % 500 == 499 else "widget",
                topic="refund" if n % 500 == 499 else "other",
                priority=1 if n % 500 == 499 else 3,
                needs_person=n < 5,
                was_helpful=n % 500 != 499,
                assignee=shop.owner if n % 500 == 499 else None,
            )
            for n, customer in enumerate(customers)
        )
        said = [(one, 1, text_of(n)) for n, one in enumerate(shop.rows)]
        said += [(shop.rows[0], seq, "More") for seq in range(2, SIZE)]
        Event.objects.bulk_create(
            Event(
                conversation=one,
                seq=seq,
                type="message",
                data={"author": "customer", "text": text},
            )
            for one, seq, text in said
        )
        Tag.objects.bulk_create(Tag(conversation=one, name="common") for one in shop.rows[::2])
        Tag.objects.bulk_create(Tag(conversation=one, name="rare") for one in shop.rows[499::500])
        Tag.objects.bulk_create(Tag(conversation=one, name="old") for one in shop.rows[3700:])
        search_index.rebuild()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE accounts_word, chat_conversation, chat_customer, chat_event")
        cursor.execute("VACUUM ANALYZE chat_tag")
    return shop


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("nowhere", []),
        ("zither", [999, 1999, 2999, 3999]),
        ("order", range(SIZE)),
        ("m", range(SIZE)),
        ("ki", range(SIZE)),
        ("my kim example", range(SIZE)),
        ("order #13000", [3000]),
        ("c77@example.com", [77]),
        ("order nowhere", []),
        ("recall", range(40)),
        ("advent order", range(SIZE - 100, SIZE)),
        ("my lamp mug", [SIZE - 1]),
    ],
)
def test_each_page_of_a_search_reads_little(year, monkeypatch, text, numbers):
    for name, value in {"FEW": 20, "SAMPLE": 60, "MANY": 150}.items():  # In scale with the table.
        monkeypatch.setattr(queries, name, value)
    pages = []

    def turn_page():
        cursor = QueryDict(f"after={pages[-1].after if pages else ''}")
        narrow = partial(CONVERSATIONS.filter, text=text)
        pages.append(paging.page_for(cursor, inbox.all_conversations(), narrow))

    with year.scope():
        while len(pages) < 2 and (not pages or pages[-1].after):
            assert rows_read(turn_page) < SIZE / 2
    assert [one for page in pages for one in page] == [year.rows[n] for n in numbers[:50]]


def test_each_tab_and_filter_reads_little(year):
    with year.scope():
        everything = inbox.all_conversations()
        lists = {name: everything.filter(which) for name, (_, which) in inbox.STATUSES.items()}
        lists |= {
            "all": everything,
            "waiting": inbox.needing_a_person(),
            "unassigned": inbox.unassigned(),
            "snoozed": inbox.snoozed(),
            "blocked": inbox.blocked(),
            "mail": everything.filter(channel="email"),
            "topic": everything.filter(topic="refund"),
            "urgent": everything.filter(priority=1),
            "mine": inbox.assigned_to(year.owner),
            "theirs": everything.filter(assignee=year.owner),
            "nobody's": everything.filter(assignee=None),
        }
        read = {
            name: rows_read(partial(paging.page_for, QueryDict(), rows))
            for name, rows in lists.items()
        }
        read["the tags in use"] = rows_read(tags.in_use)
        assert tags.in_use() == ["common", "old", "rare"]
    assert {name: count for name, count in read.items() if count > 300} == {}


@pytest.mark.parametrize(
    ("name", "numbers"),
    [("common", range(0, 50, 2)), ("rare", range(499, SIZE, 500)), ("old", range(3700, 3725))],
)
def test_a_page_of_a_tag_reads_little(year, monkeypatch, name, numbers):
    monkeypatch.setattr(queries, "SAMPLE", 60)  # In scale with the table.
    with year.scope():
        narrow = partial(tags.first_tagged, name=name, limit=queries.PAGE)
        page = partial(paging.page_for, QueryDict(), inbox.all_conversations(), narrow)
        assert rows_read(page) < SIZE / 2
        assert list(page()) == [year.rows[n] for n in numbers]


def test_a_very_long_conversation_and_a_widget_session_read_little(year):
    longest, english = year.rows[0], languages.translator_for("en_US")
    with year.scope():
        assert rows_read(partial(transcripts.transcript_for, longest)) < 1000
        assert rows_read(partial(feed.first_messages, [longest], english)) < 50
        assert feed.first_messages([longest], english) == [(longest, text_of(0))]
        for visitor in (year.visitor, Visitor(customer=longest.customer)):
            assert rows_read(partial(identity.latest_conversation, visitor, year.agent.id)) < 50
            assert rows_read(partial(identity.conversations_for, visitor, year.agent.id, 20)) < 50
            assert rows_read(partial(identity.has_consented, visitor)) < 50
