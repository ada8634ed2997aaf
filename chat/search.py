"""What conversations and customers are found by."""

from operator import attrgetter

from django.db.models import Q

from accounts import emails
from accounts.search.index import Index, Source
from accounts.search.models import Kind
from accounts.search.queries import Indexed, Search
from chat.models import Conversation, Customer, Event, EventType, Mode, Note

SEARCHED_KEYS: dict[str, str] = {EventType.MESSAGE: "text", EventType.ACTION: "order_number"}


def _event_text(event: Event) -> str:
    return event.data.get(SEARCHED_KEYS.get(event.type)) or ""


def _spellings(email: str) -> str:
    return " ".join(emails.variants(email))


CUSTOMER_INDEX = Index(
    Kind.CUSTOMER,
    Customer,
    (Source(Customer, ("name", "email"), lambda one: f"{one.name} {_spellings(one.email)}"),),
    Q(erased_at=None),
)
CONVERSATION_INDEX = Index(
    Kind.CONVERSATION,
    Conversation,
    (
        Source(Conversation, ("contact_email",), lambda one: _spellings(one.contact_email)),
        Source(Event, ("type", "data"), _event_text, "conversation_id"),
        Source(Note, ("text",), attrgetter("text"), "conversation_id"),
    ),
    Q(mode=Mode.LIVE, erased_at=None),
)
CUSTOMERS = Search(Indexed(CUSTOMER_INDEX))
CONVERSATIONS = Search(Indexed(CONVERSATION_INDEX), Indexed(CUSTOMER_INDEX, "customer"))


def add(conversation: Conversation, row: Event | Note) -> None:
    if conversation.mode == Mode.LIVE and not conversation.erased_at:
        CONVERSATION_INDEX.add(row)
