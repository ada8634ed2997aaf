"""Sending by a shop's own SMTP server."""

import binascii
import smtplib
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.utils import parseaddr
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage

from accounts import scope
from jobs import mail_sockets
from jobs.mail_sockets import Credentials, MailServerError, SignInRefused

CHECK_SECONDS = 20
SEND_SECONDS = 120  # Long enough for the largest attachments.
MAX_REPLY_BYTES = 2**16


class RecipientDeferred(MailServerError):
    """The server works, and asks for this one email to be tried later."""


class _Client(smtplib.SMTP):
    """Speaks over a socket that has passed the address check."""

    def __init__(self, connected: socket.socket, credentials: Credentials) -> None:
        self.connected = connected
        our_name = urlsplit(settings.MAKEGOOD_URL).hostname
        super().__init__(credentials.host, credentials.port, local_hostname=our_name)

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        return self.connected

    def getreply(self) -> tuple[int, bytes]:
        """smtplib limits the length of a line, but not how many lines a reply has."""
        assert self.sock
        self.file = self.file or self.sock.makefile("rb")
        lines, size = [], 0
        while (line := self.file.readline(MAX_REPLY_BYTES)) and size < MAX_REPLY_BYTES:
            lines.append(line[4:].strip())
            size += len(line)
            if line[3:4] != b"-":
                return int(line[:3]) if line[:3].isdigit() else -1, b"\n".join(lines)
        raise ConnectionError


@scope.outside_transaction
def check(credentials: Credentials) -> None:
    """Sign in, and send nothing."""
    with _session(credentials, CHECK_SECONDS):
        pass


@scope.outside_transaction
def send(credentials: Credentials, message: EmailMessage) -> bool:
    """Return False if the server says that there is no such recipient."""
    sender, content = parseaddr(message.from_email)[1], message.message().as_bytes(linesep="\r\n")
    with _session(credentials, SEND_SECONDS) as client:
        try:
            client.sendmail(sender, message.recipients(), content)
        except smtplib.SMTPRecipientsRefused as refusal:
            [(code, reply)] = refusal.recipients.values()
            if code < 500:
                raise RecipientDeferred(f"The server put off the email (code {code}).") from None
            # Many servers wait until now to refuse the sender, or to relay. 5.7.x says so.
            if reply.startswith(b"5.7."):
                raise _sender_refused(sender, code) from None
            return False
        except smtplib.SMTPSenderRefused as refusal:
            if refusal.smtp_code == 552:
                raise MailServerError("The server refused an email as too large.") from None
            raise _sender_refused(sender, refusal.smtp_code) from None
    return True


def _sender_refused(sender: str, code: int) -> MailServerError:
    return MailServerError(f"The server would not send email from {sender} (code {code}).")


@contextmanager
def _session(credentials: Credentials, seconds: float) -> Iterator[smtplib.SMTP]:
    host = credentials.host
    with mail_sockets.connect(credentials, seconds=seconds) as connected:
        try:
            with closing(_Client(connected, credentials)) as client:
                if credentials.security == "starttls":
                    client.starttls(context=mail_sockets.tls_context())
                client.login(credentials.username, credentials.password)
                yield client
                with suppress(OSError):  # The email is sent, whatever happens now.
                    client.quit()
        except smtplib.SMTPResponseException as error:
            if isinstance(error, smtplib.SMTPAuthenticationError) and error.smtp_code >= 500:
                raise SignInRefused from None
            raise MailServerError(f"{host} answered with an error ({error.smtp_code}).") from None
        except smtplib.SMTPServerDisconnected:
            raise ConnectionError from None
        except (smtplib.SMTPException, binascii.Error):
            raise MailServerError(
                f"{host} offers no encrypted sign-in with a password on port {credentials.port}."
            ) from None
