"""Every mail about a conversation leaves through here, so that a reply to it finds its way back."""

from dataclasses import replace
from datetime import timedelta
from email.utils import parseaddr
from uuid import uuid4

from django.conf import settings

from chat import ownership
from chat.channels.email import bounces, threads
from chat.models import Attachment, Author, Channel, Conversation, EmailKind, EmailMessage, Event
from jobs import outbox

EMAIL_TTL = timedelta(days=7)


def send(
    conversation: Conversation, content: outbox.EmailContent, events: list[Event], *, by_staff: bool
) -> None:
    """It goes to the conversation's own address, never to a mail's Reply-To or Cc.

    The files that staff attached to `events` go with it.
    """
    conversation.assert_locked()
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    message_id = f"<{uuid4()}@{domain}>"
    headers = threads.headers_for(conversation, message_id)
    automatic = "auto-replied" if conversation.channel == Channel.EMAIL else "auto-generated"
    headers["Auto-Submitted"] = "no" if by_staff else automatic
    headers["X-Auto-Response-Suppress"] = "OOF, AutoReply"  # Exchange ignores `Auto-Submitted`.
    content = replace(content, subject=threads.reply_subject(conversation) or content.subject)
    sent = EmailMessage.objects.create(
        key=threads.key_for(message_id),
        kind=EmailKind.STAFF_REPLY if by_staff else EmailKind.AUTOMATIC_REPLY,
        conversation=conversation,
        message_id=message_id,
        address=conversation.email,
        subject=content.subject,
    )
    outbox.queue_email(
        conversation.email,
        content,
        expires_in=EMAIL_TTL,
        to_customer=True,
        headers=headers,
        attachments=_attachments(events),
        if_lost=(bounces.RECORD_LOSS, sent.id),
    )


def _attachments(events: list[Event]) -> list[outbox.Attachment]:
    replies = [event for event in events if event.data.get("author") == Author.STAFF]
    ids = [file["id"] for event in replies for file in event.data.get("files", ())]
    rows = Attachment.objects.filter(pk__in=ids).order_by("created_at")
    return [outbox.Attachment(row.file_name, row.name, row.content_type) for row in rows]


def chat_url(conversation: Conversation) -> str:
    return f"{settings.MAKEGOOD_URL}{conversation.chat_path}#{ownership.link_token(conversation)}"
