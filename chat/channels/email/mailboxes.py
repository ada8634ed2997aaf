"""Connecting a shop's mailbox, and the emails in it that could not be taken."""

from dataclasses import dataclass
from uuid import UUID

from django.db.models import QuerySet

from accounts import audit, members, scope
from accounts.errors import Invalid
from accounts.models import Member, Role
from chat.channels.email import imap
from chat.models import Mailbox, MailboxMessage
from jobs import mail_servers, notices, queue
from jobs.mail_servers import Protocol
from jobs.mail_sockets import Credentials
from jobs.models import Job, Topic

State = MailboxMessage.State

POLL = "runs.poll_mailbox"
SKIPPED_PATH = f"{mail_servers.PAGE}#skipped"
SKIPPED = (State.TOO_LARGE, State.UNREADABLE, State.OLD, State.GONE)
RETRIABLE = (State.UNREADABLE, State.OLD)
CHECK_SECONDS = 30
REMEMBERED_AT_CONNECTION = 500


@dataclass(frozen=True)
class Snapshot:
    """What a folder held when it was connected."""

    folder: str
    uid_validity: int
    last_uid: int
    fingerprints: dict[int, str]  # Of the newest messages, whose dates may not show them as old.


def current() -> Mailbox | None:
    return Mailbox.first()


def clean_folder(name: str) -> str:
    if len(name := name.strip()) > 200 or not name.isprintable():
        raise Invalid("A folder's name is one line of at most 200 characters.")
    return "INBOX" if name.upper() in ("", "INBOX") else name


@scope.outside_transaction
def check(credentials: Credentials, name: str) -> Snapshot:
    with imap.open_folder(credentials, name, seconds=CHECK_SECONDS) as folder:
        uids = folder.newest_uids(REMEMBERED_AT_CONNECTION)
        summaries = folder.summaries(uids) if uids else {}
    fingerprints = {uid: summary.fingerprint for uid, summary in summaries.items()}
    return Snapshot(name, folder.uid_validity, max(uids, default=0), fingerprints)


def connect(credentials: Credentials, snapshot: Snapshot, *, by: Member) -> None:
    """A new mailbox is read from now on. The same one carries on from where it stopped."""
    scope.lock(mail_servers.LOCK)
    mailbox = current()
    if mailbox is None or not _is_same(mailbox, credentials, snapshot):
        _forget()
        mailbox = Mailbox.objects.create(
            folder=snapshot.folder, uid_validity=snapshot.uid_validity, last_uid=snapshot.last_uid
        )
        known = {"mailbox": mailbox, "uid_validity": snapshot.uid_validity, "state": State.DONE}
        MailboxMessage.objects.bulk_create(
            MailboxMessage(uid=uid, fingerprint=fingerprint, **known)
            for uid, fingerprint in snapshot.fingerprints.items()
        )
    mail_servers.save(Protocol.IMAP, credentials, by=by)
    poll_now()


def disconnect(*, by: Member) -> None:
    mail_servers.remove(Protocol.IMAP, by=by)
    _forget()


def poll_now() -> None:
    if mailbox := current():
        queue.schedule(POLL, mailbox.id)


def skipped() -> QuerySet[MailboxMessage]:
    return MailboxMessage.objects.filter(mailbox=current(), state__in=SKIPPED)


def report_skipped() -> None:
    notices.notify(
        members.with_min_role(Role.ADMIN),
        Topic.DELIVERY,
        "An email in your mailbox did not become a conversation",
        "Find it in your mailbox, and answer it from there if it needs an answer.",
        SKIPPED_PATH,
    )


def retry(message_id: UUID, *, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    scope.lock(mail_servers.LOCK)
    message = MailboxMessage.find(pk=message_id, state__in=RETRIABLE)
    message.state = State.WAITING if message.fingerprint else State.NEW
    message.tries, message.tried_at = 0, None
    message.save()
    if not skipped().exists():
        notices.resolve(SKIPPED_PATH)
    audit.record("email.retried", by)
    poll_now()


def dismiss_skipped(*, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    scope.lock(mail_servers.LOCK)
    # One that is gone is forgotten, so that it is taken if somebody moves it back.
    count = skipped().filter(state=State.GONE).delete()[0]
    count += skipped().update(state=State.DONE, sender="")
    notices.resolve(SKIPPED_PATH)
    audit.record("email.dismissed", by, count=count)


def _is_same(mailbox: Mailbox, credentials: Credentials, snapshot: Snapshot) -> bool:
    server = mail_servers.current(Protocol.IMAP)
    if server is None or (server.username, mailbox.folder) != (
        credentials.username,
        snapshot.folder,
    ):
        return False
    return server.host == credentials.host or mailbox.uid_validity == snapshot.uid_validity


def _forget() -> None:
    if mailbox := current():
        Job.objects.filter(task=POLL, subject=mailbox.id).delete()
        mailbox.delete()
        notices.resolve(SKIPPED_PATH)
