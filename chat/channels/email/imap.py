"""Reading one IMAP folder. It is opened read-only, so nothing is flagged, moved or deleted."""

import hashlib
import imaplib
import re
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email.message import Message
from email.utils import parsedate_to_datetime

from imap_tools import AND, BaseMailBox, errors

from accounts.errors import Invalid
from chat.channels.email import mime
from jobs import mail_sockets
from jobs.mail_sockets import Credentials, MailServerError, SignInRefused

MAX_RESPONSE_BYTES = mime.MAX_BYTES + 2**20
MAX_RESPONSE_LINES = 20_000
IDENTIFYING_HEADERS = ("message-id", "date", "from", "subject")
SUMMARY = (
    "(UID RFC822.SIZE INTERNALDATE"
    " BODY.PEEK[HEADER.FIELDS (MESSAGE-ID DATE FROM SUBJECT RECEIVED)]<0.16384>)"
)
# RFC 5530's codes for a sign-in that may work later.
TEMPORARY = re.compile(r"\[(UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]")


@dataclass(frozen=True)
class Summary:
    fingerprint: str  # The same under any UID, and on any server.
    sender: str
    size: int
    arrived_at: datetime | None  # By the server. Copying a mailbox may reset it.
    dated: datetime | None  # By its own headers.


class _Client(imaplib.IMAP4):
    """Speaks over a socket that has passed the address check, and bounds each response."""

    def __init__(self, connected: socket.socket, credentials: Credentials) -> None:
        self.connected, self.bytes_read, self.lines_read = connected, 0, 0
        super().__init__(credentials.host, credentials.port)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        return self.connected

    def send(self, data: bytes) -> None:  # type: ignore[override]
        self.bytes_read = self.lines_read = 0
        super().send(data)

    def read(self, size: int) -> bytes:
        self._count(size)
        return super().read(size)

    def readline(self) -> bytes:
        self._count(len(line := super().readline()))
        return line

    def _count(self, size: int) -> None:
        self.bytes_read, self.lines_read = self.bytes_read + size, self.lines_read + 1
        if self.bytes_read > MAX_RESPONSE_BYTES or self.lines_read > MAX_RESPONSE_LINES:
            raise MailServerError(f"{self.host} sent more than it was asked for.")


class _MailBox(BaseMailBox):
    def __init__(self, client: _Client) -> None:
        self.client = client
        super().__init__()

    def _get_mailbox_client(self) -> imaplib.IMAP4:
        return self.client


class Folder:
    def __init__(self, box: BaseMailBox) -> None:
        self._box = box
        self.uid_validity = _uid(box.client.response("UIDVALIDITY")[1][-1] or "")

    def last_uid(self) -> int:
        return max(self._search("UID *"), default=0)

    def newest_uids(self, count: int) -> list[int]:
        return self._search("ALL")[-count:]

    def uids_after(self, last_uid: int, *, since: date) -> list[int]:
        found = self._search(f"UID {last_uid + 1}:* {AND(date_gte=since)}")
        return [uid for uid in found if uid > last_uid]  # "n:*" always matches the last message.

    def summaries(self, uids: Sequence[int]) -> dict[int, Summary]:
        """A message that is no longer there is left out."""
        return {uid: _summary(*parts) for uid, parts in self._fetch(uids, SUMMARY).items()}

    def read(self, uid: int) -> bytes | None:
        """Its exact bytes, cut one past the size limit. imap-tools would give it parsed."""
        found = self._fetch([uid], f"(UID BODY.PEEK[]<0.{mime.MAX_BYTES + 1}>)")
        return found[uid][1] if uid in found else None

    def _search(self, criteria: str) -> list[int]:
        return sorted(map(_uid, self._box.uids(criteria, charset=None)))

    def _fetch(self, uids: Sequence[int], items: str) -> dict[int, tuple[bytes, bytes]]:
        """Each message's attributes and content."""
        status, pieces = self._box.client.uid("FETCH", ",".join(map(str, uids)), items)
        if status != "OK":
            raise MailServerError("The server could not hand over an email.")
        found = {}
        for piece, following in zip(pieces, [*pieces[1:], b""], strict=True):
            if isinstance(piece, tuple):  # Attributes can come before the content, or after it.
                attributes, content = piece[0] + following, piece[1]
            elif piece and b"BODY[" in piece:  # Empty content is not sent as a literal.
                attributes, content = piece, b""
            else:
                continue
            if uid := re.search(rb"\bUID (\d+)", attributes):
                found[_uid(uid[1])] = attributes, content
        return found


@contextmanager
def open_folder(credentials: Credentials, name: str, *, seconds: float) -> Iterator[Folder]:
    """Any failure of the server, in the block too, is a `MailServerError`."""
    host = credentials.host
    with mail_sockets.connect(credentials, seconds=seconds) as connected:
        client = None
        try:
            box = _MailBox(client := _Client(connected, credentials))
            if credentials.security == "starttls":
                _start_tls(client)
            box.login(credentials.username, credentials.password, initial_folder=None)
            box.folder.set(name, readonly=True)
            yield Folder(box)
            with suppress(OSError, imaplib.IMAP4.error):
                client.logout()
        except errors.MailboxLoginError as error:
            if TEMPORARY.search(str(error.command_result)):
                raise MailServerError(f"{host} is not taking sign-ins at the moment.") from None
            raise SignInRefused from None
        except errors.MailboxFolderSelectError:
            raise MailServerError(f"The folder “{name}” could not be opened.") from None
        except imaplib.IMAP4.abort:
            raise ConnectionError from None
        except (imaplib.IMAP4.error, errors.ImapToolsError, UnicodeError):
            raise _not_imap() from None
        finally:
            if client:
                with suppress(OSError):
                    client.shutdown()


def _start_tls(client: _Client) -> None:
    if "STARTTLS" not in client.capabilities:
        raise MailServerError(f"{client.host} offers no encryption on port {client.port}.")
    client.starttls(mail_sockets.tls_context())


def _not_imap() -> MailServerError:
    return MailServerError("The server did not answer as an IMAP server does. Check the port.")


def _uid(digits: str | bytes) -> int:
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 10):
        raise _not_imap()
    return int(digits)


def _summary(attributes: bytes, header_bytes: bytes) -> Summary:
    found = re.search(rb"RFC822\.SIZE (\d{1,15})", attributes)
    size = int(found[1]) if found else 0
    try:
        headers = mime.load(header_bytes)
    except Invalid:
        headers = Message()
    identity = [mime.header(headers, name) for name in IDENTIFYING_HEADERS]
    if not identity[0]:  # Without a Message-ID, two emails can have the other three in common.
        identity += [str(size), mime.header(headers, "received")]
    arrived = re.search(rb'INTERNALDATE "([^"]+)"', attributes)
    # The first Received is from the shop's own server, whose clock is better than a sender's.
    received = mime.header(headers, "received").rpartition(";")[2]
    return Summary(
        fingerprint=hashlib.sha256("\0".join(identity).encode()).hexdigest(),
        sender=next((address for _name, address in mime.addresses(headers, "from")), ""),
        size=size,
        arrived_at=_moment(arrived[1].decode("latin-1").replace("-", " ", 2)) if arrived else None,
        dated=_moment(received) or _moment(identity[1]),
    )


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
