import logging
from datetime import datetime
from functools import partial
from uuid import UUID

from celery import current_app
from django.db import transaction
from django.db.models.functions import Now
from kombu.exceptions import OperationalError

from accounts import scope
from jobs.models import Job

logger = logging.getLogger(__name__)


def schedule(task: str, subject: UUID, at: datetime | None = None) -> None:
    """Owe `task` to `subject`, now or at a time. It replaces any earlier time."""
    job = Job(
        tenant_id=scope.current(),
        task=task,
        subject=subject,
        due_at=at or Now(),
        woken_at=None if at else Now(),
    )
    Job.objects.bulk_create(
        [job],
        update_conflicts=True,
        unique_fields=("subject", "task"),
        update_fields=("due_at", "woken_at"),
    )
    if at is None:
        wake_on_commit(task, subject)


def wake_on_commit(task: str, subject: UUID) -> None:
    transaction.on_commit(partial(wake, scope.current(), task, subject))


def wake(tenant_id: UUID, task: str, subject: UUID) -> None:
    try:
        current_app.send_task(task, args=(str(tenant_id), str(subject)), retry=False)
    except OperationalError:
        logger.warning("The broker is away; the sweeper will wake %s for %s", task, subject)
