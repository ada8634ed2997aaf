"""Turns what a mail provider posts into a raw email, with django-anymail's parsers.

Where a post holds the original email, its bytes are used as they are. Anymail would decode them as
UTF-8, which spoils mail in other character sets.
"""

import email.policy
import json
from dataclasses import dataclass, field
from email.encoders import encode_base64
from email.errors import MessageError
from email.message import EmailMessage
from io import BytesIO
from typing import Any
from urllib.parse import parse_qsl

from anymail.exceptions import AnymailConfigurationError, AnymailError
from anymail.webhooks.mailgun import MailgunInboundWebhookView
from anymail.webhooks.mailjet import MailjetInboundWebhookView
from anymail.webhooks.postmark import PostmarkInboundWebhookView
from anymail.webhooks.sendgrid import SendGridInboundWebhookView
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict
from django.utils.http import parse_header_parameters
from multipart import MultipartParser

from accounts.errors import Invalid
from chat.models import InboundWebhook

Provider = InboundWebhook.Provider

MAX_FIELDS = 1000
# Folding would encode a long Message-ID, which then matches no thread.
UNFOLDED = email.policy.SMTPUTF8.clone(max_line_length=0, refold_source="none")
# Anymail trusts a post's shape, so a wrong one can raise any of these.
MALFORMED = (
    AnymailConfigurationError, AnymailError, ArithmeticError, AttributeError, LookupError,
    MessageError, RecursionError, TypeError, ValueError,
)  # fmt: skip


@dataclass(frozen=True)
class Format:
    view: Any
    original: str = ""  # The field that holds the original email, if the shop has asked for it.
    options: dict[str, str] = field(default_factory=dict)


FORMATS = {
    Provider.POSTMARK: Format(PostmarkInboundWebhookView, "RawEmail"),
    Provider.MAILGUN: Format(MailgunInboundWebhookView, "body-mime", {"webhook_signing_key": ""}),
    Provider.SENDGRID: Format(SendGridInboundWebhookView, "email"),
    Provider.MAILJET: Format(MailjetInboundWebhookView),
}


class _Post:
    """The parts of a request that Anymail reads. Django's own refuses fields of over 2.5 MB."""

    def __init__(self, content_type: str, body: bytes) -> None:
        self.body, self.META = body, {"CONTENT_TYPE": content_type}
        self.content_type, options = parse_header_parameters(content_type)
        self.POST = QueryDict(mutable=True, encoding="utf-8")
        self.FILES: dict[str, SimpleUploadedFile] = {}
        self.fields: dict[str, bytes] = {}
        if self.content_type == "multipart/form-data":
            self._read_multipart(options["boundary"])
        elif self.content_type == "application/x-www-form-urlencoded":
            pairs = parse_qsl(
                body.decode("latin-1"), True, encoding="latin-1", max_num_fields=MAX_FIELDS
            )
            self.fields = {name: value.encode("latin-1") for name, value in pairs}
        for name, value in self.fields.items():
            self.POST[name] = value.decode(errors="replace")

    def original(self, name: str) -> bytes:
        if self.fields or not name:
            return self.fields.get(name, b"")
        text: str = json.loads(self.body).get(name) or ""
        return text.encode(errors="replace")

    def _read_multipart(self, boundary: str) -> None:
        room = len(self.body) + 1
        limits = {"part_limit": MAX_FIELDS, "spool_limit": room, "memory_limit": room}
        for part in MultipartParser(BytesIO(self.body), boundary, **limits):
            if part.filename is None:
                self.fields[part.name] = part.raw
            else:
                file = SimpleUploadedFile("file", part.raw, part.content_type)
                file.name = part.filename if part.filename.strip("./\\") else "file"
                self.FILES[part.name] = file


def raw_email(provider: str, content_type: str, body: bytes) -> bytes:
    known = FORMATS[Provider(provider)]
    try:
        post = _Post(content_type, body)
        if original := post.original(known.original):
            return original
        # The URL's secret has been checked, so the view's own checks are not run.
        [event] = known.view(webhook_secret="unused", **known.options).parse_events(post)
        return _serialise(event.message, is_bounce=event.message.envelope_sender == "")
    except MALFORMED:
        label = Provider(provider).label
        raise Invalid(f"That is not an inbound email in the form that {label} posts.") from None


def _serialise(message: EmailMessage, *, is_bounce: bool) -> bytes:
    del message["Content-Transfer-Encoding"]  # It described the original's body.
    if is_bounce:
        del message["Return-Path"]
        message["Return-Path"] = "<>"
    for part in message.walk():
        # Anymail leaves a file unencoded, and writing it out would change its line endings.
        is_file = part.get_content_disposition() and not part.is_multipart()
        if is_file and "Content-Transfer-Encoding" not in part:
            encode_base64(part)
    return message.as_bytes(policy=UNFOLDED)
