from datetime import datetime
from functools import partial
from typing import Any, Literal
from uuid import UUID

from ninja import Router, Schema, Status

from accounts.models import Role
from chat.channels import reply_modes
from chat.channels.email import accounts, configuration, mailboxes, mime
from chat.models import Channel
from jobs import mail_servers
from jobs.mail_servers import Protocol
from jobs.mail_sockets import Credentials
from runs.conversations import email_arrivals
from web import email_bodies
from web.api.auth import CONVERSE, KeyRequest, as_member, require_role
from web.jsonapi import Body

router = Router(tags=["email"])

RAW_EMAIL = {"type": "string", "format": "binary"}
EMAIL_BODY = {"required": True, "content": {"message/rfc822": {"schema": RAW_EMAIL}}}

Replies = Literal["suggested", "automatic"]
Security = Literal["tls", "starttls"]


class Received(Schema):
    conversation_id: UUID | None


class SmtpIn(Body):
    host: str
    port: int
    security: Security = "tls"
    username: str
    password: str = ""

    def credentials(self) -> Credentials:
        return Credentials(self.host, self.port, self.security, self.username, self.password)


class ImapIn(SmtpIn):
    folder: str = "INBOX"


class EmailChannelIn(Body):
    replies: Replies = "suggested"
    address: str | None = None
    imap: ImapIn | None = None
    smtp: SmtpIn | None = None
    health: dict[str, Any] | None = None  # Ignored, so that a GET's answer can be sent back.


class SmtpOut(Schema):
    host: str
    port: int
    security: Security
    username: str


class ImapOut(SmtpOut):
    folder: str


class Health(Schema):
    received_at: datetime | None
    imap_problem: str
    smtp_problem: str
    has_skipped_emails: bool


class EmailChannelOut(Schema):
    replies: Replies
    address: str | None
    imap: ImapOut | None
    smtp: SmtpOut | None
    health: Health


@router.post(
    "/emails", auth=CONVERSE, response={202: Received}, openapi_extra={"requestBody": EMAIL_BODY}
)
def receive_email(request: KeyRequest) -> Status[Received]:
    """Take one raw email. The same `Message-ID` again gives the same answer, and changes nothing.
    `conversation_id` is null for automatic mail that belongs to no conversation."""
    tenant_id = require_role(request, Role.STAFF).tenant_id
    take = partial(email_arrivals.receive, tenant_id)
    conversation_id = email_bodies.process(request, tenant_id, take, max_bytes=mime.MAX_BYTES)
    return Status(202, Received(conversation_id=conversation_id))


@router.get("/channels/email", response=EmailChannelOut)
def get_email_channel(request: KeyRequest) -> dict[str, object]:
    with as_member(request, Role.ADMIN):
        return _channel()


@router.put("/channels/email", response=EmailChannelOut)
def set_email_channel(request: KeyRequest, body: EmailChannelIn) -> dict[str, object]:
    """What is left out stays as it is, and null removes it. A server is tried before it is saved.
    Without `password`, the stored one is kept if the host, port and username are the same."""
    values: dict[str, Any] = {
        "replies": body.replies,
        "address": body.address,
        "imap": body.imap and body.imap.credentials(),
        "smtp": body.smtp and body.smtp.credentials(),
    }
    given = {name: value for name, value in values.items() if name in body.model_fields_set}
    changes = configuration.Changes(**given, folder=body.imap.folder if body.imap else "")
    configuration.change(changes, by=require_role(request, Role.ADMIN))
    with as_member(request, Role.ADMIN):
        return _channel()


def _channel() -> dict[str, object]:
    account, mailbox = accounts.current(), mailboxes.current()
    imap, smtp = mail_servers.current(Protocol.IMAP), mail_servers.current(Protocol.SMTP)
    return {
        "replies": reply_modes.mode_for(Channel.EMAIL).value,
        "address": account and account.address,
        "imap": vars(imap) | {"folder": mailbox.folder} if imap and mailbox else None,
        "smtp": smtp,
        "health": Health(
            received_at=account.received_at if account else None,
            imap_problem=imap.problem if imap else "",
            smtp_problem=smtp.problem if smtp else "",
            has_skipped_emails=mailboxes.skipped().exists(),
        ),
    }
