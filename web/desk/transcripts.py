from chat.models import Conversation, Event, EventType

SHOWN = 300


def of(conversation: Conversation) -> list[Event]:
    """The latest events as the customer sees them: each card once, in its present state."""
    events = conversation.events.exclude(type=EventType.RUN).order_by("-seq")[:SHOWN]
    entries: dict[object, Event] = {}
    for event in reversed(events):
        key = event.data["id"] if event.type == EventType.ACTION else event.seq
        if event.data.get("front"):
            entries.pop(key, None)
        entries[key] = event
    return list(entries.values())
