"""This package's part of an erasure: whatever was said of it to staff or to other systems."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q

from jobs.models import Delivery, Email, Job, Notice


def erase_mentions(ids: Collection[UUID]) -> None:
    """Of these conversations and actions. Each message to staff links to its subject."""
    named = "|".join(map(str, ids))
    if named:
        Notice.objects.filter(path__regex=named).delete()
        for model in (Email, Delivery):
            model.objects.filter(body__regex=named).delete()


def erase_mail(address: str) -> None:
    Email.objects.filter(Q(to=address) | Q(reply_to=address)).delete()


def call_off(subjects: Collection[UUID]) -> None:
    """A worker that is at one of these jobs loses its lease, and so writes nothing more."""
    Job.objects.filter(subject__in=subjects).delete()
