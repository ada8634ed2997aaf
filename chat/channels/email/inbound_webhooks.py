"""The secret URL to which a mail provider posts a shop's email."""

import hashlib
from secrets import token_urlsafe

from django.conf import settings
from django.utils import timezone

from accounts import audit, members, rate_limits, scope, tenants
from accounts.errors import Invalid, NotFound, Unavailable
from accounts.models import Member, Role
from chat.channels.email import mime
from chat.models import InboundWebhook
from jobs import mail_servers, notices
from jobs.models import Topic

MAX_BYTES = 2 * mime.MAX_BYTES  # Postmark can send each file twice: parsed, and in the original.
NOTICE_PATH = f"{mail_servers.PAGE}#webhook"


def current() -> InboundWebhook | None:
    return InboundWebhook.first()


def create(provider: str, *, by: Member) -> str:
    """Replace any earlier URL. The new secret is returned, and only its hash is kept."""
    members.require_role(by, Role.ADMIN)
    if provider not in InboundWebhook.Provider.values:
        raise Invalid("Choose your mail provider.")
    _delete()
    secret = f"mg_in_{token_urlsafe(32)}"  # The prefix keeps it out of the logs.
    InboundWebhook.objects.create(provider=provider, hash=_hash(secret))
    audit.record("email.webhook_created", by, kind=provider)
    return secret


def remove(*, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    if _delete():
        audit.record("email.webhook_removed", by)


def authenticate(secret: str) -> InboundWebhook:
    if (webhook := InboundWebhook.first(hash=_hash(secret))) is None:
        raise NotFound("There is no such webhook.")
    tenants.require_active(tenant := tenants.current_tenant(), allow_suspended=True)
    if tenant.suspended or tenant.awaits_review:  # Not a 403, after which Postmark gives up.
        raise Unavailable("This shop is not taking email at the moment. Try again later.")
    rate_limits.enforce("inbound emails", f"{settings.MAKEGOOD_API_RATE}/minute", tenant.id)
    return webhook


def record_success(webhook: InboundWebhook) -> None:
    InboundWebhook.objects.filter(pk=webhook.pk).update(received_at=timezone.now())


def record_refusal(webhook: InboundWebhook) -> None:
    if InboundWebhook.objects.filter(pk=webhook.pk).update(refused_at=timezone.now()):
        provider = webhook.get_provider_display()
        notices.notify(
            members.with_min_role(Role.ADMIN),
            Topic.DELIVERY,
            f"An email from {provider} was refused on {timezone.now():%-d %B}",  # So, one a day.
            f"It was too large or could not be read. Look for it in {provider}'s logs.",
            NOTICE_PATH,
        )


def _delete() -> bool:
    scope.lock(mail_servers.LOCK)
    notices.resolve(NOTICE_PATH)
    return bool(InboundWebhook.objects.all().delete()[0])


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
