from celery import shared_task

from approvals import cards, executor, ledger
from jobs import leases


@shared_task(name=ledger.ADVANCE)
def advance_action(tenant_id: str, action_id: str) -> None:
    leases.perform(ledger.ADVANCE, tenant_id, action_id, executor.advance)


@shared_task(name=cards.MIRROR)
def mirror_card(tenant_id: str, showing_id: str) -> None:
    leases.perform(cards.MIRROR, tenant_id, showing_id, cards.mirror)
