"""Mail is stored with the change that causes it, and deleted once it is sent."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from email.encoders import encode_base64
from email.mime.base import MIMEBase
from email.utils import formataddr, parseaddr
from smtplib import SMTPException, SMTPRecipientsRefused
from typing import ClassVar, NamedTuple
from uuid import UUID

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import SafeString

from accounts import scope, tenants
from jobs import queue
from jobs.leases import Lease
from jobs.models import Email, EmailAccount, MailServer

logger = logging.getLogger(__name__)

DELIVER = "jobs.deliver_email"
DELIVER_BY_SHOP = "jobs.deliver_by_shop"
DELIVER_CODE = "jobs.deliver_code"
DELIVER_TO_OPERATOR = "jobs.deliver_to_operator"
TENANT_HEADER = "X-Makegood-Tenant"
TEST_NOTICE = "This is a test. No money moved, and no real order was changed."


@dataclass(frozen=True)
class Quote:
    who: str
    text: str
    html: SafeString | None = None  # Stands for `text` in the email's HTML.


@dataclass(frozen=True)
class EmailContent:
    """All of it is plain text, apart from a quote's `html`."""

    template: ClassVar[str] = "mail/content"

    subject: str
    paragraphs: Sequence[str]
    quotes: Sequence[Quote] = ()
    link: tuple[str, str] | None = None  # (label, URL)
    footer: str = ""
    language: str = "en"
    # In `language`. It is the first paragraph of every email from a sandbox tenant.
    test_notice: str = TEST_NOTICE

    def render(self, sender: str) -> tuple[str, str, str]:
        """Its subject, its text and its HTML."""
        context = {"content": self, "sender": sender}
        text, html = (
            render_to_string(f"{self.template}.{form}", context) for form in ("txt", "html")
        )
        return " ".join(self.subject.split())[:200], text.strip(), html


class Attachment(NamedTuple):
    file_name: str  # In the default storage.
    name: str
    content_type: str


def queue_email(
    to: str,
    content: EmailContent,
    *,
    expires_in: timedelta,
    to_customer: bool = False,
    reply_to: str = "",
    headers: Mapping[str, str] | None = None,
    attachments: Sequence[tuple[str, str, str]] = (),
    if_lost: tuple[str, UUID] | None = None,
    task: str = DELIVER,
) -> None:
    """Set `to_customer` on all mail to customers, so that their replies reach the support address.

    Such mail goes by the shop's own server if it has one, unless it names another `task`.
    `headers` replace the defaults, and an empty one is left out. `attachments` are `Attachment`s.
    """
    if (tenant := tenants.current_tenant()).sandbox and content.test_notice:
        content = replace(content, paragraphs=[content.test_notice, *content.paragraphs])
    stored = Email(to=to, reply_to=reply_to, give_up_at=timezone.now() + expires_in)
    stored.subject, stored.body, stored.html = content.render(tenant.name)
    stored.to_customer, stored.if_lost = to_customer, if_lost and [*map(str, if_lost)]
    stored.headers = {name: _one_line(value) for name, value in (headers or {}).items()}
    stored.attachments = [[file, _one_line(name), kind] for file, name, kind in attachments]
    stored.save()
    if to_customer and task == DELIVER and MailServer.first(protocol=MailServer.Protocol.SMTP):
        task = DELIVER_BY_SHOP
    queue.schedule(task, stored.id)


def deliver(lease: Lease) -> None:
    """Send an email by the operator's server."""
    deliver_with(lease, lambda message: message.send())


def deliver_with(
    lease: Lease, send: Callable[[EmailMultiAlternatives], object], *, sender: str = ""
) -> bool:
    """Return whether it was sent. `sender` is the From address, if it is not the operator's."""
    with scope.tenant(lease.tenant_id):
        stored = Email.objects.filter(pk=lease.subject, give_up_at__gt=timezone.now()).first()
        message = _message(stored, sender) if stored else None
    is_sent = False
    try:
        is_sent = bool(stored and message and _attach_files(stored, message) and send(message))
    except SMTPRecipientsRefused as refusal:
        if (code := min(code for code, _why in refusal.recipients.values())) < 500:
            # The original error contains the recipient's email, which must not be logged.
            raise SMTPException(f"The mail server deferred the recipient ({code}).") from None
        logger.warning("The mail server refused the recipient of email %s", lease.subject)
    with scope.tenant(lease.tenant_id):
        for email in Email.objects.filter(pk=lease.subject):
            if email.if_lost and not is_sent:
                queue.schedule(email.if_lost[0], UUID(email.if_lost[1]))
            email.delete()
    return is_sent


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _message(stored: Email, sender: str) -> EmailMultiAlternatives:
    tenant, profile = tenants.current_tenant(), tenants.current_profile()
    operator = parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
    account = EmailAccount.first() if stored.to_customer else None
    reply_to = stored.reply_to or (account.address if account else profile.reply_to)
    defaults = {
        # The same on each try, so that a mailbox can drop one that a crash sent twice.
        "Message-ID": f"<{stored.id}@{operator.rpartition('@')[2]}>",
        # Helpdesks filter out automatic mail, and a hand-off has to become a ticket.
        "Auto-Submitted": "auto-generated" if stored.to != profile.helpdesk_email else "",
    }
    given = {name.lower() for name in stored.headers}
    headers = {name: value for name, value in defaults.items() if name.lower() not in given}
    headers |= stored.headers | {TENANT_HEADER: tenant.slug}
    message = EmailMultiAlternatives(
        stored.subject,
        stored.body,
        formataddr((profile.sender_name or tenant.name, sender or operator)),
        [stored.to],
        reply_to=[reply_to] if reply_to not in ("", sender) else [],
        headers={name: value for name, value in headers.items() if value},
    )
    message.attach_alternative(stored.html, "text/html")
    return message


@scope.outside_transaction
def _attach_files(stored: Email, message: EmailMultiAlternatives) -> bool:
    """Return False if a file is gone, since the email would mislead without it."""
    for attachment in map(Attachment._make, stored.attachments):
        try:
            with default_storage.open(attachment.file_name) as file:
                message.attach(_mime_part(attachment, file.read()))
        except FileNotFoundError:
            logger.warning("An attachment of email %s no longer exists", stored.id)
            return False
    return True


def _mime_part(attachment: Attachment, content: bytes) -> MIMEBase:
    """Always in Base64. Django would decode a text file, and change its line endings."""
    main_type, _, subtype = attachment.content_type.partition("/")
    if not subtype or main_type in ("message", "multipart"):  # MIME forbids encoding these.
        main_type, subtype = "application", "octet-stream"
    part = MIMEBase(main_type, subtype)
    part.set_payload(content)
    encode_base64(part)
    part.add_header("Content-Disposition", "attachment", filename=attachment.name)
    return part
