import os
from typing import Any

from django.core.management import BaseCommand

from makegood.celery import app

THREADS = 200


class Command(BaseCommand):
    help = "Run agents, actions and deliveries in a Celery worker. Start one for each core."
    requires_system_checks = ()

    def handle(self, **_django: Any) -> None:
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        app.worker_main(
            [
                "--quiet",
                "worker",
                "--pool=threads",
                f"--concurrency={THREADS}",
                f"--hostname=worker-{os.getpid()}@%h",
                "--without-gossip",
                "--without-mingle",
                "--without-heartbeat",
            ]
        )
