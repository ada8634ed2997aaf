from celery import shared_task

from jobs import leases
from runs import lifecycle, runner


@shared_task(name=lifecycle.PERFORM)
def perform_run(tenant_id: str, run_id: str) -> None:
    leases.perform(lifecycle.PERFORM, tenant_id, run_id, runner.perform)
