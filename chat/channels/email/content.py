"""A conversation's new events, written as one mail."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar
from uuid import UUID

from django.utils.safestring import SafeString

from accounts import tenants
from chat import languages, markdown
from chat.channels.email import links, sending
from chat.languages import Translator
from chat.languages.texts import render
from chat.models import Author, Conversation, Event, EventType
from chat.wording import Chat, Mail
from jobs import outbox
from stores.shipments import web_link

Link = tuple[str, str]  # (label, URL)


@dataclass(frozen=True)
class Message:
    text: str
    html: SafeString


@dataclass(frozen=True)
class Card:
    data: dict[str, Any]
    order: str
    link: Link


@dataclass(frozen=True)
class Reply(outbox.EmailContent):
    template: ClassVar[str] = "mail/reply"

    messages: Sequence[Message] = ()
    cards: Sequence[Card] = ()
    links: Sequence[Link] = ()
    choices_heading: str = ""
    choices: Sequence[str] = ()


def reply_for(conversation: Conversation, events: list[Event]) -> Reply | None:
    """None if the events hold nothing to tell."""
    translator = languages.translator_for(conversation.locale)
    said = [event for event in events if event.data.get("author") in (Author.AGENT, Author.STAFF)]
    last_answer = max((e.seq for e in said if e.data["author"] == Author.AGENT), default=0)
    told_through = min(last_answer, conversation.answered_seq)
    cards = [_card(event, translator) for event in _cards_to_show(events, told_through)]
    if not (said or cards):
        return None
    latest = said[-1].translated(translator) if said else {}
    needs_chat = latest.get("picker") or any(event.type == EventType.SIGN_IN for event in events)
    chat = render(Mail.OPEN_CHAT(), translator), sending.chat_url(conversation)
    return Reply(
        render(Mail.NEWS_SUBJECT(shop=tenants.current_tenant().name), translator),
        paragraphs=[],
        messages=[_message(event.translated(translator)) for event in said],
        cards=cards,
        links=list(dict(_links(events, translator)).items()),
        choices_heading=render(Mail.REPLY_WITH(), translator),
        choices=latest.get("choices", ()),
        link=chat if needs_chat and conversation.chat_path else None,
        language=translator.language,
        test_notice=render(Mail.TEST_NOTICE(), translator),
    )


def _cards_to_show(events: list[Event], told_through: int) -> list[Event]:
    """The latest state of each card that asks for something, or whose news no message tells."""
    shown = [event for event in events if event.type == EventType.ACTION]
    latest = {event.data["id"]: event for event in shown}
    wanted = [event for event in shown if event.data.get("front") or event.data.get("is_news")]
    needed = (
        event.data["id"]
        for event in wanted
        if not (event.needs_answer and event.seq <= told_through)
        or _asks(event.data)
        or event.data.get("label")
    )
    return [latest[action_id] for action_id in dict.fromkeys(needed)]


def _asks(card: dict[str, Any]) -> bool:
    return bool(card["state"] == "awaiting_customer")


def _card(event: Event, translator: Translator) -> Card:
    data = event.translated(translator)
    label = Mail.REVIEW_REQUEST() if _asks(data) else Mail.VIEW_REQUEST()
    order = data["order_number"] and render(Chat.ORDER(order=data["order_number"]), translator)
    link = render(label, translator), links.url_for(UUID(data["id"]))
    return Card(data | {"asks": _asks(data)}, order, link)


def _message(data: dict[str, Any]) -> Message:
    if data["author"] == Author.AGENT:
        return Message(data["text"], markdown.render_for_email(data))
    return Message(data["text"], markdown.verbatim_for_email(data["text"]))


def _links(events: list[Event], translator: Translator) -> list[Link]:
    """Of the cards for orders and products, a mail keeps only where they lead."""
    found: list[Link] = []
    for event in events:
        orders = () if event.data.get("in_picker") else event.data.get("orders", ())
        for parcel in (one for order in orders for one in order.get("shipments", ())):
            name = " ".join(filter(None, [parcel["carrier"], parcel["number"]]))
            found.append((render(Mail.TRACK(parcel=name), translator).strip(), parcel["url"]))
        found += [(one["name"], one["url"]) for one in event.data.get("products", ())]
    return [(label, url) for label, address in found if (url := web_link(address))]
