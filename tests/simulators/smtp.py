"""A shop's SMTP server on loopback, which wants TLS and a password."""

import email.policy
import socket
import ssl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult


class SmtpServer:
    def __init__(self, authority, security="starttls", *, certified_as="127.0.0.1"):
        self.security, self.password = security, "a sending password"
        self.mail, self.passwords_seen = [], []
        self.answers = []  # For the next recipients.
        self.deliver = lambda _raw: None
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(certified_as).configure_cert(self._tls)

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        encryption = {
            "tls": {"ssl_context": self._tls, "auth_require_tls": False},
            "starttls": {"tls_context": self._tls},
            "none": {"auth_require_tls": False},
        }[self.security]
        options = {"server_hostname": "smtp.test", "ready_timeout": 60, **encryption}
        self._controller = Controller(
            self, "127.0.0.1", self.port, authenticator=self._authenticate, **options
        )
        self._controller.start()
        return self

    def __exit__(self, *_error):
        self._controller.stop()

    def settings(self, **changes):
        """The `smtp` of `PUT /channels/email`."""
        place = {"host": "127.0.0.1", "port": self.port, "security": self.security}
        return place | {"username": "shop", "password": self.password} | changes

    def _authenticate(self, _server, _session, _envelope, _mechanism, given):
        self.passwords_seen.append(given.password.decode())
        return AuthResult(success=given.password.decode() == self.password, handled=False)

    async def handle_RCPT(self, _server, _session, envelope, address, _options):  # noqa: N802
        envelope.rcpt_tos.append(address)
        return self.answers.pop(0) if self.answers else "250 OK"

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self.deliver(envelope.content)
        self.mail.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"
