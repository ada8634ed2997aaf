"""Mail that nothing answers. It is kept for a while, in case a person wrote it after all."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from accounts import personal_data, scope
from chat import privacy
from chat.models import EmailKind, EmailMessage
from chat.models.emails import SET_ASIDE
from jobs import queue
from jobs.leases import Lease

EXPIRE = "chat.expire_set_aside"
KEPT_FOR = timedelta(days=30)


def emails() -> QuerySet[EmailMessage]:
    kept = EmailMessage.objects.filter(kind__in=SET_ASIDE).exclude(message_id="")
    return kept.order_by("-created_at")


def can_be_answered(email: EmailMessage) -> bool:
    return bool(email.address) and email.kind not in (EmailKind.BOUNCE, EmailKind.OWN)


def schedule_expiry() -> None:
    queue.schedule(EXPIRE, scope.current(), at=timezone.now() + KEPT_FOR, unless_sooner=True)


def expire(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        now = timezone.now()
        personal_data.clear(emails().filter(created_at__lte=now - KEPT_FOR), privacy.FIELDS)
        if emails().exists():
            queue.schedule(EXPIRE, lease.subject, at=now + timedelta(days=1))
