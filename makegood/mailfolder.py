"""With no mail server set, mail is delivered to a Maildir in the data folder."""

import email.policy
import mailbox
from collections.abc import Callable, Sequence
from contextlib import suppress
from email.message import EmailMessage as MimeMessage
from pathlib import Path

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from makegood import data_dir


class Backend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            add(message.message().as_bytes())
        return len(email_messages)

    def delete(self, matches: Callable[[MimeMessage], bool]) -> None:
        """Delete the stored messages that match, when a customer is erased."""
        for path in (*data_dir.MAIL.glob("new/*"), *data_dir.MAIL.glob("cur/*")):
            if (message := _read(path)) and matches(message):
                path.unlink(missing_ok=True)


def add(raw: bytes) -> None:
    _folder().add(raw)


def newest(count: int) -> list[MimeMessage]:
    modified_at = {}
    for path in data_dir.MAIL.glob("new/*"):
        with suppress(FileNotFoundError):
            modified_at[path] = path.stat().st_mtime_ns
    paths = sorted(modified_at, key=modified_at.__getitem__, reverse=True)
    return [message for path in paths[:count] if (message := _read(path))]


def _read(path: Path) -> MimeMessage | None:
    try:
        return email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    except FileNotFoundError:  # It was erased since it was listed.
        return None


def _folder() -> mailbox.Maildir:
    for part in ("tmp", "new", "cur"):
        (data_dir.MAIL / part).mkdir(mode=0o700, parents=True, exist_ok=True)
    return mailbox.Maildir(data_dir.MAIL)
