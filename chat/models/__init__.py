from chat.models.conversations import Channel, Conversation, ConversationTopic, Mode
from chat.models.customers import Customer, Proof, SignInCode, Visitor
from chat.models.events import Author, Event, EventType, Note, Photo

__all__ = [
    "Author",
    "Channel",
    "Conversation",
    "ConversationTopic",
    "Customer",
    "Event",
    "EventType",
    "Mode",
    "Note",
    "Photo",
    "Proof",
    "SignInCode",
    "Visitor",
]
