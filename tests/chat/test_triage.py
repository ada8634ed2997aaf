"""The queue's order, snoozing, round-robin and blocking, with each job done by the test."""

from datetime import timedelta
from functools import partial
from uuid import uuid4

import pytest
from django.utils import timezone

from accounts.errors import Conflict, Invalid
from chat import blocking, feed, handoff, identity, inbox, round_robin, snoozing, turns
from chat.models import BlockedSender, Conversation, Priority
from jobs import presence
from runs.conversations import blocks, closing, intake, staff
from runs.models import ACTIVE, Run
from tests.support.records import ALICE, BOB

HOUR = timedelta(hours=1)


def write(shop, conversation, text="Hello"):
    with shop.scope():
        intake.submit(text, partial(feed.lock, conversation.id))
    return conversation


def waiting(shop, email=ALICE, **options):
    conversation = write(shop, shop.conversation(email))
    with shop.scope():
        handoff.request(feed.lock(conversation.id), "Help", **options)
    return conversation


def listed(shop, view=inbox.needing_a_person):
    with shop.scope():
        return list(view())


def test_the_urgent_come_first_and_a_wait_runs_until_staff_reply(still_shop):
    shop = still_shop
    first, second, urgent = waiting(shop), waiting(shop), waiting(shop, urgent=True)
    write(shop, shop.conversation(), "For the AI agent")
    write(shop, first, "Still there?")
    with shop.scope():
        staff.take_over(first.id, by=shop.owner)
    assert listed(shop) == [urgent, first, second]
    with shop.scope():
        staff.reply(first.id, "Yes", by=shop.owner)
    assert listed(shop) == [urgent, second]
    write(shop, first, "Good")
    with shop.scope():
        staff.set_priority(urgent.id, Priority.LOW, by=shop.owner)
    assert listed(shop) == [second, first, urgent]


def test_a_mail_that_waits_for_a_suggested_reply_is_staffs_turn(still_shop):
    mail = write(still_shop, still_shop.conversation(channel="email"))
    with still_shop.scope():
        handoff.await_reply(feed.lock(mail.id))
    assert listed(still_shop) == [mail]


def test_a_snoozed_conversation_neither_escalates_nor_closes_and_wakes_on_time(still_shop):
    shop, clerk = still_shop, still_shop.member()
    late, answered = waiting(shop), write(shop, shop.conversation(BOB))
    with shop.scope():
        staff.assign(late.id, clerk, by=clerk)
        for one in (late, answered):
            staff.snooze(one.id, timezone.now() + HOUR, by=clerk)
        Conversation.objects.update(last_message_at=timezone.now() - 48 * HOUR)
    shop.do_job(handoff.ESCALATE, late.id, handoff.escalate)
    shop.do_job(closing.CLOSE_IDLE, answered.id, closing.close_if_idle)
    shop.do_job(snoozing.WAKE, late.id, snoozing.wake_if_due)  # Too early.
    assert (listed(shop), listed(shop, inbox.snoozed)) == ([], [late, answered])
    assert (shop.told(shop.owner), shop.jobs(handoff.ESCALATE)) == ([], [])

    with shop.scope():
        Conversation.objects.update(snoozed_until=timezone.now())
    for one in (late, answered):
        shop.do_job(snoozing.WAKE, one.id, snoozing.wake_if_due)
    assert (listed(shop), listed(shop, inbox.snoozed)) == ([late, answered], [])
    assert shop.told(clerk) == ["The snoozed conversation with alice@example.com is back"]
    assert [job.subject for job in shop.jobs(handoff.ESCALATE)] == [late.id]


def test_a_message_wakes_a_conversation_and_stops_a_snooze_that_missed_it(still_shop):
    shop, later = still_shop, timezone.now() + HOUR
    conversation = waiting(shop)
    with shop.scope():
        seen = Conversation.find(pk=conversation.id).last_seq
        for never in (later - 2 * HOUR, later + timedelta(days=91)):
            with pytest.raises(Invalid):
                staff.snooze(conversation.id, never, by=shop.owner)
        staff.snooze(conversation.id, later, by=shop.owner, seen_seq=seen)
    write(shop, conversation)
    assert listed(shop) == [conversation]
    with shop.scope(), pytest.raises(Conflict, match="just written again"):
        staff.snooze(conversation.id, later, by=shop.owner, seen_seq=seen)


def test_round_robin_takes_turns_among_the_staff_who_are_present(still_shop):
    def next_assignee():
        conversation = waiting(shop)
        for job in shop.jobs(turns.ASSIGN_NEXT):
            shop.do_job(job.task, job.subject, round_robin.assign_next)
        with shop.scope():
            return Conversation.find(pk=conversation.id).assignee

    shop = still_shop
    here = [shop.member(), shop.member()]
    with shop.scope():
        round_robin.set_enabled(True, by=shop.owner)
    assert next_assignee() is None
    for member in (*here, shop.member("viewer")):
        presence.mark_present(shop.id, member.id)
    assert [next_assignee() for _ in range(4)] == sorted(here, key=lambda one: one.id) * 2
    with shop.scope():
        round_robin.set_enabled(False, by=shop.owner)
    assert next_assignee() is None


@pytest.mark.parametrize("channel", ["widget", "email"])
def test_a_blocked_sender_gets_no_run_or_notice_and_nothing_is_lost(still_shop, channel):
    shop = still_shop
    spam, other, bobs = waiting(shop), waiting(shop), waiting(shop, BOB)
    with shop.scope():
        blocks.block(spam.id, by=shop.owner)
        assert (blocking.is_blocked(ALICE.upper()), blocking.is_blocked(BOB)) == (True, False)
    write(shop, spam, "Buy now")
    new = write(shop, shop.conversation(channel=channel), "Buy more")
    assert listed(shop) == listed(shop, inbox.all_conversations) == [bobs]
    assert shop.told(shop.owner) == [f"{BOB} is waiting for a person"]
    assert [one.preview for one in listed(shop, inbox.blocked)] == ["Buy more", "Buy now", "Hello"]
    with shop.scope():
        assert [run.conversation for run in Run.objects.filter(status__in=ACTIVE)] == [bobs]
        blocks.unblock(BlockedSender.objects.get().id, by=shop.owner)
    assert set(listed(shop)) == {spam, other, new, bobs}


def test_blocking_a_guest_does_not_block_the_address_that_they_typed(still_shop):
    def guest_chat():
        with shop.scope():
            fields = {"visitor": visitor, "channel": "widget", "contact_email": ALICE}
            conversation = Conversation.objects.create(agent_id=shop.agent.id, **fields)
        return write(shop, conversation)

    shop = still_shop
    with shop.scope():
        visitor = identity.create_visitor()[0]
    first = guest_chat()
    with shop.scope():
        blocks.block(first.id, by=shop.owner)
    second, hers = guest_chat(), waiting(shop)
    assert (listed(shop, inbox.blocked), listed(shop)) == ([second, first], [hers])


def test_an_upgrade_puts_open_hand_offs_in_the_queue(released):
    began, made = timezone.now() - 9 * HOUR, {}
    with released.scope():
        ids = {"tenant_id": released.tenant_id}
        member = released.model("accounts.Member").objects.filter(**ids).first()
        for name, taken_by, authors in (
            ("unclaimed", None, "customer agent"),
            ("answered", member, "customer staff"),
            ("wrote again", member, "customer staff customer customer"),
        ):
            made[name] = released.model("chat.Conversation").objects.create(
                agent_id=uuid4(), handed_off_at=began, taken_by=taken_by, **ids
            )
            for seq, author in enumerate(authors.split(), 1):
                released.model("chat.Event").objects.create(
                    conversation=made[name],
                    seq=seq,
                    type="message",
                    data={"author": author, "text": "Hi"},
                    created_at=began + seq * HOUR,
                    **ids,
                )
    released.migrate()
    with released.scope():
        rows = Conversation.objects.values_list("needs_person", "waiting_since", "customer_seq")
        assert {name: rows.get(pk=one.id) for name, one in made.items()} == {
            "unclaimed": (True, began, 1),
            "answered": (False, began, 1),
            "wrote again": (True, began + 3 * HOUR, 4),
        }


def test_staff_still_hear_when_a_blocked_senders_request_needs_them(still_shop):
    conversation = still_shop.conversation()
    with still_shop.scope():
        blocks.block(conversation.id, by=still_shop.owner)
        handoff.request_or_update(feed.lock(conversation.id), "Their refund was not made.")
    assert still_shop.told(still_shop.owner) == [f"{ALICE}: Their refund was not made."]
