"""What a run is shown: recent messages, what is new, and the customer's requests."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.utils import timezone
from pydantic import BaseModel

from approvals import cards
from approvals.cards import Card
from chat.models import Author, Conversation, Event, EventType

RECENT_EVENTS = 60
RECENT_REQUESTS = 5
HISTORY_CHARACTERS = 40_000


class Call(BaseModel):
    tool: str
    arguments: dict[str, Any]
    result: dict[str, Any]
    failed: bool


class Turn(BaseModel):
    text: str
    calls: list[Call] = []


class Exchange(BaseModel):
    """What a finished run really said and did, in a form that any provider accepts."""

    turns: list[Turn] = []
    memo: dict[str, Any] = {}  # Guided mode's place in its menu.


@dataclass(frozen=True)
class Said:
    text: str


@dataclass(frozen=True)
class Notice:
    """From Makegood itself."""

    text: str


@dataclass(frozen=True)
class Brief:
    shop: str
    signed_in: bool
    history: tuple[Said | Notice | Exchange, ...]
    said: tuple[str, ...]  # The customer's messages that this run answers.
    just_signed_in: bool
    news: tuple[Card, ...]  # Outcomes that the customer has yet to be told.
    requests: tuple[Card, ...]

    @property
    def is_follow_up(self) -> bool:
        return not self.said and not self.just_signed_in

    @property
    def memo(self) -> dict[str, Any]:
        exchanges = [entry for entry in self.history if isinstance(entry, Exchange)]
        return exchanges[-1].memo if exchanges else {}

    @property
    def prompt(self) -> list[Said | Notice]:
        notices = [_outcome(card) for card in self.news]
        if self.just_signed_in:
            notices.append(SIGNED_IN)
        return [*notices, *map(Said, self.said)]

    @property
    def situation(self) -> str:
        facts = {
            "shop": self.shop,
            "today": timezone.localdate().isoformat(),
            "customer_signed_in": self.signed_in,
            "requests": [_outline(card) for card in self.requests],
        }
        return (
            f"The present facts, from the shop's records: {json.dumps(facts, ensure_ascii=False)}"
        )


SIGNED_IN = Notice("The visitor has signed in. Carry on with what they asked for.")


def recent_events(conversation: Conversation, through: int) -> list[Event]:
    kinds = [EventType.MESSAGE, EventType.ACTION, EventType.SIGNED_IN]
    latest = "conversation_id = %s AND seq <= %s AND type = ANY(%s) ORDER BY seq DESC LIMIT %s"
    return Event.where(latest, conversation.id, through, kinds, RECENT_EVENTS)[::-1]


def brief(
    conversation: Conversation, shop: str, events: list[Event], exchanges: Mapping[UUID, Exchange]
) -> Brief:
    """`exchanges` holds the finished runs that wrote some of `events`."""
    new = [e for e in events if e.needs_answer and e.seq > conversation.answered_seq]
    news = {e.data["id"]: Card.model_validate(e.data) for e in new if e.type == EventType.ACTION}
    return Brief(
        shop=shop,
        signed_in=conversation.customer_id is not None,
        history=_history([event for event in events if event not in new], exchanges),
        said=tuple(event.data["text"] for event in new if event.type == EventType.MESSAGE),
        just_signed_in=any(event.type == EventType.SIGNED_IN for event in new),
        news=tuple(news.values()),
        requests=_requests(conversation),
    )


def _requests(conversation: Conversation) -> tuple[Card, ...]:
    if conversation.customer_id is None:
        return ()
    return tuple(cards.seen_by(conversation.customer_id, RECENT_REQUESTS))


def _history(
    events: list[Event], exchanges: Mapping[UUID, Exchange]
) -> tuple[Said | Notice | Exchange, ...]:
    """The newest entries that fit. An exchange is kept whole, so each call keeps its result."""
    entries: list[Said | Notice | Exchange] = []
    told: set[UUID] = set()
    room = HISTORY_CHARACTERS
    for event in reversed(events):
        if (entry := _entry(event, exchanges, told)) is None:
            continue
        room -= len(entry.model_dump_json() if isinstance(entry, Exchange) else entry.text)
        if room < 0:
            break
        entries.append(entry)
    if entries and isinstance(entries[-1], Exchange):
        entries.append(Notice("Earlier messages are left out."))
    return tuple(reversed(entries))


def _entry(
    event: Event, exchanges: Mapping[UUID, Exchange], told: set[UUID]
) -> Said | Notice | Exchange | None:
    if event.type == EventType.SIGNED_IN:
        return SIGNED_IN if event.needs_answer else None
    if event.type == EventType.ACTION:
        return _outcome(Card.model_validate(event.data)) if event.needs_answer else None
    text = event.data["text"]
    if event.data["author"] == Author.CUSTOMER:
        return Said(text)
    if event.data["author"] == Author.STAFF:
        return Notice(f"A person on the support team wrote to the customer: {json.dumps(text)}")
    run_id = UUID(event.data["run_id"])
    if run_id not in exchanges:
        return Exchange(turns=[Turn(text=text)])
    if run_id in told:
        return None
    told.add(run_id)
    return exchanges[run_id]


def _outline(card: Card) -> dict[str, str]:
    return {"order": card.order_number, "request": card.title, "status": card.status}


def _outcome(card: Card) -> Notice:
    outline = json.dumps(_outline(card), ensure_ascii=False)
    return Notice(f"A request has a new outcome. Tell the customer briefly: {outline}")
