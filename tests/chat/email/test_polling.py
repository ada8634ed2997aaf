"""Fetching from a real Dovecot. The intake is a list here, so that a repeat would show."""

from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from accounts import secrets
from accounts.errors import Invalid, Unavailable
from accounts.models import Tenant
from chat.channels.email import imap, mailboxes, mime, polling
from jobs import leases, mail_servers
from jobs.mail_servers import Protocol
from jobs.mail_sockets import MailServerError
from jobs.models import Job, MailServer
from tests.support.mailboxes import connect, customer_email

LAST_YEAR = timezone.now() - timedelta(days=365)
SKIPPED = "An email in your mailbox did not become a conversation"


class Crash(BaseException):
    """Nothing handles it, as nothing can handle a killed process."""


class Reader:
    def __init__(self, shop):
        self.shop, self.taken, self.errors = shop, [], {}

    def receive(self, _tenant_id, raw):
        if error := self.errors.get(raw):
            raise error
        self.taken.append(raw)

    def poll(self, times=1):
        for _ in range(times):
            [job] = self.shop.jobs(mailboxes.POLL)
            with self.shop.scope():
                Job.objects.update(due_at=timezone.now(), leased_until=None)
            work = partial(polling.poll, receive=self.receive)
            try:
                self.shop.do_job(job.task, job.subject, work)
            except Crash:
                assert not leases._held
        return self.taken

    def skipped(self):
        with self.shop.scope():
            return {one.sender: one.state for one in mailboxes.skipped()}

    def problem(self):
        with self.shop.scope():
            return mail_servers.current(Protocol.IMAP).problem


@pytest.fixture
def reader(still_shop):
    return Reader(still_shop)


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_only_new_mail_is_taken_once_whatever_people_do_in_the_mailbox(
    reader, imap_mailbox, security
):
    imap_mailbox.deliver(customer_email("Answered by hand"))
    connect(reader.shop, imap=imap_mailbox.settings(security))
    read = customer_email("Read by a person").replace(b"About", b"\xe9t\xe9")
    imap_mailbox.deliver(read)
    imap_mailbox.flag(r"\Seen \Answered")
    imap_mailbox.deliver(unread := customer_email("With a wrong clock", at=LAST_YEAR))
    imap_mailbox.deliver(customer_email("Moved from the archive", at=LAST_YEAR), at=LAST_YEAR)
    assert reader.poll(2) == [read, unread]
    imap_mailbox.deliver(read)  # Moved out and back.
    assert reader.poll() == [read, unread]
    assert (imap_mailbox.count(), imap_mailbox.count("UNSEEN")) == (5, 3)
    assert (reader.skipped(), reader.problem()) == ({}, "")


@pytest.mark.parametrize("keep_dates", [True, False])
def test_a_reset_of_the_uids_loses_nothing_and_brings_nothing_old(
    reader, imap_mailbox, monkeypatch, keep_dates
):
    monkeypatch.setattr(mailboxes, "REMEMBERED_AT_CONNECTION", 1)
    monkeypatch.setattr(polling, "BATCH", 2)
    imap_mailbox.deliver(customer_email("Old", sender="o@example.com", at=LAST_YEAR), at=LAST_YEAR)
    imap_mailbox.deliver(customer_email("From just before"))
    connect(reader.shop, imap=imap_mailbox.settings())
    taken, waiting = customer_email("Taken", has_id=False), customer_email("Waiting")
    imap_mailbox.deliver(taken, waiting)
    reader.errors = {waiting: Unavailable()}
    assert reader.poll() == [taken]

    reader.errors = {}
    imap_mailbox.deliver(unseen := customer_email("Just before the reset"))
    imap_mailbox.reset_uids(keep_dates=keep_dates)
    imap_mailbox.deliver(after := customer_email("After"))
    assert sorted(reader.poll(4)) == sorted([taken, waiting, unseen, after])
    assert reader.skipped() == ({} if keep_dates else {"o@example.com": "old"})
    with reader.shop.scope():
        assert mailboxes.current().renumbered_until == 6


def test_a_crash_before_any_transaction_loses_nothing(reader, imap_mailbox, monkeypatch):
    connect(reader.shop, imap=imap_mailbox.settings())
    begin, left = polling._transaction, [0]

    def crash_in_time(lease):
        left[0] -= 1
        if left[0] == 0:
            raise Crash
        return begin(lease)

    monkeypatch.setattr(polling, "_transaction", crash_in_time)
    sent = []
    while left[0] <= 0:  # Until a poll ends before its crash is due.
        sent.append(customer_email(f"Number {len(sent)}"))
        imap_mailbox.deliver(sent[-1])
        left[0] = len(sent)
        reader.poll()
        if left[0] <= 0:
            assert set(reader.poll(2)) == set(sent)
    # Only a crash between the intake and its record repeats one, which the intake then ignores.
    assert (len(sent) > 6, len(reader.taken), reader.skipped()) == (True, len(sent) + 1, {})


def test_an_email_that_cannot_be_taken_is_listed_and_blocks_no_other(
    reader, imap_mailbox, monkeypatch
):
    monkeypatch.setattr(mime, "MAX_BYTES", 2000)
    connect(reader.shop, imap=imap_mailbox.settings())
    names = ("invalid", "bug", "killer", "outage", "deleted")
    bad = {name: customer_email(name, sender=f"{name}@example.com") for name in names}
    errors = Invalid("No"), KeyError(), Crash(), Unavailable(), Unavailable()
    reader.errors = dict(zip(bad.values(), errors, strict=True))
    large = customer_email("Large", sender="large@example.com", file=b"x" * 3000)
    imap_mailbox.deliver(*bad.values(), large, good := customer_email("Good"))
    assert reader.poll(2) == [good]
    imap_mailbox.flag(r"\Deleted", "5")
    reader.poll(polling.MAX_TRIES + 1)
    assert reader.skipped() == {
        "invalid@example.com": "unreadable",
        "bug@example.com": "unreadable",
        "killer@example.com": "unreadable",
        "deleted@example.com": "gone",
        "large@example.com": "too_large",
    }
    assert reader.shop.told(reader.shop.owner) == [SKIPPED]

    reader.errors = {}
    with reader.shop.scope():
        mailboxes.retry(mailboxes.skipped().get(sender="bug@example.com").id, by=reader.shop.owner)
        mailboxes.dismiss_skipped(by=reader.shop.owner)
    assert reader.poll() == [good, bad["bug"], bad["outage"]]
    assert (reader.skipped(), reader.shop.told(reader.shop.owner)) == ({}, [])


def test_an_email_that_the_server_cannot_read_blocks_no_other(reader, imap_mailbox):
    connect(reader.shop, imap=imap_mailbox.settings())
    imap_mailbox.deliver(customer_email("Damaged"))
    [damaged] = imap_mailbox.files()
    damaged.chmod(0)
    imap_mailbox.deliver(good := customer_email("Good"))
    assert reader.poll(3) == [good]
    reader.poll(polling.MAX_TRIES)
    assert (list(reader.skipped().values()), reader.problem()) == (["unreadable"], "")


def test_a_refused_sign_in_is_reported_and_mail_waits_until_it_is_mended(reader, imap_mailbox):
    shop = reader.shop
    connect(shop, imap=imap_mailbox.settings())
    with shop.scope():
        secrets.put("email/imap", "revoked")
    imap_mailbox.deliver(waiting := customer_email("Waiting"))
    assert reader.poll() == []
    assert "refused the username or password" in reader.problem()
    assert shop.told(shop.owner) == ["Customers' emails cannot be fetched from your mailbox"]
    assert shop.jobs(mailboxes.POLL)[0].due_at > timezone.now() + timedelta(minutes=2)

    connect(shop, imap=imap_mailbox.settings())
    Tenant.objects.filter(pk=shop.id).update(unreviewed_since=timezone.now())
    assert reader.poll() == []
    Tenant.objects.filter(pk=shop.id).update(unreviewed_since=None)
    assert (reader.poll(), reader.problem(), shop.told(shop.owner)) == ([waiting], "", [])

    connect(shop, imap=None)
    with shop.scope():
        assert (MailServer.objects.count(), secrets.exists("email/imap")) == (0, False)
    assert shop.jobs(mailboxes.POLL) == []


def test_a_server_that_sends_too_much_is_cut_off(reader, imap_mailbox, monkeypatch):
    connect(reader.shop, imap=imap_mailbox.settings())
    imap_mailbox.deliver(customer_email("Large", file=b"x" * 20_000))
    monkeypatch.setattr(imap, "MAX_RESPONSE_BYTES", 10_000)
    with reader.shop.scope():
        _server, credentials = mail_servers.load(Protocol.IMAP)
    with (
        pytest.raises(MailServerError, match="more than it was asked"),
        imap.open_folder(credentials, "INBOX", seconds=60) as folder,
    ):
        folder.read(1)
