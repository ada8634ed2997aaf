"""Mail by a shop's own SMTP server, and the guards on the servers that a shop names."""

import socket
from datetime import timedelta

import pytest
import trustme
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.test import override_settings
from django.utils import timezone

from accounts.errors import Invalid
from accounts.models import Tenant
from chat import codes, identity, languages
from jobs import mail_servers, mail_sockets, outbox, shop_mail, smtp
from jobs.mail_servers import Protocol
from jobs.models import Email
from tests.simulators.smtp import SmtpServer
from tests.support.clients import mail_to
from tests.support.mailboxes import SUPPORT, connect
from tests.support.records import ALICE

WORKERS = {
    outbox.DELIVER_BY_SHOP: shop_mail.deliver,
    outbox.DELIVER: outbox.deliver,
    outbox.DELIVER_CODE: outbox.deliver,
}
BROKEN = "Emails to customers cannot be sent by your mail server"


def queue(shop, to=ALICE, **options):
    with shop.scope():
        options = {"expires_in": timedelta(days=1), "to_customer": True} | options
        outbox.queue_email(to, outbox.EmailContent("Hello", ["Words"]), **options)


def deliver(shop):
    for task, work in WORKERS.items():
        for job in shop.jobs(task):
            shop.do_job(task, job.subject, work)


def problem(shop):
    with shop.scope():
        return mail_servers.current(Protocol.SMTP).problem


def test_a_customers_mail_goes_from_the_shop_with_its_headers_and_files(still_shop, smtp_server):
    connect(still_shop, smtp=smtp_server.settings())
    content = b"caf\xe9\nline\r\n"
    file = default_storage.save(f"{still_shop.id}/note", ContentFile(content))
    parent = f"<{'p' * 90}@example.com>"
    headers = {"message-id": "<1@shop.example>", "In-Reply-To": parent, "Auto-Submitted": ""}
    headers["References"] = f"<a@example.com>\r\nBcc: {parent}"
    queue(still_shop, headers=headers, attachments=[(file, "Reçu\n1.txt", "text/plain")])
    deliver(still_shop)
    [mail] = smtp_server.mail
    assert (mail["From"].addresses[0].addr_spec, mail["Reply-To"]) == (SUPPORT, None)
    assert (mail.get_all("Message-ID"), mail["Auto-Submitted"]) == (["<1@shop.example>"], None)
    assert (dict(mail.raw_items())["In-Reply-To"].strip(), mail["Bcc"]) == (parent, None)
    [attached] = mail.iter_attachments()
    assert (attached.get_filename(), attached.get_payload(decode=True)) == ("Reçu 1.txt", content)


@pytest.mark.parametrize("cause", ["no such recipient", "file erased"])
def test_mail_that_can_never_be_sent_is_reported_lost(still_shop, smtp_server, cause):
    connect(still_shop, smtp=smtp_server.settings())
    smtp_server.answers = ["550 5.1.1 No such user"] * (cause == "no such recipient")
    files = [("none", "a.txt", "text/plain")] * (cause == "file erased")
    queue(still_shop, attachments=files, if_lost=("lost", still_shop.id))
    deliver(still_shop)
    assert (smtp_server.mail, still_shop.emails(), problem(still_shop)) == ([], [], "")
    assert len(still_shop.jobs("lost")) == 1


def test_a_broken_server_holds_up_only_replies_and_the_operators_takes_over(
    still_shop, smtp_server
):
    shop = still_shop
    shop.set_profile(reply_to="old@shop.example")
    connect(shop, smtp=smtp_server.settings())
    smtp_server.password = "changed"
    queue(shop)
    with shop.scope():
        visitor, _token = identity.create_visitor()
        codes.send(visitor, "b@example.com", "b@example.com", languages.translator_for("en"))
    deliver(shop)
    assert "refused the username or password" in problem(shop)
    [told] = mail_to(shop.owner.user.email, shop.slug)
    [code] = mail_to("b@example.com", shop.slug)
    assert (told["Subject"], told["Reply-To"]) == (BROKEN, "old@shop.example")
    assert (code["Reply-To"], mail_to(ALICE, shop.slug)) == (SUPPORT, [])

    with shop.scope():
        Email.objects.update(created_at=timezone.now() - shop_mail.FALL_BACK_AFTER)
    deliver(shop)  # This operator has no server, and a folder is no place for a customer's mail.
    assert len(shop.emails(ALICE)) == 1
    with override_settings(MAKEGOOD_HAS_MAIL_SERVER=True):
        deliver(shop)
    assert [mail["Reply-To"] for mail in mail_to(ALICE, shop.slug)] == [SUPPORT]


def test_a_refusal_to_relay_is_the_servers_problem_and_loses_nothing(still_shop, smtp_server):
    connect(still_shop, smtp=smtp_server.settings())
    smtp_server.answers = [f"553 5.7.1 Not yours, {ALICE}"]
    queue(still_shop)
    deliver(still_shop)
    assert problem(still_shop) == f"The server would not send email from {SUPPORT} (code 553)."
    deliver(still_shop)
    assert (len(smtp_server.mail), problem(still_shop)) == (1, "")


def test_after_a_restore_the_server_gets_nothing_until_it_is_reviewed(still_shop, smtp_server):
    connect(still_shop, smtp=smtp_server.settings())
    queue(still_shop)
    for since, sent in ((timezone.now(), 0), (None, 1)):
        Tenant.objects.filter(pk=still_shop.id).update(unreviewed_since=since)
        deliver(still_shop)
        assert len(smtp_server.mail) == sent


def test_a_blank_password_is_kept_but_never_sent_to_another_server(
    still_shop, smtp_server, authority
):
    connect(still_shop, smtp=smtp_server.settings())
    connect(still_shop, smtp=smtp_server.settings(password=""))
    assert smtp_server.passwords_seen == [smtp_server.password] * 2
    with SmtpServer(authority) as other:
        for moved in (other.settings(), smtp_server.settings(host="localhost")):
            with pytest.raises(Invalid, match="Enter the password again"):
                connect(still_shop, smtp=moved | {"password": ""})
        assert other.passwords_seen == []


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_a_password_is_sent_only_over_verified_tls(still_shop, authority, security):
    with SmtpServer(authority, security) as server:
        connect(still_shop, smtp=server.settings())
    for server, cause in (
        (SmtpServer(trustme.CA(), security), "certificate"),
        (SmtpServer(authority, security, certified_as="mail.example"), "certificate"),
        (SmtpServer(authority, "none"), "No secure connection|no encrypted sign-in"),
    ):
        with server, pytest.raises(Invalid, match=cause):
            connect(still_shop, smtp=server.settings(security=security))
        assert server.passwords_seen == []


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_a_mailboxs_certificate_is_verified(still_shop, dovecot, security):
    with pytest.raises(Invalid, match="certificate"):  # Without `authority`, it is not trusted.
        connect(still_shop, imap=dovecot.mailbox().settings(security))


@pytest.mark.parametrize("protocol", Protocol.values)
def test_a_private_address_is_never_connected_to(still_shop, protocol):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        settings = {"host": "localhost", "port": listener.getsockname()[1], "security": "tls"}
        with (
            override_settings(MAKEGOOD_ALLOWED_NETWORKS=[]),
            pytest.raises(Invalid, match="private address"),
        ):
            connect(still_shop, **{protocol: settings | {"username": "a", "password": "b"}})
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_a_server_that_hangs_is_cut_off(still_shop, monkeypatch, security):
    monkeypatch.setattr(smtp, "CHECK_SECONDS", 0.1)
    monkeypatch.setattr(mail_sockets, "REPLY_SECONDS", None)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"host": "127.0.0.1", "port": silent.getsockname()[1], "security": security}
        with pytest.raises(Invalid, match="did not answer in time"):
            connect(still_shop, smtp=settings | {"username": "a", "password": "b"})
