import json
from email.message import EmailMessage
from email.policy import SMTP

import httpx
import pytest

from accounts.errors import Invalid
from chat.channels.email import providers
from chat.channels.email.parsing import Kind, parse
from chat.models import InboundWebhook
from tests.simulators import mail_providers as posts
from tests.support.records import picture

PARSED = (posts.postmark, posts.mailgun, posts.sendgrid, posts.mailjet)
OWN_ID, PARENT_ID = (f"<{letter * 90}@example.com>" for letter in "ab")


def as_received(post, options):
    request = httpx.Request("POST", "/", **options)
    provider = post.__name__.partition("_")[0]
    return providers.raw_email(provider, request.headers["Content-Type"], request.read())


def reply(charset="utf-8"):
    mail = EmailMessage(SMTP.clone(max_line_length=998))
    mail["From"], mail["Subject"] = "Zoë Brontë <zoe@example.com>", "Re: Café"
    mail["Message-ID"], mail["In-Reply-To"] = OWN_ID, PARENT_ID
    mail.set_content("La théière est cassée.", charset=charset, cte="8bit")
    mail.add_attachment(picture(), "image", "jpeg", filename="théière.jpg")
    mail.add_attachment(b"a\nb\r\n\xff", "application", "pdf", filename="receipt.pdf")
    return mail.as_bytes()


@pytest.mark.parametrize("post", [*PARSED, posts.postmark_raw])
def test_each_providers_post_reads_as_the_email_that_was_sent(post):
    sent, got = parse(reply()), parse(as_received(post, post(reply())))
    assert (got.message_id, got.references, len(got.attachments)) == (OWN_ID, (PARENT_ID,), 2)
    for name in ("sender", "sender_name", "subject", "text", "attachments", "kind"):
        assert getattr(got, name) == getattr(sent, name)


@pytest.mark.parametrize("post", [posts.mailgun_raw, posts.sendgrid_raw])
def test_an_original_email_is_kept_to_the_byte(post):
    raw = reply("latin-1")
    assert as_received(post, post(raw)) == raw


def test_a_parsed_email_with_no_return_address_is_still_known_as_automatic():
    options = posts.postmark(reply())
    options["json"]["Headers"][0]["Value"] = "<>"
    assert parse(as_received(posts.postmark, options)).kind != Kind.PERSON


@pytest.mark.parametrize("provider", InboundWebhook.Provider.values)
def test_a_post_that_is_no_email_is_refused(provider):
    tracking = json.dumps({"RecordType": "Bounce", "Headers": 1}).encode()
    for body in (b"", b"[]", b"\xff", b"[" * 100_000, tracking):
        for kind in ("application/json", "multipart/form-data; boundary=x", "multipart/form-data"):
            with pytest.raises(Invalid, match="not an inbound email"):
                providers.raw_email(provider, kind, body)
