"""With no mail server set, mail is delivered to a Maildir in the data folder."""

import email.policy
import mailbox
from collections.abc import Sequence
from email.message import EmailMessage as Letter

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

from makegood import home


class Backend(BaseEmailBackend):
    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        for message in email_messages:
            _folder().add(message.message().as_bytes())
        return len(email_messages)


def newest(count: int) -> list[Letter]:
    paths = sorted(home.MAIL.glob("new/*"), key=lambda path: path.stat().st_mtime_ns, reverse=True)
    return [
        email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
        for path in paths[:count]
    ]


def _folder() -> mailbox.Maildir:
    for part in ("tmp", "new", "cur"):
        (home.MAIL / part).mkdir(mode=0o700, parents=True, exist_ok=True)
    return mailbox.Maildir(home.MAIL)
