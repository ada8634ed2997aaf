"""An event as the widget shows it: Markdown rendered, and fixed sentences translated."""

from decimal import Decimal
from typing import Any

from accounts import emails
from agents.guided.state import REMEDY_BUTTONS
from approvals.wording import Done
from chat import markdown
from chat.languages import Translator
from chat.languages.texts import Joined, Phrase, Text
from chat.models import Author, Event, EventType
from chat.pickers import Offer
from stores.orders import Status
from web.widget import card_html


def event_data(event: Event, translator: Translator) -> dict[str, Any]:
    data = event.translated(translator)
    match event.type:
        case EventType.MESSAGE if data["author"] == Author.STAFF:
            return data | {"html": markdown.verbatim(data["text"])}
        case EventType.MESSAGE if data["author"] == Author.AGENT:
            return _agent_message(data, Offer.from_message(event.data))
        case EventType.SIGNED_IN | EventType.HANDOFF if data.get("email"):
            return data | {"email": emails.to_unicode(data["email"])}
        case EventType.ORDERS:
            orders = [] if data.get("in_picker") else data["orders"]
            return {"orders": [_order(one, translator, len(orders) > 1) for one in orders]}
        case EventType.PRODUCTS:
            return {"html": card_html.products(data["products"], translator, with_pictures=True)}
        case EventType.ACTION if data.get("kind") == "discount":
            return data | {"code": _discount_code(event.with_texts["status"])}
    return data


def _agent_message(data: dict[str, Any], offer: Offer) -> dict[str, Any]:
    labels = dict(zip(offer.choices, data.get("choices", ()), strict=True))
    picker = data.get("picker")
    return data | {
        "html": markdown.render_reply(data),
        "choices": offer.buttons,
        "labels": [labels[choice] for choice in offer.buttons],
        "instead": [choice for choice in offer.buttons if choice in REMEDY_BUTTONS.values()],
        "picker": picker and {key: value for key, value in picker.items() if key != "answers"},
        "sources": [
            one | {"html": markdown.render(one["text"])} for one in data.get("sources", ())
        ],
    }


def _order(order: dict[str, Any], translator: Translator, is_in_list: bool) -> dict[str, Any]:
    """In a list, only an order that is still to come takes the room for its parcels."""
    shown = {key: value for key, value in order.items() if key != "shipments"}
    total = Decimal(order.get("total_now", order["paid"]))
    shown["total"] = translator.money(total, order["currency"])
    if not order.get("shipments") or (is_in_list and order["status"] != Status.SHIPPED):
        return shown
    numbers = {parcel["number"] for parcel in order["shipments"]}
    return shown | {
        "tracking": [number for number in order["tracking"] if number not in numbers],
        "parcels_html": card_html.parcels(order, translator),
    }


def _discount_code(status: Text) -> str:
    """It is among the status's facts only once it exists in the store."""
    if isinstance(status, Joined):
        return "".join(map(_discount_code, status.parts))
    if isinstance(status, Phrase) and status.code == Done.CODE.code:
        return str(status.facts["code"])
    return ""
