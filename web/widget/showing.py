"""An event as the widget shows it: Markdown rendered, and our own words in the customer's."""

from typing import Any

from agents.claims.checking import UNCONFIRMED
from chat.languages import Speech
from chat.models import Author, Event, EventType
from web import markdown


def of(event: Event, speech: Speech) -> dict[str, Any]:
    data: dict[str, Any] = event.data
    match event.type:
        case EventType.MESSAGE:
            return _message(data, speech)
        case EventType.ACTION:
            return _said(data, speech, "title", "status", "note", "total") | {
                "rows": [_said(row, speech, "label", "detail", "amount") for row in data["rows"]],
                "changes": [_said(c, speech, "label", "before", "after") for c in data["changes"]],
            }
        case EventType.ORDERS:
            return {"orders": [_said(order, speech, "total") for order in data["orders"]]}
    return data


def text_of(message: dict[str, Any], speech: Speech) -> str:
    return speech.say(message["text"]) if message.get("scripted") else str(message["text"])


def _message(data: dict[str, Any], speech: Speech) -> dict[str, Any]:
    data = data | {"text": text_of(data, speech)}
    if data["author"] == Author.CUSTOMER:
        return data
    return data | {
        "html": markdown.render(data["text"].replace(UNCONFIRMED, speech.say(UNCONFIRMED))),
        "labels": [speech.say(choice) for choice in data.get("choices", ())],
        "sources": [
            one | {"html": markdown.render(one["text"])} for one in data.get("sources", ())
        ],
    }


def _said(data: dict[str, Any], speech: Speech, *names: str) -> dict[str, Any]:
    return data | {name: speech.say(data[name]) for name in names}
