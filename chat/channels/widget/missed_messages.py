"""Emails customers the replies and outcomes that they missed, with a link back to the chat."""

from datetime import timedelta

from django.utils import timezone

from accounts import scope, tenants
from chat import feed, languages
from chat.channels.email import sending
from chat.languages import Translator
from chat.languages.texts import Text, join, render
from chat.models import Author, Channel, Conversation, Event, EventType
from chat.wording import Chat, Mail
from jobs import broadcast, outbox, queue
from jobs.leases import Lease

MAIL_UNSEEN = "chat.mail_unseen"
GRACE_PERIOD = timedelta(minutes=2)


def schedule_email(conversation: Conversation) -> None:
    at = timezone.now() + GRACE_PERIOD
    queue.schedule(MAIL_UNSEEN, conversation.id, at=at, unless_sooner=True)


def mark_seen(conversation: Conversation, seq: int) -> None:
    conversation.assert_locked()
    if (seq := min(seq, conversation.last_seq)) > conversation.seen_seq:
        conversation.seen_seq = seq
        conversation.save(update_fields=["seen_seq"])
        broadcast.send_on_commit(feed.group_name(conversation.id), {"type": "seen", "seq": seq})


def mail_unseen(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        lease.verify()
        if conversation.channel != Channel.EMAIL:  # That channel mails everything itself.
            send_unseen(conversation)


def send_unseen(conversation: Conversation) -> None:
    after = max(conversation.seen_seq, conversation.mailed_seq)
    unseen = _events_to_email(list(conversation.events.filter(seq__gt=after)))
    if unseen and conversation.email:
        send_email(conversation, unseen)


def send_email(conversation: Conversation, events: list[Event], opening: Text = "") -> None:
    conversation.assert_locked()
    translator, shop = languages.translator_for(conversation.locale), tenants.current_tenant()
    is_waiting = any(event.data.get("state") == "awaiting_customer" for event in events)
    subject = (Mail.WAITING_SUBJECT if is_waiting else Mail.NEWS_SUBJECT)(shop=shop.name)
    test_mode = f"[{render(Mail.TEST_MODE(), translator)}] " * shop.sandbox
    url = sending.chat_url(conversation)
    content = outbox.EmailContent(
        test_mode + render(subject, translator),
        [render(opening or Mail.SINCE_YOU_LEFT(), translator)],
        quotes=[_quote_for(event, translator) for event in events],
        link=(render(Mail.OPEN_CHAT(), translator), url) if conversation.chat_path else None,
        language=translator.language,
        test_notice=render(Mail.TEST_NOTICE(), translator),
    )
    sending.send(conversation, content, events, by_staff=False)
    if not opening:
        conversation.mailed_seq = conversation.last_seq
        conversation.save(update_fields=["mailed_seq"])


def _events_to_email(events: list[Event]) -> list[Event]:
    """Staff replies, and the latest state of each card that has an update for the customer."""
    cards = {event.data["id"]: event for event in events if event.type == EventType.ACTION}
    updated_ids = {event.data["id"] for event in events if event.data.get("is_news")}
    replies = [event for event in events if event.data.get("author") == Author.STAFF]
    return sorted([*replies, *(cards[card] for card in updated_ids)], key=lambda event: event.seq)


def _quote_for(event: Event, translator: Translator) -> outbox.Quote:
    data = event.translated(translator)
    if event.type == EventType.MESSAGE:
        return outbox.Quote(render(data["name"] or Mail.TEAM(), translator), data["text"])
    order = data["order_number"] and Chat.ORDER(order=data["order_number"])
    title = join(data["title"], order, separator=" · ")
    return outbox.Quote(render(title, translator), data["status"])
