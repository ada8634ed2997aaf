"""Mail that did not reach a customer. Staff are told, since they would think it was read."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from accounts import members, scope
from accounts.models import Role
from chat import feed
from chat.channels.email import threads
from chat.models import EmailMessage
from chat.models.emails import SENT
from jobs import broadcast, notices
from jobs.leases import Lease
from jobs.models import Topic

RECORD_LOSS = "chat.record_lost_email"
RETRIED_FOR = timedelta(days=7)  # By mail servers, before they give up.


def original_for(message_ids: Sequence[str], addresses: Sequence[str]) -> EmailMessage | None:
    """The mail of ours that bounced. Many bounces name only the address."""
    if named := [one for one in threads.referenced(message_ids) if one.kind in SENT]:
        return named[0]
    recent = EmailMessage.objects.filter(
        address__in=addresses, kind__in=SENT, created_at__gt=timezone.now() - RETRIED_FOR
    )
    return recent.order_by("-created_at").first()


def record(original: EmailMessage, *, is_permanent: bool, reason: str = "") -> None:
    if original.conversation_id is None:
        return
    if (conversation := feed.lock(original.conversation_id)).erased_at:
        return
    since = conversation.bounces.filter(created_at__gte=original.created_at)
    if since.filter(address=original.address, is_permanent=is_permanent).exists():
        return
    conversation.bounces.create(address=original.address, is_permanent=is_permanent, reason=reason)
    broadcast.notify_desk(conversation.tenant_id)
    if is_permanent:
        team = [conversation.assignee] if conversation.assignee else None
        notices.notify(
            team or members.with_min_role(Role.STAFF),
            Topic.HANDOFF,
            f"An email to {conversation.who} was not delivered",
            "They have not seen it.",
            conversation.path,
        )


def record_loss(lease: Lease) -> None:
    """Our own mail server refused the address, or could not be reached for a week."""
    with scope.tenant(lease.tenant_id):
        record(EmailMessage.find(pk=lease.subject), is_permanent=True)
        lease.verify()
