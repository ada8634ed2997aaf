"""The job that fetches new mail from a shop's mailbox.

Each new UID gets a row in the transaction that moves the mailbox's cursor, and the row is done only
after its email is stored. A crash in between repeats the intake, which is idempotent. Flags are
never used, so people can read the same mailbox.
"""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import F, QuerySet
from django.utils import timezone

from accounts import scope, tenants
from accounts.errors import Invalid, TooLarge
from chat.channels.email import imap, mailboxes, mime, round_trips
from chat.models import Mailbox, MailboxMessage
from jobs import leases, mail_servers, queue, retries
from jobs.leases import Lease
from jobs.mail_servers import Protocol
from jobs.mail_sockets import MailServerError, SignInRefused

logger = logging.getLogger(__name__)

State = MailboxMessage.State
Receive = Callable[[UUID, bytes], object]

BATCH = 200
MAX_TRIES = 6  # Fewer than the crashes that park a job, in case it is one email that kills workers.
TURN_SECONDS = 20  # After this, a backlog gives way to other tenants' mailboxes.
SESSION_SECONDS = 180
CLOCK_MARGIN = timedelta(days=1)
TEST_INTERVAL = timedelta(seconds=3)
AFTER_REFUSAL = timedelta(minutes=5)  # Providers lock an account after many wrong passwords.


def poll(lease: Lease, receive: Receive) -> None:
    with _transaction(lease):
        mailbox, loaded = Mailbox.first(pk=lease.subject), mail_servers.load(Protocol.IMAP)
        tenant = tenants.current_tenant()
        if mailbox is None or loaded is None or tenant.closed_at:
            return
        if tenant.suspended or tenant.awaits_review:
            _schedule(lease, _interval())
            return
    server, credentials = loaded
    try:
        with imap.open_folder(credentials, mailbox.folder, seconds=SESSION_SECONDS) as folder:
            has_more = _Turn(lease, mailbox, folder, receive).run()
    except MailServerError as error:
        with _transaction(lease):
            mail_servers.record_failure(server, error)
            _schedule(lease, AFTER_REFUSAL if isinstance(error, SignInRefused) else _interval())
        return
    with _transaction(lease):
        mail_servers.record_success(server)
        _schedule(lease, None if has_more else _interval())


def report_parked(_mailbox_id: UUID) -> None:
    if server := mail_servers.current(Protocol.IMAP):
        error = MailServerError("Fetching stopped after repeated errors. Press Check now.")
        mail_servers.record_failure(server, error, is_lasting=True)


@contextmanager
def _transaction(lease: Lease) -> Iterator[None]:
    with scope.tenant(lease.tenant_id):
        scope.lock(mail_servers.LOCK)
        lease.verify()
        yield


def _interval() -> timedelta:
    usual = timedelta(seconds=settings.MAKEGOOD_MAILBOX_POLL_SECONDS)
    return min(usual, TEST_INTERVAL) if round_trips.is_awaited() else usual


def _schedule(lease: Lease, delay: timedelta | None) -> None:
    at = timezone.now() + delay if delay else None
    queue.schedule(mailboxes.POLL, lease.subject, at=at, unless_sooner=True)


@dataclass
class _Turn:
    lease: Lease
    mailbox: Mailbox
    folder: imap.Folder
    receive: Receive

    @property
    def earliest(self) -> datetime:
        """Mail from before this is old, even if it has only now been moved into the folder."""
        return self.mailbox.created_at - CLOCK_MARGIN

    def run(self) -> bool:
        """Return whether there is more to do at once."""
        deadline = time.monotonic() + TURN_SECONDS
        has_more = self._list_new()
        with _transaction(self.lease):
            untried = list(self._open().filter(state=State.NEW, tries=0)[:BATCH])
            self._count_try(untried)
        self._screen(untried)
        with _transaction(self.lease):
            pending = list(self._open()[:BATCH])
            if not (has_more or self.mailbox.messages.filter(state=State.NEW).exists()):
                self._report_missing()
        for message in pending:
            if time.monotonic() > deadline or leases.draining.is_set():
                return True
            self._take(message)
        with _transaction(self.lease):
            return has_more or self._open().filter(tried_at=None).exists()

    def _open(self) -> QuerySet[MailboxMessage]:
        """Those that have failed come last, so that they never hold up the rest."""
        rows = self.mailbox.messages.filter(
            state__in=(State.NEW, State.WAITING), uid_validity=self.mailbox.uid_validity
        )
        return rows.order_by(F("tried_at").asc(nulls_first=True), "uid")

    def _list_new(self) -> bool:
        mailbox, validity = self.mailbox, self.folder.uid_validity
        if is_renumbered := validity != mailbox.uid_validity:
            mailbox.uid_validity, mailbox.last_uid = validity, 0
            mailbox.renumbered_until = self.folder.last_uid()
        uids = self.folder.uids_after(mailbox.last_uid, since=self.earliest.date())
        if uids or is_renumbered:
            with _transaction(self.lease):
                if is_renumbered:
                    mailbox.messages.filter(state=State.NEW).delete()
                MailboxMessage.objects.bulk_create(
                    MailboxMessage(mailbox=mailbox, uid_validity=validity, uid=uid)
                    for uid in uids[:BATCH]
                )
                mailbox.last_uid = max(uids[:BATCH], default=0)
                mailbox.save()
        return len(uids) > BATCH

    def _screen(self, messages: Sequence[MailboxMessage]) -> None:
        """Decide from their headers which of these to fetch."""
        if not messages:
            return
        summaries = self.folder.summaries([message.uid for message in messages])
        with _transaction(self.lease):
            for message in messages:
                if summary := summaries.get(message.uid):
                    self._identify(message, summary)
                else:
                    _settle(message, State.GONE)

    def _identify(self, message: MailboxMessage, summary: imap.Summary) -> None:
        if known := MailboxMessage.first(mailbox=self.mailbox, fingerprint=summary.fingerprint):
            known.uid_validity, known.uid = message.uid_validity, message.uid
            _settle(known, State.WAITING if known.state == State.GONE else known.state)
            message.delete()
            return
        message.fingerprint, message.sender = summary.fingerprint, summary.sender
        message.arrived_at, message.tries, message.tried_at = summary.arrived_at, 0, None
        may_be_old = message.uid <= self.mailbox.renumbered_until
        if may_be_old and summary.dated and summary.dated < self.earliest:
            _settle(message, State.OLD)
        else:
            _settle(message, State.TOO_LARGE if summary.size > mime.MAX_BYTES else State.WAITING)

    def _report_missing(self) -> None:
        """Those that were waiting when the folder was renumbered, and were not found again."""
        waiting = self.mailbox.messages.filter(state=State.WAITING)
        if waiting.exclude(uid_validity=self.mailbox.uid_validity).update(state=State.GONE):
            mailboxes.report_skipped()

    def _take(self, message: MailboxMessage) -> None:
        with _transaction(self.lease):
            if message.tries >= MAX_TRIES:
                _settle(message, State.UNREADABLE)
                return
            self._count_try([message])
        if message.state == State.NEW:  # Its batch failed, perhaps because of this very message.
            self._screen([message])
            if message.state == State.WAITING:
                self._take(message)
            return
        state = self._store(message, self.folder.read(message.uid))
        with _transaction(self.lease):
            _settle(message, state)

    def _store(self, message: MailboxMessage, raw: bytes | None) -> State:
        if raw is None:
            return State.GONE
        if len(raw) > mime.MAX_BYTES:
            return State.TOO_LARGE
        try:
            self.receive(self.lease.tenant_id, raw)
        except TooLarge:
            return State.TOO_LARGE
        except Invalid:
            return State.UNREADABLE
        except Exception as error:
            logger.exception("Mailbox message %s could not be stored", message.id)
            message.tries -= retries.is_outage(error)
            return State.WAITING
        return State.DONE

    def _count_try(self, messages: Sequence[MailboxMessage]) -> None:
        """Before the try, so that it counts even if it kills the worker."""
        for message in messages:
            message.tries, message.tried_at = message.tries + 1, timezone.now()
        MailboxMessage.objects.bulk_update(messages, ["tries", "tried_at"])


def _settle(message: MailboxMessage, state: str) -> None:
    is_newly_skipped = state in mailboxes.SKIPPED and state != message.state
    message.state = state
    if state == State.DONE:
        message.sender = ""
    message.save()
    if is_newly_skipped:
        mailboxes.report_skipped()
