"""Which conversation a mail belongs to, and the headers that keep ours in the same thread."""

import re
from collections.abc import Sequence
from datetime import timedelta
from hashlib import sha256

from django.utils import timezone

from chat.channels.email.client_phrases import REPLY_SUBJECT
from chat.models import Channel, Conversation, EmailKind, EmailMessage
from chat.models.emails import SENT

# Some providers replace a Message-ID. A thread's first mail therefore also names itself, with this
# prefix, in `References`, which replies carry on.
ROOT_PREFIX = "<thread."
MAX_REFERENCES = 20
SAME_SUBJECT_WITHIN = timedelta(days=14)
# An id that cannot be written into a header again is left out of our reply.
WRITABLE_ID = re.compile(r"<[!-;=?-~]{1,900}>")


def key_for(message_id: str) -> str:
    return sha256(message_id.encode(errors="replace")).hexdigest()


def referenced(message_ids: Sequence[str]) -> list[EmailMessage]:
    """The mails with these ids that are in a conversation, in the order given."""
    keys = [key_for(one.replace(ROOT_PREFIX, "<")) for one in message_ids]
    found = EmailMessage.objects.filter(key__in=keys, conversation__isnull=False)
    live = found.filter(conversation__erased_at=None).select_related("conversation__customer")
    return sorted(live, key=lambda one: keys.index(one.key))


def conversation_for(sender: str, references: Sequence[str], subject: str) -> Conversation | None:
    """Only the customer's own mail joins their conversation. Anyone else's starts a new one."""
    candidates = referenced(references) or _with_same_subject(sender, subject)
    conversations = (one.conversation for one in candidates if one.conversation)
    return next((one for one in conversations if _is_theirs(one, sender)), None)


def _is_theirs(conversation: Conversation, sender: str) -> bool:
    """A guest's link opens the chat, so not if it has been mailed to another address too."""
    to_others = conversation.emails.filter(kind__in=SENT).exclude(address=sender)
    return conversation.email == sender and bool(conversation.customer_id or not to_others.exists())


def _with_same_subject(sender: str, subject: str) -> list[EmailMessage]:
    """For a reply whose mail program has dropped its references.

    Anyone can guess a subject, so it never leads into a chat.
    """
    if not (REPLY_SUBJECT.match(subject) and (wanted := bare_subject(subject).casefold())):
        return []
    recent = EmailMessage.objects.filter(
        address=sender,
        conversation__channel=Channel.EMAIL,
        kind__in=(EmailKind.CUSTOMER, *SENT),
        created_at__gt=timezone.now() - SAME_SUBJECT_WITHIN,
    ).defer("text", "quoted", "html")
    latest = recent.order_by("-created_at")[:MAX_REFERENCES]
    return [one for one in latest if bare_subject(one.subject).casefold() == wanted]


def bare_subject(subject: str) -> str:
    while prefix := REPLY_SUBJECT.match(subject := subject.strip()):
        subject = subject[prefix.end() :]
    return subject


def reply_subject(conversation: Conversation) -> str:
    """Empty if the customer has sent no mail with a subject."""
    theirs = conversation.emails.filter(kind=EmailKind.CUSTOMER).order_by("-created_at")
    subject = bare_subject(theirs.values_list("subject", flat=True).first() or "")
    return subject and f"Re: {subject}"


def headers_for(conversation: Conversation, message_id: str) -> dict[str, str]:
    """A guest can change their address, and the new one has seen none of the earlier mail."""
    thread = conversation.emails.filter(
        kind__in=(EmailKind.CUSTOMER, *SENT), address=conversation.email
    ).order_by("created_at")
    ids = [*filter(WRITABLE_ID.fullmatch, thread.values_list("message_id", flat=True))]
    if not ids:
        return {"Message-ID": message_id, "References": ROOT_PREFIX + message_id[1:]}
    references = [ids[0], *ids[1:][-MAX_REFERENCES:]]
    return {"Message-ID": message_id, "In-Reply-To": ids[-1], "References": " ".join(references)}
