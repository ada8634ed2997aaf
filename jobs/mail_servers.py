"""A shop's own IMAP and SMTP servers: their settings, passwords and health."""

import re
from dataclasses import replace
from datetime import timedelta
from ipaddress import ip_address

from django.utils import timezone

from accounts import audit, members, scope, secrets
from accounts.errors import Invalid
from accounts.models import Member, Role
from jobs import broadcast, notices
from jobs.mail_sockets import Credentials, MailServerError, SignInRefused
from jobs.models import MailServer, Topic

Protocol = MailServer.Protocol

LOCK = "mail-servers"
PAGE = "setup/email/"
NOTIFY_AFTER = timedelta(minutes=5)  # A shorter outage mends itself.
HOST = re.compile(r"(?=.{1,253}$)([a-z0-9_-]{1,63}\.)*[a-z0-9-]{1,63}")
FAILURE_TITLES = {
    Protocol.IMAP: "Customers' emails cannot be fetched from your mailbox",
    Protocol.SMTP: "Emails to customers cannot be sent by your mail server",
}


def current(protocol: Protocol) -> MailServer | None:
    return MailServer.first(protocol=protocol)


def load(protocol: Protocol) -> tuple[MailServer, Credentials] | None:
    scope.lock(LOCK)  # Or a change between the two reads could give one host another's password.
    if (server := current(protocol)) is None:
        return None
    password = secrets.get(_secret_name(protocol))
    return server, Credentials(server.host, server.port, server.security, server.username, password)


def clean(protocol: Protocol, given: Credentials) -> Credentials:
    """Validate the settings. A blank password is the stored one, but only for the same account."""
    given = replace(given, host=clean_host(given.host), username=given.username.strip())
    if not 1 <= given.port <= 65535:
        raise Invalid("A port is a number from 1 to 65535.")
    if given.security not in MailServer.Security.values:
        raise Invalid("The encryption is tls or starttls.")
    if not 1 <= len(given.username) <= 254:
        raise Invalid("Give a username of at most 254 characters.")
    if not given.password:
        stored = (load(protocol) or (None, None))[1]
        if stored is None:
            raise Invalid("Enter the password.")
        if (stored.host, stored.port, stored.username) != (given.host, given.port, given.username):
            raise Invalid("Enter the password again, since the server or the username has changed.")
        given = replace(given, password=stored.password)
    if not re.fullmatch(r"[ -~]{1,1000}", given.username + given.password):
        raise Invalid(
            "The username and password can hold only unaccented letters, digits and signs."
        )
    return given


def clean_host(host: str) -> str:
    host = host.strip().lower().removesuffix(".")
    try:
        return host if HOST.fullmatch(host) else str(ip_address(host))
    except ValueError:
        raise Invalid("Give only the server's name, such as mail.example.com.") from None


def save(protocol: Protocol, credentials: Credentials, *, by: Member) -> None:
    """Store settings that have just worked.

    They get a new row, so that a try that is under way with the old ones cannot mark them broken.
    """
    members.require_role(by, Role.ADMIN)
    _delete(protocol)
    MailServer.objects.create(
        protocol=protocol,
        host=credentials.host,
        port=credentials.port,
        security=credentials.security,
        username=credentials.username,
        worked_at=timezone.now(),
    )
    secrets.put(_secret_name(protocol), credentials.password)
    details = {"host": credentials.host, "username": credentials.username}
    audit.record("email.server_connected", by, kind=protocol.value, **details)


def remove(protocol: Protocol, *, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    if _delete(protocol):
        audit.record("email.server_disconnected", by, kind=protocol.value)


def record_success(server: MailServer) -> None:
    healthy = {"worked_at": timezone.now(), "problem": "", "failing_since": None}
    if MailServer.objects.filter(pk=server.pk).update(**healthy) and server.problem:
        notices.resolve(_notice_path(server.protocol))
        broadcast.notify_desk(server.tenant_id)


def record_failure(server: MailServer, error: MailServerError, *, is_lasting: bool = False) -> None:
    scope.lock(LOCK)
    if (stored := MailServer.first(pk=server.pk)) is None:
        return
    now = timezone.now()
    stored.problem, stored.failing_since = str(error), stored.failing_since or now
    stored.save(update_fields=["problem", "failing_since"])
    if stored.problem != server.problem:
        broadcast.notify_desk(server.tenant_id)
    if is_lasting or isinstance(error, SignInRefused) or now - stored.failing_since >= NOTIFY_AFTER:
        admins, title = members.with_min_role(Role.ADMIN), FAILURE_TITLES[Protocol(server.protocol)]
        notices.notify(admins, Topic.DELIVERY, title, str(error), _notice_path(server.protocol))


def _delete(protocol: Protocol) -> bool:
    scope.lock(LOCK)
    secrets.delete(_secret_name(protocol))
    notices.resolve(_notice_path(protocol))
    return bool(MailServer.objects.filter(protocol=protocol).delete()[0])


def _secret_name(protocol: Protocol) -> str:
    return f"email/{protocol}"


def _notice_path(protocol: str) -> str:
    return f"{PAGE}#{protocol}"
