from celery import shared_task

from jobs import leases, outbox


@shared_task(name=outbox.DELIVER)
def deliver_email(tenant_id: str, email_id: str) -> None:
    leases.perform(outbox.DELIVER, tenant_id, email_id, outbox.deliver)
