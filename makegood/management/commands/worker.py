import asyncio
import os
import threading
from contextlib import suppress
from typing import Any

from celery.signals import worker_ready, worker_shutting_down
from django.core.management import BaseCommand

from accounts import pooling
from jobs import lanes, leases, loop
from makegood import data_dir, open_files, production, tuning
from makegood.celery import app


class Command(BaseCommand):
    help = "Run agents, actions and deliveries in a Celery worker. Start one for each core."
    requires_system_checks = ()

    def handle(self, **_django: Any) -> None:
        pooling.limit(pooling.WORKER)
        open_files.raise_limit()
        production.require_safe_settings()
        tuning.preload_models()
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        worker_ready.connect(_ready)
        worker_shutting_down.connect(_drain)
        app.worker_main(
            [
                "--quiet",
                "worker",
                "--pool=threads",
                f"--concurrency={lanes.THREADS}",
                f"--hostname=worker-{os.getpid()}@%h",
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )


def _ready(**_signal: object) -> None:
    tuning.freeze_gc()
    data_dir.prepare()
    loop.submit(_heartbeat())
    _prepare_classifiers()


def _prepare_classifiers() -> None:
    """So that they are ready for a newcomer's first message. Each is fitted once for a machine."""
    from agents import embeddings
    from agents.claims import classifier as claims
    from agents.guided import classifier as guided
    from agents.triage import urgency

    def prepare() -> None:
        with suppress(embeddings.Unavailable):
            guided.prepare(wait=True)
            claims.prepare()
            urgency.prepare()

    threading.Thread(target=prepare, daemon=True).start()


async def _heartbeat() -> None:
    """It runs on the event loop, so that the health check fails if the loop is stuck."""
    while True:
        data_dir.HEARTBEAT_FILE.touch()
        await asyncio.sleep(5)


def _drain(**_signal: object) -> None:
    from runs.engine import cancellation

    leases.draining.set()
    loop.submit(cancellation.drain())
