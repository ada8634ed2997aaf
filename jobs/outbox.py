"""Mail is stored with the change that causes it, and deleted once it is sent."""

from datetime import timedelta
from email.utils import formataddr, parseaddr

from django.conf import settings
from django.core.mail import send_mail
from django.utils import timezone

from accounts import scope
from jobs import queue
from jobs.leases import Lease
from jobs.models import Email

DELIVER = "jobs.deliver_email"


def email(to: str, subject: str, body: str, *, useful_for: timedelta) -> None:
    stored = Email.objects.create(
        to=to, subject=subject, body=body, give_up_at=timezone.now() + useful_for
    )
    queue.schedule(DELIVER, stored.id)


def deliver(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        stored = Email.objects.select_related("tenant").filter(pk=lease.subject).first()
    if stored and stored.give_up_at > timezone.now():
        sender = formataddr((stored.tenant.name, parseaddr(settings.DEFAULT_FROM_EMAIL)[1]))
        send_mail(stored.subject, stored.body, sender, [stored.to])
    with scope.tenant(lease.tenant_id):
        Email.objects.filter(pk=lease.subject).delete()
