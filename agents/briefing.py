"""Builds a run's context from its conversation's events."""

from collections.abc import Mapping
from itertools import takewhile
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts import hours
from agents import memory
from agents.context import (
    PHOTO,
    SIGNED_IN,
    Entry,
    Exchange,
    RunBrief,
    SystemNotice,
    Turn,
    UserMessage,
    quoted,
)
from approvals import cards
from approvals.cards import Card
from approvals.models import Action
from approvals.states import OPEN, State
from chat import languages
from chat.channels import reply_modes
from chat.models import Author, Conversation, Event, EventType, Mode
from chat.pickers import Offer, Pick
from chat.visitor_page import VisitorPage

MAX_EVENTS = 400
RECENT_REQUESTS = 5
HANDOFF_NOTICES = {
    "resolved": SystemNotice(
        "The team has dealt with all of the above. Answer what comes next yourself."
    ),
    "ended": SystemNotice("The team has handed the conversation back to you. Answer it yourself."),
}


def recent_events(conversation: Conversation, through: int) -> list[Event]:
    kinds = [EventType.MESSAGE, EventType.ACTION, EventType.SIGNED_IN]
    kinds += [EventType.HANDOFF, EventType.PHOTO]
    after = min(conversation.summary_seq, conversation.answered_seq)
    events = conversation.events.filter(seq__gt=after, seq__lte=through, type__in=kinds)
    return list(events.order_by("-seq")[:MAX_EVENTS])[::-1]


def unanswered(conversation: Conversation, events: list[Event]) -> list[Event]:
    return [e for e in events if e.needs_answer and e.seq > conversation.answered_seq]


def since_last_reply(events: list[Event]) -> list[Event]:
    """The customer's last messages. A suggestion that was not sent has not answered them."""
    messages = (event for event in reversed(events) if event.type == EventType.MESSAGE)
    return [*takewhile(lambda event: event.data["author"] == Author.CUSTOMER, messages)][::-1]


def is_mail(event: Event) -> bool:
    return event.data.get("author") == Author.CUSTOMER and "email" in event.data


def build_brief(
    conversation: Conversation,
    shop: str,
    events: list[Event],
    exchanges: Mapping[UUID, Exchange],
    new: list[Event] | None = None,
) -> RunBrief:
    """`exchanges` holds the finished runs that wrote some of `events`.

    `new` holds the events to answer. By default they are those that no run has dealt with.
    """
    new = unanswered(conversation, events) if new is None else new
    news = {e.data["id"]: Card(**e.with_texts) for e in new if e.type == EventType.ACTION}
    past = [e for e in events if e not in new and e.seq > conversation.summary_seq]
    messages = [event for event in events if event.type == EventType.MESSAGE]
    customer_id, is_eval = conversation.customer_id, conversation.mode == Mode.EVAL
    customer_memory = None if is_eval else getattr(conversation.customer, "memory", None)
    zone = hours.current_zone()
    return RunBrief(
        shop=shop,
        zone=zone,
        today=timezone.localdate(timezone=zone),
        signed_in=customer_id is not None,
        is_for_staff=conversation.mode == Mode.DESK,
        language=languages.NAMES[languages.translator_for(conversation.locale).language],
        memory=memory.as_text(customer_memory) if customer_memory else "",
        memory_version=customer_memory.version if customer_memory else 0,
        summary=conversation.summary,
        summary_seq=conversation.summary_seq,
        entries=_entries(past, exchanges),
        new_messages=tuple(user_message(event) for event in new if event.type == EventType.MESSAGE),
        offer=Offer.from_message(messages[-1].with_texts if messages else {}),
        just_signed_in=any(event.type == EventType.SIGNED_IN for event in new),
        is_waiting_for_staff=conversation.handed_off_at is not None,
        news=tuple(news.values()),
        requests=tuple(_requests(conversation)),
        page=_latest_page(messages),
        is_email=reply_modes.is_by_mail(conversation),
    )


def _requests(conversation: Conversation) -> list[Card]:
    """The customer's latest requests, and any older one that is still open."""
    latest = cards.recent_cards(conversation, RECENT_REQUESTS)
    if len(latest) < RECENT_REQUESTS or conversation.customer_id is None:
        return latest
    older = Action.objects.filter(
        Q(state__in=OPEN) | Q(state=State.VERIFIED, units__outcome=""),
        customer_id=conversation.customer_id,
        trial_id=conversation.trial_id,
        showings__isnull=False,
    ).exclude(pk__in=[card.id for card in latest])
    return [*latest, *map(cards.card_for, older.distinct().order_by("-created_at"))]


def _latest_page(messages: list[Event]) -> VisitorPage | None:
    written = [event.data for event in messages if event.data["author"] == Author.CUSTOMER]
    return VisitorPage(**written[-1]["page"]) if written and "page" in written[-1] else None


def user_message(event: Event) -> UserMessage:
    pick = event.data.get("pick")
    return UserMessage(
        event.data["text"],
        pick and Pick(**pick),
        event.data.get("is_choice", False),
        event.data.get("choice", ""),
        is_mail(event),
        event.data.get("email", {}).get("subject", ""),
    )


def _entries(
    events: list[Event], exchanges: Mapping[UUID, Exchange]
) -> tuple[tuple[int, Entry], ...]:
    included_runs: set[UUID] = set()
    entries = [(event.seq, _entry(event, exchanges, included_runs)) for event in reversed(events)]
    return tuple((seq, entry) for seq, entry in reversed(entries) if entry)


def _entry(
    event: Event, exchanges: Mapping[UUID, Exchange], included_runs: set[UUID]
) -> Entry | None:
    if event.type == EventType.SIGNED_IN:
        return SIGNED_IN if event.needs_answer else None
    if event.type == EventType.HANDOFF:
        return HANDOFF_NOTICES.get(event.data["status"])
    if event.type == EventType.PHOTO:
        return SystemNotice(PHOTO.text, event.data["id"])
    if event.type == EventType.ACTION:
        return None  # An outcome is in the message that told it.
    text = event.data["text"]
    if event.data["author"] == Author.CUSTOMER:
        return user_message(event) if is_mail(event) else UserMessage(text)
    if event.data["author"] == Author.STAFF:
        return SystemNotice(f"A person on the support team wrote to the customer: {quoted(text)}")
    run_id = UUID(event.data["run_id"])
    if run_id not in exchanges:
        return Exchange(turns=[Turn(text=text)])
    if run_id in included_runs:
        return None
    included_runs.add(run_id)
    return exchanges[run_id]
