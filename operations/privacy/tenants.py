"""Exporting or deleting a whole tenant. Both walk every tenant table, so none is forgotten."""

from bisect import bisect
from collections.abc import Iterator
from datetime import timedelta
from itertools import accumulate
from typing import Any
from uuid import UUID

from django.core.files.storage import default_storage
from django.db.models import Func, IntegerField, Q, Value
from django.db.models.functions import Coalesce
from django.utils import timezone
from pydantic_core import to_json

from accounts import audit, isolation, members, rate_limits, scope, sql, uploads
from accounts.errors import Conflict
from accounts.models import Member, Role, Tenant
from approvals import locks, privacy, return_labels
from approvals.execution import pauses
from approvals.kinds import kinds_with
from approvals.kinds.base import Trait
from approvals.states import WAITING
from billing import accounts, reporting, subscriptions
from chat.models import Attachment, Photo
from jobs import broadcast, queue
from jobs.leases import Lease
from operations.privacy import archives, erasures

PURGE_TASK = "operations.purge_tenant"
PURGE_DELAY = timedelta(minutes=1)  # For requests that were under way when it closed.
BATCH_SIZE, BATCH_BYTES = 1000, 2 * 2**20
# Secrets, credentials, work in progress, and data that can be derived again.
NOT_EXPORTED = {
    "dailyreport",
    "stalemoment",
    "secret",
    "visitor",
    "signincode",
    "email",
    "mailboxmessage",
    "job",
    "passage",
    "keyword",
    "hold",
    "webhook",
    "word",
    "hourlyusage",
    "actionindoubt",
}
NOT_EXPORTED_FIELDS = {"hash", "tenant_id"}


def export(*, by: Member) -> Iterator[bytes]:
    """The chunks of a ZIP file. Read them outside any transaction."""
    members.require_role(by, Role.OWNER)
    rate_limits.enforce("exports of the shop", "5/hour", by.tenant_id)
    audit.record("tenant.exported", by)
    return archives.zip_chunks(_entries(by.tenant_id))


def _entries(tenant_id: UUID) -> Iterator[archives.Entry]:
    for model in isolation.tenant_models():
        if model._meta.model_name in NOT_EXPORTED:
            continue
        names = [f.attname for f in model._meta.fields if f.attname not in NOT_EXPORTED_FIELDS]
        names += ["user__email", "user__name"] * (model is Member)
        batches = _batches(tenant_id, model, names)
        lines = (b"".join(to_json(row) + b"\n" for row in batch) for batch in batches)
        yield f"{model._meta.db_table}.jsonl", lines
    for batch in _batches(tenant_id, Photo, ["id"]):
        yield from archives.photo_entries(tenant_id, [row["id"] for row in batch])
    for batch in _batches(tenant_id, Attachment, ["id"]):
        rows = (Attachment(id=row["id"], tenant_id=tenant_id) for row in batch)
        yield from archives.file_entries(row.file_name for row in rows)
    yield from archives.file_entries(uploads.list_files(return_labels.folder(tenant_id)))


def _batches(tenant_id: UUID, model: Any, names: list[str]) -> Iterator[list[dict[str, Any]]]:
    """A table's rows by id, in batches of bounded size, each read in its own transaction."""
    after = Q()
    while True:
        with scope.tenant(tenant_id):
            rest = model.objects.filter(after).order_by("id")
            sizes = list(rest.values_list("id", _row_size(model))[:BATCH_SIZE])
            if not sizes:
                return
            totals = list(accumulate(size for _id, size in sizes))
            last_id = sizes[min(bisect(totals, BATCH_BYTES), len(sizes) - 1)][0]
            batch = list(rest.filter(id__lte=last_id).values(*names))
        yield batch
        after = Q(id__gt=last_id)


def _row_size(model: Any) -> Any:
    """Roughly. Neither function has to read a large value to know its size."""
    functions = {"TextField": "octet_length", "JSONField": "pg_column_size"}
    sizes = [
        Coalesce(Func(field.name, function=function, output_field=IntegerField()), 0)
        for field in model._meta.fields
        if (function := functions.get(field.get_internal_type()))
    ]
    return sum(sizes, Value(0))


def close(*, by: Member) -> None:
    """Block all access and new payments at once, and schedule the purge of the tenant's data."""
    members.require_role(by, Role.OWNER)
    scope.lock(locks.LIMIT_LOCK)
    if (
        count := privacy.unsettled()
        .filter(Q(kind__in=kinds_with(Trait.OWED)) | ~Q(state__in=WAITING))
        .count()
    ):
        raise Conflict(
            f"Approved requests and open returns must finish first, and {count} have not. "
            "See Approvals and Returns."
        )
    pauses.set_paused(paused=True, by=by)
    Tenant.objects.filter(pk=by.tenant_id).update(closed_at=timezone.now())
    queue.schedule(PURGE_TASK, by.tenant_id, at=timezone.now() + PURGE_DELAY)
    broadcast.access_changed(by.tenant_id)


def purge(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        account = accounts.current_account()
    if account.customer_id and accounts.is_enabled():
        reporting.report(lease)
        subscriptions.cancel_now(account)
    for name in uploads.list_files(f"{lease.tenant_id}/"):
        # If a backup brings the shop back, its erased customers must stay erased.
        if not name.startswith(erasures.folder(lease.tenant_id)):
            default_storage.delete(name)
    with scope.tenant(lease.tenant_id):
        scope.allow_long_work()
        lease.verify()
        lease.finish()
        for model in isolation.tenant_models():  # Foreign keys are checked at the commit.
            sql.execute(f"DELETE FROM {model._meta.db_table} WHERE tenant_id = %s", lease.tenant_id)
        sql.execute(
            "DELETE FROM accounts_tenant WHERE id = %s AND closed_at IS NOT NULL", lease.tenant_id
        )
