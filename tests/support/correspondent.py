"""A customer who writes by email, and reads what the shop sends back."""

import re
from email.message import EmailMessage
from email.utils import formatdate
from uuid import uuid4

from chat.models import Conversation
from runs.conversations import email_intake
from tests.support.clients import mail_to, text_of
from tests.support.records import ALICE
from tests.support.waiting import until

REQUEST_LINK = re.compile(r"/chat/[\w-]+/requests/\S+")


def compose(sender, text, subject="My order", replying_to=None, photo=None, **headers):
    """A reply quotes its parent and carries on its references, as mail programs do."""
    mail = EmailMessage()
    mail["From"], mail["To"] = sender, "help@shop.example"
    mail["Message-ID"] = f"<{uuid4().hex}@mail.example>"
    mail["Date"] = formatdate()
    if parent := replying_to:
        subject = f"Re: {parent['Subject'].removeprefix('Re: ')}"
        mail["In-Reply-To"] = parent["Message-ID"]
        mail["References"] = f"{parent.get('References', '')} {parent['Message-ID']}".strip()
        quoted = "\n".join(f"> {line}" for line in text_of(parent).splitlines())
        text = f"{text}\n\nOn Mon, 4 Jan 2027 at 10:00, Shop <help@shop.example> wrote:\n{quoted}"
    mail["Subject"] = subject
    for name, value in headers.items():
        del mail[name.replace("_", "-")]
        if value:
            mail[name.replace("_", "-")] = value
    mail.set_content(text)
    if photo:
        mail.add_attachment(photo, "image", "jpeg", filename="photo.jpg")
    return mail


def request_link(mail):
    return REQUEST_LINK.search(text_of(mail))[0]


class Correspondent:
    def __init__(self, shop, address=ALICE):
        self.shop, self.address, self.sent, self.conversation_id = shop, address, [], None

    def write(self, text, *args, **options):
        """Gives the id of the conversation that took it."""
        self.sent.append(compose(self.address, text, *args, **options))
        self.conversation_id = email_intake.receive(self.shop.id, self.sent[-1].as_bytes())
        return self.conversation_id

    def inbox(self, count=0):
        """Oldest first, once there are this many."""
        until(lambda: len(mail_to(self.address, self.shop.slug)) >= count)
        return mail_to(self.address, self.shop.slug)[::-1]

    @property
    def conversation(self):
        with self.shop.scope():
            return Conversation.objects.select_related("customer").get(pk=self.conversation_id)

    def said(self):
        with self.shop.scope():
            theirs = self.conversation.events.filter(type="message", data__author="customer")
            return [event.data["text"] for event in theirs]
