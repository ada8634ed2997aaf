"""Exporting or erasing one customer, and erasing what has been kept long enough."""

import zipfile
from datetime import datetime, timedelta
from io import BytesIO

from django.db.models import Q, QuerySet
from django.utils import timezone
from pydantic_core import to_json

from accounts import audit, members, scope, tenants
from accounts.models import Member, Profile, Role
from accounts.refusals import Invalid, NotFound
from agents import memory
from agents import privacy as agents
from approvals import privacy as approvals
from approvals.models import Action
from chat import identity, photos
from chat import privacy as chat
from chat.models import Conversation, Customer, Mode
from evals import privacy as evals
from jobs import broadcast, queue
from jobs import privacy as jobs
from jobs.leases import Lease
from runs import privacy as runs
from stores import privacy as stores

ERASE = "web.erase_customer"
RETAIN = "web.apply_retention"
LOOK_AGAIN = timedelta(minutes=1)
AT_A_TIME = 100
MAX_RETENTION_DAYS = 3650
RETENTION_GRACE = timedelta(days=1)  # To correct a mistyped number before anything is lost.


def find(email: str) -> Customer:
    """Someone known only from an import, or by an address that they left, counts too."""
    customer = Customer.first(email=email, erased_at=None)
    if customer or any(stores.export(email).values()) or chat.is_mentioned(email):
        return customer or identity.customer(email)
    raise NotFound("Nothing is kept under that address.")


def export(customer: Customer, *, by: Member) -> bytes:
    members.require(by, Role.ADMIN)
    scope.be_patient()
    data = stores.export(customer.email)
    for package in (chat, approvals, agents, runs):
        data |= package.export(customer)
    with zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("customer.json", to_json(data, indent=2))
        for photo in chat.photos_of(customer):
            archive.writestr(f"photos/{photo.id}.jpg", photos.read(photo))
    audit.record("customer.exported", by, customer=str(customer.id))
    return file.getvalue()


def ask_to_erase(customer: Customer, *, by: Member) -> None:
    members.require(by, Role.ADMIN)
    customer.erase_asked_at = customer.erase_asked_at or timezone.now()
    customer.save(update_fields=["erase_asked_at"])
    audit.record("customer.erasure_asked", by, customer=str(customer.id))
    queue.schedule(ERASE, customer.id)


def waiting_for(customer: Customer) -> QuerySet[Action]:
    return approvals.unsettled().filter(customer=customer)


def erase(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        scope.be_patient()
        customer = Customer.find(pk=lease.subject)
        if customer.erased_at:
            return
        scope.lock(f"widget/{customer.id}")  # No new conversation of theirs begins meanwhile.
        traces = chat.traces_of(customer)
        conversations = runs.lock([*traces.conversations, *runs.asked_about(traces)])
        if waiting_for(customer).exists():
            queue.schedule(ERASE, customer.id, at=timezone.now() + LOOK_AGAIN)
            return
        runs.erase([*conversations, *runs.lock(evals.erase(traces.conversations))])
        memory.lock(customer.id)  # An edit that is under way must not outlive the erasure.
        agents.erase_customer(customer)
        stores.erase(customer.email)
        jobs.erase_mail(customer.email)
        chat.erase_customer(customer)
        audit.record("customer.erased", None, customer=str(customer.id))
        broadcast.access_changed(lease.tenant_id)


def set_retention(keep_conversations: int | None, keep_journals: int | None, *, by: Member) -> None:
    """In days. `None` keeps them for good."""
    members.require(by, Role.ADMIN)
    days = {
        "keep_conversations": checked_retention(keep_conversations),
        "keep_journals": checked_retention(keep_journals),
    }
    Profile.objects.update(**days)
    audit.record("retention.changed", by, **days)
    queue.schedule(RETAIN, by.tenant_id, at=timezone.now() + RETENTION_GRACE)


def checked_retention(days: int | None) -> int | None:
    if days is not None and not 1 <= days <= MAX_RETENTION_DAYS:
        raise Invalid(f"Give from 1 to {MAX_RETENTION_DAYS:,} days, or leave it empty.")
    return days


def apply_retention(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        scope.be_patient()
        profile, now, is_done = tenants.profile(), timezone.now(), True
        if profile.keep_journals:
            runs.drop_journals(now - timedelta(days=profile.keep_journals))
        if profile.keep_conversations:
            before = now - timedelta(days=profile.keep_conversations)
            due = list(_kept_too_long(before).values_list("id", flat=True)[:AT_A_TIME])
            locked = runs.lock(due)
            still = set(_kept_too_long(before).filter(pk__in=due).values_list("id", flat=True))
            runs.erase([conversation for conversation in locked if conversation.id in still])
            agents.forget_those_silent_since(before)
            is_done = len(due) < AT_A_TIME
        if profile.keep_journals or profile.keep_conversations:
            queue.schedule(RETAIN, lease.subject, at=now + timedelta(days=1) if is_done else None)


def _kept_too_long(before: datetime) -> QuerySet[Conversation]:
    busy = approvals.unsettled().values("conversation")
    closed = Conversation.objects.filter(
        ~Q(closed_at=None), last_message_at__lt=before, erased_at=None
    )
    return closed.exclude(mode=Mode.EVAL).exclude(pk__in=busy)
