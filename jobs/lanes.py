"""A worker's threads, divided by kind of work and shared between tenants.

When a lane is full, its jobs wait in memory without a thread, so they never block another lane.
"""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from functools import partial
from uuid import UUID

from celery import shared_task
from django.db import Error as DatabaseError

from accounts import logs
from jobs import leases
from jobs.leases import Lease

logger = logging.getLogger(__name__)

JobKey = tuple[str, UUID]
Work = Callable[[], None]


class Lane:
    def __init__(self, *, size: int, share: int, subject: str = "subject") -> None:
        self.size, self.share, self.subject = size, share, subject
        self._lock = threading.Lock()
        self._busy: Counter[UUID] = Counter()
        self._waiting: dict[UUID, dict[JobKey, Work]] = {}

    def task(self, name: str, work: Callable[[Lease], None], *, outward: bool = False) -> None:
        """Register a Celery task that runs the jobs of this name in this lane."""
        if outward:
            leases.outward_tasks.add(name)

        def perform(tenant_id: UUID, subject: UUID) -> None:
            with logs.context(tenant=tenant_id, task=name, **{self.subject: subject}):
                leases.run_job(name, tenant_id, subject, work)

        def handle_message(tenant: str, subject: str) -> None:
            tenant_id, key = UUID(tenant), (name, UUID(subject))
            self.enter(tenant_id, key, partial(perform, tenant_id, key[1]))

        shared_task(name=name)(handle_message)

    def enter(self, tenant_id: UUID, key: JobKey, work: Work) -> None:
        """Queue the work, then run waiting jobs on this thread for as long as the lane has room."""
        with self._lock:
            self._waiting.setdefault(tenant_id, {})[key] = work
        while claimed := self._next():
            job_tenant_id, job = claimed
            try:
                job()
            except DatabaseError:
                logger.exception("The database is unavailable; the sweeper will retry this job")
            finally:
                with self._lock:
                    self._busy[job_tenant_id] -= 1

    def _next(self) -> tuple[UUID, Work] | None:
        """Claim a slot for the oldest waiting job of the tenant with the fewest threads."""
        with self._lock:
            if leases.draining.is_set() or not self._waiting or self._busy.total() >= self.size:
                return None
            tenant_id = min(self._waiting, key=self._busy.__getitem__)
            if self._busy[tenant_id] >= self.share:
                return None
            jobs = self._waiting.pop(tenant_id)
            work = jobs.pop(next(iter(jobs)))
            if jobs:
                self._waiting[tenant_id] = jobs
            self._busy[tenant_id] += 1
            return tenant_id, work


RUNS = Lane(size=600, share=300, subject="run")
ACTIONS = Lane(size=48, share=12, subject="action")
EVALS = Lane(size=8, share=2)  # Each only waits on runs.
SHORT_TASKS = Lane(size=16, share=4)  # Only for work that needs nothing but the database.
# Each outside service has a lane, so that one which hangs delays only its own work.
SIGN_IN_CODES = Lane(size=16, share=4)  # Someone is waiting, so they pass any backlog of mail.
MAIL = Lane(size=16, share=4)
# Tenants name these servers, so each tenant gets only a small part.
SHOP_MAIL = Lane(size=32, share=2)
MAILBOXES = Lane(size=24, share=1)
SUMMARIES = Lane(size=16, share=4)
STORE_READS = Lane(size=16, share=4)
SLACK = Lane(size=8, share=2)
WEBHOOKS = Lane(size=16, share=4)
BILLING = Lane(size=8, share=2)
TRACES = Lane(size=8, share=4)
FILE_DELETIONS = Lane(size=4, share=2)
CRAWLS = Lane(size=4, share=1)
INDEXING = Lane(size=2, share=1)  # Reading articles and embedding them is heavy on the CPU.
TRIAGE = Lane(size=2, share=1)  # So is classifying messages, which must not slow the replies.
# These two hold a database connection for long, so together they stay at half of the pool.
IMPORTS = Lane(size=2, share=1)
ERASURES = Lane(size=1, share=1)

# The 8 spare threads take messages off the broker while every lane is full.
THREADS = sum(lane.size for lane in list(globals().values()) if isinstance(lane, Lane)) + 8
