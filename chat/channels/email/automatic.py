"""Tell mail that a person wrote from mail that a machine sent, and read bounces."""

import logging
import re
from dataclasses import dataclass
from email.message import Message
from enum import StrEnum

from flufl.bounce import all_failures

from chat.channels.email import client_phrases as phrases
from chat.channels.email import mime
from jobs.outbox import TENANT_HEADER

logger = logging.getLogger(__name__)
logging.getLogger("flufl.bounce").setLevel(logging.WARNING)  # It logs each detector that it tries.

MAX_REPORT_LENGTH = 50_000
MAX_REPORT_LINE = 500
MAX_FAILURES = 20
MAX_REASON_LENGTH = 300

DAEMON = re.compile(
    r"(?:^|[<\s\"])(?:mailer[-_]?daemon|post_?master|mail[-.]?daemon)\b", re.IGNORECASE
)
NO_REPLY = re.compile(
    r"(?:.*[-_.+])?(?:no[-_.]?reply|do[-_.]?not[-_.]?reply|no[-_.]?responder|ne[-_.]?pas[-_.]?"
    r"repondre|nicht[-_.]?antworten|bounces?)(?:[-_.+].*)?@"
)
AUTO_REPLY_HEADERS = ("x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from")
LIST_HEADERS = ("list-id", "list-unsubscribe", "list-post", "mailing-list")
STATUS_TYPES = ("message/delivery-status", "message/global-delivery-status")
ORIGINAL_ID = re.compile(
    r"^[> \t]{0,9}(?:x-original-)?message-id:\s{0,9}(<\S+>)", re.IGNORECASE | re.MULTILINE
)
ORIGINAL_HEADERS = re.compile(
    r"^(?:received|return-path|dkim-signature):", re.IGNORECASE | re.MULTILINE
)
LISTED = re.compile(
    r"^[ \t*<>\"-]{0,12}(?:\w{1,12}: <?)?([\w.+=-]{1,64}@[\w.-]{1,200}\w)", re.MULTILINE
)
SMTP_ERROR = re.compile(r"(?<![\w.-])[45]\d\d[ -].+")
DELAY = re.compile(r"\bdelay|\bwarning\b|will (?:be )?retr|(?:keep|still) trying", re.IGNORECASE)


class Kind(StrEnum):
    PERSON = "person"
    AUTO_REPLY = "auto_reply"
    BOUNCE = "bounce"
    LIST = "list"
    SPAM = "spam"  # By the shop's own mail server.
    OWN = "own"  # Makegood sent it, for this tenant or another.
    AUTOMATIC = "automatic"  # Abuse reports, read receipts and no-reply notifications.


@dataclass(frozen=True)
class BounceReport:
    addresses: tuple[str, ...]  # Empty if the server named none in a form that is known.
    is_permanent: bool  # The server has given up. Otherwise it is still trying.
    message_ids: tuple[str, ...]  # Of the mail that failed, likeliest first.
    reason: str  # In the server's words. It may be empty.


def kind_of(message: Message) -> Kind:
    subject = mime.header(message, "subject")
    submitted, precedence = (mime.keyword(message, one) for one in ("auto-submitted", "precedence"))
    if _is_bounce(message, subject):
        return Kind.BOUNCE
    if TENANT_HEADER in message:
        return Kind.OWN
    if message.get_content_type() == "multipart/report":
        return Kind.AUTOMATIC
    if (
        submitted == "auto-replied"
        or "auto_reply" in (precedence, mime.keyword(message, "x-precedence"))
        or any(name in message for name in AUTO_REPLY_HEADERS)
        or mime.keyword(message, "x-apple-action") == "vacation"
        or phrases.AUTO_REPLY_SUBJECT.match(subject)
    ):
        return Kind.AUTO_REPLY
    if precedence == "list" or any(name in message for name in LIST_HEADERS):
        return Kind.LIST
    if mime.keyword(message, "x-spam-flag") == "yes":
        return Kind.SPAM
    if (
        (submitted not in ("", "no") and not _is_forwarded_by_rule(message, submitted))
        or precedence in ("bulk", "junk")
        or mime.keyword(message, "x-auto-response-suppress") == "all"
        or _has_no_return_path(message)
        or _is_from_daemon(message)
        or phrases.COMPLAINT_SUBJECT.match(subject)
        or any(NO_REPLY.match(address) for _name, address in mime.addresses(message, "from"))
        or any(one.get_content_type() == "message/feedback-report" for one in _parts(message))
    ):
        return Kind.AUTOMATIC
    return Kind.PERSON


def _is_forwarded_by_rule(message: Message, submitted: str) -> bool:
    """Many shops forward their support address, which marks a person's mail as automatic."""
    source = mime.header(message, "x-ms-exchange-generated-message-source")
    return submitted == "auto-forwarded" or source.lower() == "mailbox rules agent"


def _has_no_return_path(message: Message) -> bool:
    return mime.keyword(message, "return-path") in ("<>", "<mailer-daemon>")


def _is_from_daemon(message: Message) -> bool:
    sender = message.get("from", "").strip()
    return bool(DAEMON.search(sender)) or sender.endswith("<>")


def _parts(part: Message) -> list[Message]:
    """Not those of an attached mail: a person may forward a bounce."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        return [part]
    return [one for child in mime.children(part) for one in _parts(child)]


def _status_blocks(message: Message) -> list[Message]:
    reports = [part for part in _parts(message) if part.get_content_type() in STATUS_TYPES]
    return [block for report in reports for block in mime.children(report)]


def _is_bounce(message: Message, subject: str) -> bool:
    if actions := {mime.keyword(block, "action") for block in _status_blocks(message)} - {""}:
        return not actions <= {"delivered", "relayed", "expanded", "deliverable"}
    report_type = mime.parameter(message, "report-type").lower()
    if report_type:
        return report_type == "delivery-status"
    if "x-failed-recipients" in message or "x-ms-exchange-message-is-ndr" in message:
        return True
    if phrases.AUTO_REPLY_SUBJECT.match(subject):
        return False
    if phrases.SERVER_SUBJECT.match(subject):
        return True
    is_automatic = _has_no_return_path(message) or "auto-submitted" in message
    is_automatic &= mime.keyword(message, "auto-submitted") != "no"
    says_so = phrases.BOUNCE_SUBJECT.search(subject) and not phrases.REPLY_SUBJECT.match(subject)
    return _is_from_daemon(message) or (is_automatic and bool(says_so))


def read_bounce(message: Message, body: str, references: tuple[str, ...]) -> BounceReport:
    lines = body[:MAX_REPORT_LENGTH].split("\n")
    body = "\n".join(line[:MAX_REPORT_LINE] for line in lines)
    blocks = [block for block in _status_blocks(message) if "action" in block]
    delayed = [block for block in blocks if mime.keyword(block, "action") == "delayed"]
    failed = [block for block in blocks if mime.keyword(block, "action").startswith(("fail", "e"))]
    named = [_recipient(block) for block in failed or delayed]
    named = named if any(named) else [a for _, a in mime.addresses(message, "x-failed-recipients")]
    temporary, permanent = ([], []) if any(named) else _detect(message, body)
    if failed or delayed:
        is_permanent = bool(failed)
    else:
        is_permanent = not temporary and not DELAY.search(mime.header(message, "subject"))
    reasons = [
        mime.header(block, "diagnostic-code").split(";", 1)[-1] for block in failed + delayed
    ]
    reason = next(filter(None, [*reasons, *SMTP_ERROR.findall(body)]), "")
    found = [one for one in (*named, *(permanent or temporary)) if one] or _listed(message, body)
    return BounceReport(
        addresses=tuple(dict.fromkeys(found))[:MAX_FAILURES],
        is_permanent=is_permanent,
        message_ids=tuple(dict.fromkeys([*_original_ids(message, body), *references])),
        reason=mime.one_line(reason)[:MAX_REASON_LENGTH],
    )


def _recipient(block: Message) -> str:
    given = (block.get(name, "") for name in ("original-recipient", "final-recipient"))
    found = (mime.address(one.rpartition(";")[2].strip().strip("<>")) for one in given)
    return next(filter(None, found), "")


def _detect(message: Message, body: str) -> tuple[list[str], list[str]]:
    """The delayed and failed addresses in a server's own prose, which flufl.bounce knows."""
    # Its patterns get decoded text of a bounded size, and not the mail that was returned.
    report = Message()
    for name in ("from", "subject", "x-mailer"):
        report[name] = mime.header(message, name).encode("ascii", "replace").decode()
    report.set_payload(body.encode("ascii", "replace").decode())
    try:
        found = all_failures(report)
    except Exception:
        logger.warning("A bounce could not be read.", exc_info=True)
        return [], []
    temporary, permanent = (sorted(mime.address(one.decode()) for one in each) for each in found)
    return temporary, permanent


def _listed(message: Message, body: str) -> list[str]:
    """Most other servers put each failed address at the start of a line, above the original."""
    report = ORIGINAL_HEADERS.split(body, maxsplit=1)[0]
    ends = {address for _name, address in mime.addresses(message, "from", "to")}
    return [one for one in map(mime.address, LISTED.findall(report)) if one and one not in ends]


def _original_ids(message: Message, body: str) -> list[str]:
    """From the returned mail, its returned headers, or a copy of them in the text."""
    values = []
    for part in _parts(message):
        if part.get_content_type() == "text/rfc822-headers":
            values += ORIGINAL_ID.findall(mime.text(part)[:MAX_REPORT_LENGTH])
        elif part.get_content_maintype() == "message":
            values += [child.get("message-id", "") for child in mime.children(part)]
    values += [message.get("x-original-message-id", ""), *ORIGINAL_ID.findall(body)]
    return [found for value in values for found in mime.message_ids(value)][:MAX_FAILURES]
