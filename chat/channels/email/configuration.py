"""Changing the email channel's settings together. A server is tried before anything is saved."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from typing import Literal

from accounts import members, rate_limits, scope
from accounts.errors import Invalid
from accounts.models import Member, Role
from chat.channels import reply_modes
from chat.channels.email import accounts, mailboxes
from chat.models import Channel
from jobs import mail_servers, smtp
from jobs.mail_servers import Protocol
from jobs.mail_sockets import Credentials, MailServerError


class Unchanged(Enum):
    KEEP = "keep"


KEEP: Literal[Unchanged.KEEP] = Unchanged.KEEP


@dataclass(frozen=True)
class Changes:
    """None removes a setting."""

    replies: str | Unchanged = KEEP
    address: str | Unchanged | None = KEEP
    imap: Credentials | Unchanged | None = KEEP
    folder: str = "INBOX"  # Goes with `imap`.
    smtp: Credentials | Unchanged | None = KEEP


@scope.outside_transaction
def change(changes: Changes, *, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    with scope.tenant(by.tenant_id):
        folder = mailboxes.clean_folder(changes.folder)
        incoming, outgoing = (
            _clean(Protocol.IMAP, changes.imap),
            _clean(Protocol.SMTP, changes.smtp),
        )
        if isinstance(changes.address, str):
            accounts.clean_address(changes.address)
        elif incoming or outgoing:
            accounts.require()
    with _trying(by, is_needed=bool(incoming or outgoing)):
        snapshot = incoming and mailboxes.check(incoming, folder)
        if outgoing:
            smtp.check(outgoing)
    with scope.tenant(by.tenant_id):
        scope.lock(mail_servers.LOCK)
        if incoming and snapshot:
            mailboxes.connect(incoming, snapshot, by=by)
        elif changes.imap is None:
            mailboxes.disconnect(by=by)
        if outgoing:
            mail_servers.save(Protocol.SMTP, outgoing, by=by)
        elif changes.smtp is None:
            mail_servers.remove(Protocol.SMTP, by=by)
        _save_basics(changes, by)


def _save_basics(changes: Changes, by: Member) -> None:
    if changes.address is None:
        accounts.remove_address(by=by)
    elif isinstance(changes.address, str):
        accounts.set_address(changes.address, by=by)
    if isinstance(changes.replies, str):
        reply_modes.set_mode(Channel.EMAIL, changes.replies, by=by)


def _clean(protocol: Protocol, given: Credentials | Unchanged | None) -> Credentials | None:
    return mail_servers.clean(protocol, given) if isinstance(given, Credentials) else None


@contextmanager
def _trying(by: Member, *, is_needed: bool) -> Iterator[None]:
    if is_needed:  # So that Makegood cannot be used to guess passwords.
        rate_limits.enforce("tries of a mail server", "10/minute; 60/hour", by.tenant_id)
    try:
        yield
    except MailServerError as error:
        raise Invalid(str(error)) from None
