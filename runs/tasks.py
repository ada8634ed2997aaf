from celery import shared_task

from jobs import leases
from runs import closing, lifecycle, runner


@shared_task(name=lifecycle.PERFORM)
def perform_run(tenant_id: str, run_id: str) -> None:
    leases.perform(lifecycle.PERFORM, tenant_id, run_id, runner.perform)


@shared_task(name=closing.CLOSE_IDLE)
def close_idle(tenant_id: str, conversation_id: str) -> None:
    leases.perform(closing.CLOSE_IDLE, tenant_id, conversation_id, closing.close_if_idle)
