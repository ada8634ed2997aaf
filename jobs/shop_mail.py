"""Delivering mail to customers by the shop's own server, and what happens when that fails."""

from datetime import timedelta
from functools import partial

from django.conf import settings
from django.utils import timezone

from accounts import scope, tenants
from jobs import mail_servers, outbox, queue, smtp
from jobs.leases import Lease
from jobs.mail_servers import Protocol
from jobs.mail_sockets import MailServerError
from jobs.models import Email, EmailAccount

FALL_BACK_AFTER = timedelta(minutes=10)
MIN_RETRY_DELAY, MAX_RETRY_DELAY = timedelta(seconds=5), timedelta(minutes=5)


def deliver(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        account, loaded = EmailAccount.first(), mail_servers.load(Protocol.SMTP)
        if not (account and loaded):
            _pass_to_operator(lease)
            return
        # After a restore, the server may be one that the shop has removed since the backup.
        if tenants.current_tenant().awaits_review:
            _retry_or_fall_back(lease)
            return
    server, credentials = loaded
    try:
        is_sent = outbox.deliver_with(
            lease, partial(smtp.send, credentials), sender=account.address
        )
    except MailServerError as error:
        with scope.tenant(lease.tenant_id):
            if not isinstance(error, smtp.RecipientDeferred):
                mail_servers.record_failure(server, error)
            _retry_or_fall_back(lease)
        return
    if is_sent:
        with scope.tenant(lease.tenant_id):
            mail_servers.record_success(server)


def _retry_or_fall_back(lease: Lease) -> None:
    if (email := Email.first(pk=lease.subject)) is None:
        return
    waited = timezone.now() - email.created_at
    can_fall_back = waited >= FALL_BACK_AFTER and settings.MAKEGOOD_HAS_MAIL_SERVER
    if can_fall_back or email.give_up_at < timezone.now():  # That job reports an expired one.
        _pass_to_operator(lease)
    else:
        delay = min(max(waited, MIN_RETRY_DELAY), MAX_RETRY_DELAY)
        queue.schedule(outbox.DELIVER_BY_SHOP, email.id, at=timezone.now() + delay)


def _pass_to_operator(lease: Lease) -> None:
    lease.finish()
    queue.schedule(outbox.DELIVER, lease.subject)
