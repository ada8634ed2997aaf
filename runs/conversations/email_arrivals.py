"""What every way in shares: the mailbox, a provider's webhook, the API and the demo."""

from uuid import UUID

from django.utils import timezone

from accounts import scope
from accounts.errors import Invalid, TooLarge
from chat.channels.email import inbound_webhooks, polling, round_trips
from chat.models import InboundWebhook
from jobs.leases import Lease
from jobs.models import EmailAccount
from runs.conversations import email_intake


@scope.outside_transaction
def receive(tenant_id: UUID, raw: bytes) -> UUID | None:
    """Return the conversation's id, once the email is stored."""
    with scope.tenant(tenant_id):
        if round_trips.record_if_test(raw):
            return None
    conversation_id = email_intake.receive(tenant_id, raw)
    with scope.tenant(tenant_id):
        EmailAccount.objects.update(received_at=timezone.now())
    return conversation_id


def receive_from_provider(webhook: InboundWebhook, content_type: str, body: bytes) -> None:
    from chat.channels.email import providers  # Anymail is slow to import.

    try:
        receive(webhook.tenant_id, providers.raw_email(webhook.provider, content_type, body))
    except (Invalid, TooLarge):
        with scope.tenant(webhook.tenant_id):
            inbound_webhooks.record_refusal(webhook)
        raise
    with scope.tenant(webhook.tenant_id):
        inbound_webhooks.record_success(webhook)


def poll_mailbox(lease: Lease) -> None:
    polling.poll(lease, receive)
