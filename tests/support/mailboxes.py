"""Emails as customers send them, and a shop's email settings."""

from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, make_msgid

from django.utils import timezone

from chat.channels.email import configuration
from jobs.mail_sockets import Credentials
from tests.support.records import ALICE

SUPPORT = "help@shop.example"


def customer_email(subject, *, sender=ALICE, at=None, file=None, has_id=True):
    mail = EmailMessage(SMTP)
    mail["From"], mail["To"], mail["Subject"] = sender, SUPPORT, subject
    mail["Date"] = format_datetime(at or timezone.now())
    if has_id:
        mail["Message-ID"] = make_msgid(domain="example.com")
    mail.set_content(f"About {subject}")
    if file:
        mail.add_attachment(file, "image", "jpeg", filename="photo.jpg")
    return mail.as_bytes()


def connect(shop, address=SUPPORT, **servers):
    """`servers` are `imap` and `smtp`, as a simulator's `settings()` gives them."""
    given = {name: settings and Credentials(**settings) for name, settings in servers.items()}
    configuration.change(configuration.Changes(address=address, **given), by=shop.owner)
