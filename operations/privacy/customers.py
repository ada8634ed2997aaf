"""Exporting or erasing one customer."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from itertools import chain
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from pydantic_core import to_json

from accounts import audit, emails, members, personal_data, scope
from accounts.errors import Invalid, NotFound
from accounts.models import Member, Role
from accounts.personal_data import ExportedRows
from agents import memory
from agents import privacy as agents
from approvals import privacy as approvals
from approvals.models import Action
from chat import identity
from chat import privacy as chat
from chat.models import Customer
from evals import privacy as evals
from jobs import broadcast, queue
from jobs import privacy as jobs
from jobs.leases import Lease
from operations import search_index
from operations.privacy import archives, erasures
from operations.privacy.fields import FIELDS
from runs import privacy as runs
from stores import privacy as stores
from stores.imports import uploads

ERASE_TASK = erasures.ERASE_TASK
REQUESTED_EVENT = "customer.erasure_asked"
RECHECK_DELAY = timedelta(minutes=1)
EXPORT_BATCH_SIZE = 25
IMPORT_WAIT = timedelta(seconds=5)


def find(email: str) -> Customer:
    """This also finds someone who is known only from an import, or from an address in a message."""
    try:
        email = emails.normalise(email)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    customer = Customer.first(email=email, erased_at=None)
    if customer or stores.has_records(email) or _is_mentioned(emails.variants(email)):
        return customer or identity.get_or_create_customer(email)
    raise NotFound("No data is stored for that email.")


def _is_mentioned(addresses: Collection[str]) -> bool:
    scope.lock_or_refuse("mentions", "Another email is being looked for.")
    scope.allow_long_work()
    return (
        evals.cases_for_emails(addresses).exists()
        or chat.is_mentioned(addresses)
        or uploads.may_contain(addresses)
    )


def export(customer: Customer, *, by: Member) -> Iterator[bytes]:
    """The chunks of a ZIP file. Read them outside any transaction."""
    members.require_role(by, Role.ADMIN)
    sections = stores.export(customer.email)
    for package in (chat, approvals, agents, runs):
        sections |= package.export(customer)
    photo_ids = list(chat.photos_for(customer).values_list("id", flat=True))
    audit.record("customer.exported", by, customer=str(customer.id))
    data = "customer.json", _json_object(by.tenant_id, sections)
    photos = archives.photo_entries(by.tenant_id, photo_ids)
    files = archives.file_entries(
        [*approvals.label_files(customer), *chat.attachment_files(customer)]
    )
    return archives.zip_chunks(chain([data], photos, files))


def _json_object(tenant_id: UUID, sections: dict[str, Any]) -> Iterator[bytes]:
    for index, (name, value) in enumerate(sections.items()):
        yield (b",\n" if index else b"{\n") + to_json(name) + b": "
        if isinstance(value, ExportedRows):
            yield from _json_list(tenant_id, value)
        else:
            yield to_json(value, indent=2)
    yield b"\n}\n"


def _json_list(tenant_id: UUID, exported: ExportedRows) -> Iterator[bytes]:
    with scope.tenant(tenant_id):
        ids = list(exported.rows.values_list("id", flat=True))
    yield b"["
    separator = b""
    for start in range(0, len(ids), EXPORT_BATCH_SIZE):
        with scope.tenant(tenant_id):
            rows = exported.rows.filter(pk__in=ids[start : start + EXPORT_BATCH_SIZE])
            items = [to_json(exported.describe(row), indent=2) for row in rows]
        if items:
            yield separator + b",\n".join(items)
            separator = b",\n"
    yield b"]"


def request_erasure(customer: Customer, *, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    if customer.erase_asked_at is None:
        customer.erase_asked_at = timezone.now()
        customer.save(update_fields=["erase_asked_at"])
        audit.record(REQUESTED_EVENT, by, customer=str(customer.id))
        erasures.record_request(customer)
    queue.schedule(ERASE_TASK, customer.id)


def erasure_requesters(customers: Collection[Customer]) -> dict[str, Member | None]:
    """The member who requested each erasure, by the customer's id."""
    requests = audit.entries().filter(
        event=REQUESTED_EVENT, details__customer__in=[str(c.id) for c in customers]
    )
    return {entry.details["customer"]: entry.member for entry in requests}


def blocking_actions(customer: Customer) -> QuerySet[Action]:
    return approvals.unsettled().filter(customer=customer)


def erase(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        scope.allow_long_work()
        customer = Customer.find(pk=lease.subject)
        if customer.erased_at or _postpone_if_blocked(customer):
            return
        addresses = emails.variants(customer.email)
        found = personal_data.find_mentions(FIELDS, addresses)  # Slow, so before any lock.
        scope.lock(f"widget/{customer.id}")  # So that they cannot start a conversation meanwhile.
        conversation_ids = chat.conversations_for(customer, addresses, found)
        conversations = runs.lock(
            {*conversation_ids, *runs.analyst_chats_about(addresses, conversation_ids)}
        )
        if _postpone_if_blocked(customer):
            return
        if uploads.any_in_progress():
            queue.schedule(ERASE_TASK, customer.id, at=timezone.now() + IMPORT_WAIT)
            return
        memory.lock(customer.id)  # An edit that is under way must not outlive the erasure.
        chat.erase_customer(customer, addresses, found)
        runs.erase([*conversations, *runs.lock(evals.erase(addresses, conversation_ids))])
        agents.erase_customer(customer)
        jobs.erase_mail(addresses)
        assert customer.erase_asked_at is not None
        erasure = stores.erase(customer.id, addresses, asked_at=customer.erase_asked_at)
        approvals.erase(conversation_ids)  # Again, now that their orders have gone.
        personal_data.redact(FIELDS, found, addresses)
        search_index.refresh(found)
        audit.record("customer.erased", None, customer=str(customer.id))
        erasures.record_erasure(erasure)
        broadcast.access_changed(lease.tenant_id)


def _postpone_if_blocked(customer: Customer) -> bool:
    if is_waiting := blocking_actions(customer).exists():
        queue.schedule(ERASE_TASK, customer.id, at=timezone.now() + RECHECK_DELAY)
    return is_waiting
