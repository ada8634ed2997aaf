"""This package's personal data: emails, notices and webhook deliveries about a customer."""

import re
from collections.abc import Callable, Collection
from email.message import EmailMessage
from typing import Protocol, runtime_checkable
from uuid import UUID

from django.core.mail import get_connection
from django.db.models import Q

from accounts import tenants
from accounts.personal_data import Declarations, Fields, pattern
from jobs import models
from jobs.models import Delivery, Email, Job, Notice
from jobs.outbox import TENANT_HEADER
from jobs.search import DELIVERY_INDEX, NOTICE_INDEX

FIELDS: Declarations = {
    models.Job: Fields(other="task cause"),
    models.Email: Fields(
        personal="to reply_to subject body html headers attachments",
        verbatim="to reply_to",
        other="if_lost",
    ),
    models.EmailAccount: Fields(other="address test_code"),
    models.MailServer: Fields(other="protocol host security username problem"),
    models.Notice: Fields(personal="title detail", other="topic path"),
    models.Webhook: Fields(personal="problem", other="url events"),
    models.Delivery: Fields(personal="body tries", other="event state"),
}


@runtime_checkable
class MailStore(Protocol):
    """A mail backend that stores messages, and so has to be able to delete them."""

    def delete(self, matches: Callable[[EmailMessage], bool]) -> None: ...


def erase_mentions(ids: Collection[UUID]) -> None:
    """Delete the messages about these conversations and actions. Each has the id in its link."""
    any_id = "|".join(map(str, ids))
    if any_id:
        NOTICE_INDEX.delete(Notice.objects.filter(path__regex=any_id))
        DELIVERY_INDEX.delete(Delivery.objects.filter(body__regex=any_id))
        Email.objects.filter(body__regex=any_id).delete()
        _erase_stored_mail(any_id)


def erase_mail(addresses: Collection[str]) -> None:
    Email.objects.filter(Q(to__in=addresses) | Q(reply_to__in=addresses)).delete()
    _erase_stored_mail(pattern(addresses))


def _erase_stored_mail(regex: str) -> None:
    if not isinstance(backend := get_connection(), MailStore):
        return
    slug, compiled = tenants.current_tenant().slug, re.compile(regex, re.IGNORECASE)

    def matches(mail: EmailMessage) -> bool:
        if mail[TENANT_HEADER] != slug:
            return False
        body = mail.get_body(["plain"])
        return bool(
            compiled.search(f"{mail['To']} {mail['Reply-To']} {body and body.get_content()}")
        )

    backend.delete(matches)


def cancel_jobs(subjects: Collection[UUID]) -> None:
    """A worker that is running one of these jobs loses its lease, and so writes nothing more."""
    Job.objects.filter(subject__in=subjects).delete()
