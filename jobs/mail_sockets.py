"""Connections to the mail servers that tenants name. They reach only the public internet."""

import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

from accounts.errors import Unavailable
from jobs import outbound

CONNECT_SECONDS = 5
REPLY_SECONDS = 20
MAX_ADDRESSES = 4


class MailServerError(Unavailable):
    """Its words are our own. The server's are never quoted, since they could be anything."""


class SignInRefused(MailServerError):
    def __init__(self) -> None:
        super().__init__(
            "The server refused the username or password. "
            "Many providers need an app password here, and not the one that you sign in with."
        )


@dataclass(frozen=True)
class Credentials:
    host: str
    port: int
    security: str  # A `MailServer.Security`.
    username: str
    password: str = field(repr=False)


def tls_context() -> ssl.SSLContext:
    """It verifies the certificate and the host's name, which imaplib and smtplib would not."""
    return _tls_context(ssl.get_default_verify_paths())


@cache
def _tls_context(_authorities: ssl.DefaultVerifyPaths) -> ssl.SSLContext:
    """Reading the authorities' certificates costs more than the rest of a poll."""
    return ssl.create_default_context()


@contextmanager
def connect(credentials: Credentials, *, seconds: float) -> Iterator[socket.socket]:
    """A socket, already in TLS unless the server uses STARTTLS. `seconds` limits the whole block.

    A network or TLS error in the block becomes a `MailServerError`.
    """
    host, timed_out = credentials.host, threading.Event()
    with ExitStack() as stack:
        connected = stack.enter_context(_connect_public(host, credentials.port))
        # A timeout on each read cannot stop a server that drips its answer. TLS takes over the
        # socket's descriptor, so the timer has its own.
        duplicate = stack.enter_context(connected.dup())
        timer = threading.Timer(seconds, _cut_off, (duplicate, timed_out))
        timer.daemon = True
        timer.start()
        stack.callback(timer.cancel)
        try:
            if credentials.security == "tls":
                secured = tls_context().wrap_socket(connected, server_hostname=host)
                connected = stack.enter_context(secured)
            yield connected
        except OSError as error:
            cause = TimeoutError() if timed_out.is_set() else error
            raise MailServerError(_describe(host, cause)) from None


def _connect_public(host: str, port: int) -> socket.socket:
    """Connects to the IP address that it checked, so that DNS rebinding cannot evade the check."""
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise MailServerError(f"The name {host} was not found.") from None
    addresses = [str(entry[4][0]) for entry in found]
    if not (allowed := [address for address in addresses if outbound.is_allowed(address)]):
        raise MailServerError(f"{host} is a private address, which the operator has not allowed.")
    for address in allowed[:MAX_ADDRESSES]:
        with suppress(OSError):
            connected = socket.create_connection((address, port), CONNECT_SECONDS)
            connected.settimeout(REPLY_SECONDS)
            return connected
    raise MailServerError(f"{host} did not accept a connection on port {port}.")


def _cut_off(connected: socket.socket, timed_out: threading.Event) -> None:
    timed_out.set()
    with suppress(OSError):
        connected.shutdown(socket.SHUT_RDWR)


def _describe(host: str, error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"The certificate of {host} is expired, untrusted or made for another name."
    if isinstance(error, ssl.SSLError):
        return f"No secure connection to {host} could be made. Check the port and the encryption."
    if isinstance(error, TimeoutError):
        return f"{host} did not answer in time. Check the port and the encryption."
    return f"{host} closed the connection, or stopped answering."
