"""One worker's try at a run: what it was given, and its only way to write."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from django.utils import timezone

from accounts import scope
from agents import context, versions
from agents.context import Brief, Exchange
from agents.spec import Spec
from agents.tools.contract import Caller
from approvals import mandates
from chat import feed
from chat.models import Author, Conversation, EventType
from jobs.leases import Lease
from runs.models import ACTIVE, Run, Status, Step
from stores import connections

T = TypeVar("T")


class Interrupted(Exception):
    """The run was superseded or cancelled, or its worker is stopping."""


@dataclass
class Attempt:
    lease: Lease
    run: Run
    spec: Spec
    brief: Brief
    caller: Caller
    identities: dict[str, str]
    steps: dict[str, Step]
    may_have_lost_a_call: bool

    def take_lost_call(self) -> bool:
        """True once after a crash, which may have cut off a model call that was never recorded."""
        lost, self.may_have_lost_a_call = self.may_have_lost_a_call, False
        return lost

    def is_running(self) -> bool:
        return Run.objects.filter(pk=self.run.pk, status=Status.RUNNING).exists()

    async def write(self, work: Callable[[Conversation], T]) -> T:
        """Do `work` in one transaction, provided that the run is still this worker's to write."""

        def fenced() -> T:
            conversation = feed.lock(self.run.conversation_id)
            if not self.is_running():
                raise Interrupted
            self.lease.verify()
            return work(conversation)

        return await scope.run(self.lease.tenant_id, fenced)


def begin(lease: Lease) -> Attempt | None:
    run = Run.objects.select_related("tenant", "version__agent", "conversation__customer").get(
        pk=lease.subject
    )
    conversation, spec = run.conversation, versions.spec_of(run.version)
    is_first = run.through_seq is None
    if run.through_seq is None:
        run.through_seq, run.model = conversation.last_seq, spec.model_name
        run.started_at = timezone.now()
    if not Run.objects.filter(pk=run.pk, status__in=ACTIVE).update(
        status=Status.RUNNING,
        through_seq=run.through_seq,
        model=run.model,
        started_at=run.started_at,
    ):
        return None

    events = context.recent_events(conversation, run.through_seq)
    replies = [
        e for e in events if e.type == EventType.MESSAGE and e.data["author"] == Author.AGENT
    ]
    earlier = Run.objects.filter(pk__in={event.data["run_id"] for event in replies})
    exchanges = {
        run_id: Exchange.model_validate_json(exchange)
        for run_id, exchange in earlier.exclude(exchange="").values_list("id", "exchange")
    }
    customer, store = conversation.customer, connections.store_of(lease.tenant_id)
    return Attempt(
        lease=lease,
        run=run,
        spec=spec,
        brief=context.brief(conversation, run.tenant.name, events, exchanges),
        caller=Caller(lease.tenant_id, customer.email if customer else None, store),
        identities={
            "customer": str(conversation.customer_id or ""),
            "proof": conversation.proof,
            "agent_version": str(run.version_id),
            "credential": store.credential,
            "policy_owner": str(mandates.present(run.version.agent.mandate_id).owner_id),
        },
        steps={} if is_first else {step.key: step for step in run.steps.all()},
        may_have_lost_a_call=not is_first and lease.attempt > 1,
    )
