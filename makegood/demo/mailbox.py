"""The demo's stand-in for a mail server: what shoppers send goes straight to the shop."""

from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formataddr, formatdate, make_msgid, parseaddr

from django.conf import settings

from accounts import scope
from accounts.errors import NotFound
from accounts.models import Tenant
from chat.channels.email import accounts
from chat.files import File
from jobs.outbox import TENANT_HEADER
from makegood import mailfolder
from runs.conversations import email_arrivals
from stores.samples import SHOPS, Shop

SHOWN = 50
# Folding would encode a long Message-ID, which then matches no thread.
UNFOLDED = SMTP.clone(max_line_length=998)


def support_address(shop: Shop) -> str:
    return f"help@{shop.slug}.example"


def newest() -> list[EmailMessage]:
    # The data folder may hold real tenants too, and their codes and reset links are private.
    return [mail for mail in mailfolder.newest(SHOWN) if mail[TENANT_HEADER] in SHOPS]


def is_to_shopper(mail: EmailMessage) -> bool:
    """Staff's addresses, and the support address, are at the shop's own domain."""
    return not parseaddr(mail["To"])[1].endswith(f"@{mail[TENANT_HEADER]}.example")


def write(shop: Shop, sender: str, subject: str, text: str, photo: File | None) -> None:
    _send(shop, sender, {"Subject": " ".join(subject.split())}, text, photo)


def reply(message_id: str, text: str, photo: File | None) -> None:
    found = (mail for mail in newest() if mail["Message-ID"].strip() == message_id)
    if (parent := next(filter(is_to_shopper, found), None)) is None:
        raise NotFound("That email is no longer in the mailbox.")
    headers = {
        "Subject": f"Re: {parent['Subject'].removeprefix('Re: ')}",
        "In-Reply-To": message_id,
        "References": " ".join([*parent.get("References", "").split(), message_id]),
    }
    _send(SHOPS[parent[TENANT_HEADER]], parseaddr(parent["To"])[1], headers, text, photo)


def _send(shop: Shop, sender: str, headers: dict[str, str], text: str, photo: File | None) -> None:
    if not settings.MAKEGOOD_DEMO:  # It writes in anyone's name, with no key.
        raise NotFound("There is no such route.")
    tenant = Tenant.objects.get(slug=shop.slug)
    with scope.tenant(tenant.id):
        account = accounts.current()
    name = next((shopper.name for shopper in shop.shoppers if shopper.email == sender), "")
    mail = EmailMessage(UNFOLDED)
    mail["From"] = formataddr((name, sender))
    mail["To"] = account.address if account else support_address(shop)
    mail["Date"], mail["Message-ID"] = formatdate(), make_msgid(domain="demo.example")
    for header, value in headers.items():
        mail[header] = value
    mail.set_content(text)
    if photo:
        main_type, _, subtype = photo.content_type.partition("/")
        mail.add_attachment(photo.content, main_type, subtype, filename=photo.name)
    email_arrivals.receive(tenant.id, mail.as_bytes())
    mail[TENANT_HEADER] = shop.slug  # So that the page shows this copy, and erasure finds it.
    mailfolder.add(mail.as_bytes(policy=UNFOLDED.clone(linesep="\n")))
