"""The test email, which goes out as a customer's would and must come back in."""

from datetime import timedelta
from enum import StrEnum
from secrets import token_hex

from django.utils import timezone

from accounts import audit, members, rate_limits, scope
from accounts.models import Member, Role
from chat.channels.email import accounts, mailboxes, mime
from jobs import broadcast, outbox
from jobs.leases import Lease
from jobs.models import Email, EmailAccount

MARK_UNSENT = "chat.mark_test_email_unsent"
# Less than mail waits before the operator's server takes over, which would hide a broken one.
TIME_LIMIT = timedelta(minutes=5)
MAX_HEADER_BYTES = 2**16


class Progress(StrEnum):
    SENDING = "sending"
    UNSENT = "unsent"
    SENT = "sent"
    OVERDUE = "overdue"
    ARRIVED = "arrived"


def start(*, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    account = accounts.require()
    rate_limits.enforce("test emails", "10/hour", by.tenant_id)
    Email.objects.filter(to=account.address, subject=_subject(account)).delete()
    account.test_code, account.test_started_at = token_hex(6), timezone.now()
    account.test_arrived_at, account.test_is_unsent = None, False
    account.save()
    text = (
        f"This checks that Makegood can send email, and receives what comes to {account.address}."
    )
    outbox.queue_email(
        account.address,
        outbox.EmailContent(_subject(account), [text, "It needs no answer."], test_notice=""),
        expires_in=TIME_LIMIT,
        to_customer=True,
        if_lost=(MARK_UNSENT, account.id),
    )
    audit.record("email.tested", by)
    mailboxes.poll_now()


def mark_unsent(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        EmailAccount.objects.filter(pk=lease.subject).update(test_is_unsent=True)
        broadcast.notify_desk(lease.tenant_id)


def progress(account: EmailAccount) -> Progress | None:
    if account.test_started_at is None:
        return None
    if account.test_arrived_at:
        return Progress.ARRIVED
    is_late = timezone.now() - account.test_started_at > TIME_LIMIT
    is_queued = Email.objects.filter(to=account.address, subject=_subject(account)).exists()
    if account.test_is_unsent or (is_queued and is_late):
        return Progress.UNSENT
    if is_queued:
        return Progress.SENDING
    return Progress.OVERDUE if is_late else Progress.SENT


def is_awaited() -> bool:
    account = accounts.current()
    return bool(account and progress(account) in (Progress.SENDING, Progress.SENT))


def record_if_test(raw: bytes) -> bool:
    """A bounce or an automatic reply may repeat the test's subject, but not our header."""
    account, head = accounts.current(), raw[:MAX_HEADER_BYTES]
    if not (account and account.test_code and account.test_code.encode() in head):
        return False
    headers = mime.load(head.replace(b"\r\n", b"\n").partition(b"\n\n")[0])
    if outbox.TENANT_HEADER not in headers or account.test_code not in mime.header(
        headers, "subject"
    ):
        return False
    EmailAccount.objects.filter(test_arrived_at=None).update(test_arrived_at=timezone.now())
    broadcast.notify_desk(account.tenant_id)
    return True


def _subject(account: EmailAccount) -> str:
    return f"Test email from Makegood ({account.test_code})"
