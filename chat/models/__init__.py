from chat.models.attachments import Attachment
from chat.models.conversations import Channel, Conversation, ConversationTopic, Mode, Priority
from chat.models.customer_links import CustomerLink
from chat.models.customers import Customer, Proof, SignInCode, Visitor
from chat.models.emails import Bounce, EmailKind, EmailMessage
from chat.models.events import Author, Event, EventType, Note, Photo
from chat.models.mailboxes import InboundWebhook, Mailbox, MailboxMessage
from chat.models.saved_replies import SavedReply
from chat.models.triage import BlockedSender, ReadMark, Tag

__all__ = [
    "Attachment",
    "Author",
    "BlockedSender",
    "Bounce",
    "Channel",
    "Conversation",
    "ConversationTopic",
    "Customer",
    "CustomerLink",
    "EmailKind",
    "EmailMessage",
    "Event",
    "EventType",
    "InboundWebhook",
    "Mailbox",
    "MailboxMessage",
    "Mode",
    "Note",
    "Photo",
    "Priority",
    "Proof",
    "ReadMark",
    "SavedReply",
    "SignInCode",
    "Tag",
    "Visitor",
]
