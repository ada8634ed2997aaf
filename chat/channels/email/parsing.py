"""Read a raw mail into what the rest of Makegood needs. Nothing here touches the database."""

import hashlib
from dataclasses import dataclass
from email.message import Message

from chat.channels.email import automatic, html_bodies, mime, parts, quoting
from chat.channels.email import client_phrases as phrases
from chat.channels.email.automatic import BounceReport, Kind
from chat.channels.email.mime import MAX_BYTES
from chat.files import File

__all__ = ["MAX_BYTES", "BounceReport", "Kind", "ParsedEmail", "parse"]

MAX_TEXT_LENGTH = 200_000
MAX_SUBJECT_LENGTH = 300
MAX_NAME_LENGTH = 100
MAX_REFERENCES = 50
# Shopify's contact form names the shopper only in Reply-To, which is as easy to forge as From.
SHOPIFY_FORMS = "mailer@shopify.com"


@dataclass(frozen=True)
class ParsedEmail:
    """Every string can be stored: none has a NUL or a lone surrogate. Nothing is masked yet."""

    message_id: str  # In angle brackets. A hash of the content, if the mail has none.
    references: tuple[str, ...]  # In-Reply-To, then References from the newest.
    sender: str  # Normalised. Empty if From is not exactly one valid address.
    sender_name: str
    subject: str
    text: str  # What is new. It may be empty, or longer than a chat message can be.
    quoted: str  # The history and signature that were folded away.
    html: str  # The whole original, safe to show. Empty for plain mail.
    attachments: tuple[File, ...]
    kind: Kind
    bounce: BounceReport | None  # Set if `kind` is BOUNCE.


def parse(raw: bytes) -> ParsedEmail:
    """Raises `Invalid` for what is not a mail, or is past a limit in `mime`."""
    message = mime.load(raw)
    subject = mime.header(message, "subject")[:MAX_SUBJECT_LENGTH]
    references = _references(message)
    body, html, files = parts.read(message)
    body = body[:MAX_TEXT_LENGTH]
    kind = automatic.kind_of(message)
    text, quoted = quoting.split(
        body,
        is_reply=bool(references or phrases.REPLY_SUBJECT.match(subject)),
        is_forward=bool(phrases.FORWARD_SUBJECT.match(subject)),
    )
    name, sender = _sender(message)
    own_ids = mime.message_ids(message.get("message-id", ""))
    return ParsedEmail(
        message_id=own_ids[0] if own_ids else _content_id(message, body, files),
        references=references,
        sender=sender,
        sender_name=name[:MAX_NAME_LENGTH],
        subject=subject,
        text=text,
        quoted=quoted,
        html=html_bodies.make_safe(html) if html else "",
        attachments=files,
        kind=kind,
        bounce=automatic.read_bounce(message, body, references) if kind == Kind.BOUNCE else None,
    )


def _references(message: Message) -> tuple[str, ...]:
    parents = mime.message_ids(message.get("in-reply-to", ""))
    ancestors = mime.message_ids(message.get("references", ""))
    return tuple(dict.fromkeys([*parents, *reversed(ancestors)]))[:MAX_REFERENCES]


def _sender(message: Message) -> tuple[str, str]:
    found = mime.addresses(message, "from")
    if [address for _name, address in found] == [SHOPIFY_FORMS]:
        shoppers = mime.addresses(message, "reply-to")
        is_form = len(shoppers) == 1 and not shoppers[0][1].endswith("@shopify.com")
        return shoppers[0] if is_form else ("", "")
    # An unquoted "Lee, Ann <ann@example.com>" reads as two, of which only one has an address.
    is_one = sum(value.count("@") for value in message.get_all("from", [])) == 1
    if len({address for _name, address in found}) == 1 or (found and is_one):
        return found[-1]
    return "", ""


def _content_id(message: Message, body: str, files: tuple[File, ...]) -> str:
    """The same by whichever route the mail came, so it leaves out the headers that servers add."""
    headers = [mime.header(message, name) for name in ("from", "to", "date", "subject")]
    digest = hashlib.sha256("\0".join([*headers, body.strip()]).encode())
    for file in files:
        digest.update(hashlib.sha256(file.content).digest())
    return f"<{digest.hexdigest()}@no-message-id.invalid>"
