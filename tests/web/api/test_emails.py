"""Email's ways in, through the real web process and worker."""

import os
import re

import pytest
from django.utils import timezone

from accounts.errors import NotFound
from accounts.models import AuditText, Restore, Tenant
from chat.channels.email import inbound_webhooks, mime
from chat.models import Conversation, InboundWebhook
from jobs.models import MailServer
from makegood.demo import mailbox
from operations.recovery import access, review
from stores.samples import SHOPS
from tests.simulators import mail_providers
from tests.support.mailboxes import SUPPORT, connect, customer_email
from tests.support.waiting import until

RFC822 = {"Content-Type": "message/rfc822"}


def post_email(shop, raw):
    return shop.api.request("POST", "/emails", RFC822, content=raw)


def conversations(shop):
    with shop.scope():
        return [str(one.id) for one in Conversation.objects.filter(channel="email")]


def webhook_path(shop, provider):
    page = shop.desk().post("setup/email/webhook/save/", provider=provider)
    return re.search(r"/hooks/email/[\w/-]+", page.text)[0]


def test_a_posted_email_needs_no_account_and_is_taken_once(shop):
    raw = customer_email("My lamp", file=os.urandom(3 * 2**20))
    first, again = post_email(shop, raw), post_email(shop, raw)
    assert (first.status_code, again.status_code, first.json()) == (202, 202, again.json())
    assert conversations(shop) == [first.json()["conversation_id"]]
    away = post_email(shop, b"Auto-Submitted: auto-replied\r\n" + customer_email("Away"))
    assert (away.status_code, away.json()) == (202, {"conversation_id": None})
    assert post_email(shop, b"").status_code == 422
    assert post_email(shop, raw.ljust(mime.MAX_BYTES + 1)).status_code == 413


def test_the_channels_settings_change_one_at_a_time_and_never_show_a_password(shop, smtp_server):
    def put(**body):
        return shop.api.request("PUT", "/channels/email", json=body)

    assert shop.api.get("/channels/email")["replies"] == "suggested"
    assert put(replies="automatic").json()["replies"] == "automatic"
    assert put(replies="sometimes").status_code == 422
    assert put(smtp=smtp_server.settings()).json() == {"detail": "Give your support address first."}
    wrong = put(address=SUPPORT, replies="suggested", smtp=smtp_server.settings(password="wrong"))
    assert (wrong.status_code, shop.api.get("/channels/email")["address"]) == (422, None)

    saved = put(address=SUPPORT, smtp=smtp_server.settings())
    assert (saved.json()["replies"], saved.json()["smtp"]["username"]) == ("automatic", "shop")
    assert put(**saved.json()).json() == saved.json()
    with shop.scope():
        audited = str(list(AuditText.objects.values_list("details")))
    shown = saved.text + audited + shop.desk().get("setup/email/servers/smtp/").text
    assert ("127.0.0.1" in audited, smtp_server.password in shown) == (True, False)
    assert put(address=None).status_code == 422
    assert put(address=None, smtp=None).json()["address"] is None


def test_a_webhook_is_answered_once_its_email_is_stored(open_shop):
    shop, other = open_shop(), open_shop()
    connect(shop)
    old, path = webhook_path(shop, "postmark"), webhook_path(shop, "sendgrid")
    post = mail_providers.sendgrid_raw(customer_email("My lamp", file=os.urandom(3 * 2**20)))
    for wrong in (old, path.replace(str(shop.id), str(other.id))):
        assert shop.site.http.post(wrong, **post).status_code == 404
    Tenant.objects.filter(pk=shop.id).update(unreviewed_since=timezone.now())
    assert (shop.site.http.post(path, **post).status_code, conversations(shop)) == (503, [])
    Tenant.objects.filter(pk=shop.id).update(unreviewed_since=None)
    for _repeat in range(2):
        assert (shop.site.http.post(path, **post).status_code, len(conversations(shop))) == (200, 1)

    assert shop.site.http.post(path, json={}).status_code == 422
    assert "could not be read" in shop.desk().get("setup/email/").text
    assert any("from SendGrid was refused" in title for title in shop.told(shop.owner))


def test_the_test_email_goes_out_and_comes_back_and_customers_mail_follows(
    shop, imap_mailbox, smtp_server
):
    desk, smtp_server.deliver = shop.desk(), imap_mailbox.deliver
    desk.post("setup/email/save/", address=SUPPORT, replies="suggested")
    wrong = desk.post("setup/email/servers/imap/save/", **imap_mailbox.settings(folder="None"))
    assert (wrong.status_code, "could not be opened" in wrong.text) == (422, True)
    for protocol, server in (("imap", imap_mailbox), ("smtp", smtp_server)):
        assert desk.post(f"setup/email/servers/{protocol}/save/", **server.settings()).is_redirect

    def shows(text):
        desk.post("setup/email/change/", do="check")
        return text in desk.get("setup/email/").text

    smtp_server.answers = ["550 5.1.1 No such user"]
    desk.post("setup/email/change/", do="test")
    until(lambda: shows("Not sent"))
    desk.post("setup/email/change/", do="test")
    until(lambda: shows("Came back"))
    assert conversations(shop) == []
    imap_mailbox.deliver(customer_email("My lamp"))
    until(lambda: shows("The last email arrived"))
    assert len(conversations(shop)) == 1
    assert desk.post("setup/email/servers/imap/save/", disconnect="").is_redirect


def test_a_review_after_a_restore_can_remove_every_way_in_and_out(
    still_shop, imap_mailbox, smtp_server
):
    connect(still_shop, imap=imap_mailbox.settings(), smtp=smtp_server.settings())
    Tenant.objects.filter(pk=still_shop.id).update(unreviewed_since=timezone.now())
    with still_shop.scope():
        Restore.objects.create(backup_at=timezone.now(), is_exact=True, erasure_records=0)
        inbound_webhooks.create("mailgun", by=still_shop.owner)
        keep = {item.name: item.kind in ("member", "identity", "key") for item in access.items()}
        assert list(keep.values()).count(False) == 3
        review.finish(keep, {}, by=still_shop.owner)
        assert (MailServer.objects.count(), InboundWebhook.objects.count()) == (0, 0)


def test_only_the_demo_can_write_without_a_key(shop):
    assert shop.desk().post("/demo/mail/", text="Hi").status_code == 404
    with pytest.raises(NotFound):
        mailbox.write(SHOPS["tarn"], "a@example.com", "Hi", "Hi", None)
