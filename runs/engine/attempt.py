"""One worker's attempt at a run: its inputs, and the lease-checked way to write."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar
from uuid import UUID

from django.utils import timezone
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model

from accounts import scope
from agents import (
    briefing,
    own_models,
    providers,
    recent_orders,
    shop_rules,
    tools,
    versions,
)
from agents.context import Exchange, RunBrief
from agents.providers import ModelCredentials, Rates
from agents.spec import GUIDED, Spec
from agents.tools.contract import Caller, Tool
from approvals.models import PolicyRevision
from approvals.policy import mandates
from approvals.states import State
from billing import accounts, quotas
from billing.models import Account
from billing.usage import OWN_KEY_PREFIX
from chat import channels, feed
from chat.channels import reply_modes
from chat.models import Author, Conversation, Event, EventType, Mode
from jobs import broadcast
from jobs.leases import Lease
from runs.models import ACTIVE, Run, Status, Step, Trigger
from stores import connections

T = TypeVar("T")
PINNED = ("status", "started_at", "through_seq", "model", "shown", "is_verified", "only_suggests")


class Interrupted(Exception):
    """The run was superseded or cancelled, or its worker is stopping."""


@dataclass
class Attempt:
    lease: Lease
    run: Run
    spec: Spec
    mandate_id: UUID
    policy: PolicyRevision  # As the attempt began. A draft is judged by the latest.
    brief: RunBrief
    caller: Caller
    tools: tuple[Tool[Any], ...]
    credentials: dict[str, ModelCredentials]
    identities: dict[str, str]
    steps: dict[str, Step]
    may_have_lost_a_call: bool
    account: Account | None  # None in guided mode, which costs nothing.
    is_limited: bool  # A plan or spend cap applies, so each model call must reserve quota.
    unreserved_micros: int  # With no limit, how much it may spend before it must reserve.
    orders_stamp: str  # Empty if the model is given no recent orders.
    protected: frozenset[UUID]  # The drafts that it may not replace.
    may_hold_quota: bool = False
    has_unsaved_shown: bool = False
    is_showing_text: bool = False
    # Read-only steps, saved at the next commit.
    unsaved: deque[Step] = field(default_factory=deque)
    # Transactions still running after their callers were cancelled.
    _writes: list[asyncio.Task[Any]] = field(default_factory=list)

    def rates_for(self, model: str) -> Rates | None:
        return providers.rates_for(model, self.credentials)

    async def prefetch_orders(self) -> None:
        if not self.orders_stamp or self.brief.prefetched:
            return
        earlier = (exchange.prefetched for exchange in reversed(self.brief.exchanges))
        found = next(filter(None, earlier), None)
        if not (found and found.is_current(self.orders_stamp)):
            found = await recent_orders.fetch(self.caller, self.orders_stamp)
        if found:
            self.brief = replace(self.brief, prefetched=found)
            new = (shown.model_dump() for shown in found.listing.shown)
            self.run.shown += [shown for shown in new if shown not in self.run.shown]
            self.has_unsaved_shown = True
        else:
            self.orders_stamp = ""  # A retry of the model must not wait for the store again.

    def pop_lost_call(self) -> bool:
        """True once after a crash, which may have cut off a model call that was never recorded."""
        lost, self.may_have_lost_a_call = self.may_have_lost_a_call, False
        return lost

    def is_running(self) -> bool:
        return Run.objects.filter(pk=self.run.id, status=Status.RUNNING).exists()

    def save_steps(self, *steps: Step) -> None:
        """Save these and the unsaved steps. The transaction must have verified the lease."""
        waiting = [self.unsaved.popleft() for _ in range(len(self.unsaved))]
        Step.objects.bulk_create([*waiting, *steps])
        if self.has_unsaved_shown:
            self.run.save(update_fields=["shown"])
            self.has_unsaved_shown = False
        if self.caller.mode == Mode.PLAYGROUND:
            broadcast.notify_desk(self.lease.tenant_id)

    async def write(self, work: Callable[[Conversation], T], *, last: bool = False) -> T:
        """Run `work` in one transaction, if the run is active and this worker holds its lease."""

        def fenced() -> T:
            conversation = feed.lock(self.run.conversation_id)
            if not self.is_running():
                raise Interrupted
            if last:
                self.lease.finish()
            else:
                self.lease.verify()
            with feed.batch_saves(conversation):
                return work(conversation)

        return await self.transact(fenced)

    async def confirm_lease(self) -> None:
        """Reads commit nothing, so a replaced worker would learn of it only after a paid call."""
        if self.lease.may_have_lapsed:
            await self.transact(self.lease.verify)

    async def transact(self, work: Callable[[], T]) -> T:
        """Run `work` in a transaction that finishes even if the caller is cancelled.

        pydantic-ai cancels every `await` of a stopped call, so the caller cannot wait for it.
        """
        writing = asyncio.create_task(scope.run(self.lease.tenant_id, work))
        try:
            return await asyncio.shield(writing)
        except asyncio.CancelledError:
            self._writes.append(writing)
            raise

    async def finalise(self) -> None:
        """Finish what a cancellation cut short. Call it once the run can no longer be cancelled."""
        while self._writes:
            with suppress(Interrupted):
                await self._writes.pop(0)
        if self.may_hold_quota or self.unsaved:
            await scope.run(self.lease.tenant_id, self._flush)
        await self.clear_text()

    async def show_text(self, text: str, offset: int = 0) -> None:
        if not self.brief.is_live_chat:
            return
        self.is_showing_text = bool(text)
        await feed.stream(self.run.conversation_id, self.run.id, text, offset)

    async def clear_text(self) -> None:
        """Take an unfinished answer's streamed text off the customer's screen."""
        if self.is_showing_text:
            await self.show_text("")

    def _flush(self) -> None:
        # Without the lease, the quota hold and the steps may be another worker's.
        self.lease.verify()
        self.save_steps()
        quotas.release_call(self.run.id)


def begin(lease: Lease) -> Attempt | None:
    runs = Run.objects.select_for_update(no_key=True, of=["self"])
    run = runs.select_related("tenant", "conversation__customer__memory").get(pk=lease.subject)
    if lease.attempt > 1 or run.status not in ACTIVE:
        quotas.release_call(run.id)  # An earlier worker may have died during a call.
    if run.status not in ACTIVE:
        return None
    conversation = run.conversation
    version, is_first = versions.cached_version(run.version_id), run.through_seq is None
    through, spec = (
        conversation.last_seq if run.through_seq is None else run.through_seq,
        version.spec,
    )
    events, store = (
        briefing.recent_events(conversation, through),
        connections.current_store(conversation.trial_id, run.tenant),
    )
    new = _to_answer(run, events)
    brief = briefing.build_brief(conversation, run.tenant.name, events, exchanges_for(events), new)
    if is_first:
        # A verified message vouches for no mail before it that has had no reply.
        has_mail = any(map(briefing.is_mail, [*new, *briefing.since_last_reply(events)]))
        run.is_verified = channels.is_verified(conversation) and not has_mail
        if not run.is_verified:  # A chat's run may have been queued before the mail came.
            run.only_suggests = run.only_suggests or reply_modes.suggests(conversation)
        run.status, run.started_at = Status.RUNNING, timezone.now()
        run.through_seq, run.model = through, spec.model_name
        run.shown = [shown.model_dump() for shown in dict.fromkeys(brief.shown)]
        run.save(update_fields=PINNED)
    brief = replace(
        brief,
        is_verified=run.is_verified,
        only_suggests=run.only_suggests,
        is_requested=run.trigger == Trigger.SUGGESTION,
    )

    customer_id = conversation.customer_id
    email = conversation.customer.email if conversation.customer else None
    mandate_id = conversation.mandate_id or version.mandate_id
    policy = mandates.current_policy(mandate_id)
    account = None if run.model == GUIDED else accounts.current_account()
    is_limited = account is not None and quotas.has_limits(account)
    usable, orders_stamp = tools.usable(spec.tools, store), ""
    told = shop_rules.for_model(mandates.rules_for(policy), usable, store)
    is_for_model = run.model != GUIDED and not brief.is_follow_up
    if customer_id and is_for_model and recent_orders.are_wanted(usable):
        orders_stamp = recent_orders.stamp_for(customer_id, store)
    return Attempt(
        lease=lease,
        run=run,
        spec=spec,
        mandate_id=mandate_id,
        policy=policy,
        brief=replace(brief, shop_rules=told),
        caller=Caller(
            lease.tenant_id,
            email,
            store,
            Mode(conversation.mode),
            conversation.articles,
            brief.zone,
            conversation_id=conversation.id,
            policy=policy,
            is_verified=run.is_verified,
        ),
        tools=usable,
        credentials=own_models.credentials_for([run.model, *spec.fallback_names]),
        identities={
            "customer": str(customer_id or ""),
            "proof": conversation.proof,
            "agent_version": str(run.version_id),
            "credential": store.credential,
            "policy_owner": str(policy.owner_id),
        },
        steps={} if is_first else {step.key: step for step in run.steps.all()},
        may_have_lost_a_call=not is_first and lease.attempt > 1,
        account=account,
        is_limited=is_limited,
        unreserved_micros=quotas.max_unreserved_micros() if account and not is_limited else 0,
        orders_stamp=orders_stamp,
        protected=protected_drafts(conversation, run),
    )


def _to_answer(run: Run, events: list[Event]) -> list[Event]:
    if run.trigger == Trigger.SUGGESTION:  # Outcomes are left to a run of their own.
        return briefing.since_last_reply(events)
    new = briefing.unanswered(run.conversation, events)
    if not run.only_suggests or run.trigger == Trigger.OUTCOME:
        return new
    if run.conversation.taken_by_id:  # The agent tells no outcome while staff have it.
        new = [event for event in new if event.type != EventType.ACTION]
    return sorted({*new, *briefing.since_last_reply(events)}, key=lambda event: event.seq)


def protected_drafts(conversation: Conversation, run: Run) -> frozenset[UUID]:
    """Mail may replace only the drafts that were made in answer to mail."""
    if run.is_verified:
        return frozenset()
    unverified = conversation.runs.filter(is_verified=False).values("id")
    unconfirmed = conversation.actions.filter(state=State.AWAITING_CUSTOMER)
    others = unconfirmed.exclude(run_id__in=unverified, drafted_by=None)
    return frozenset(others.values_list("id", flat=True))


def resolve_model(name: str, credentials: dict[str, ModelCredentials]) -> Model:
    if not name.startswith(OWN_KEY_PREFIX):
        return providers.language_model(name)
    if name not in credentials:
        raise UserError("The shop has removed this model.")
    return providers.own_model(credentials[name])


def exchanges_for(events: list[Event]) -> dict[UUID, Exchange]:
    messages = [event.data for event in events if event.type == EventType.MESSAGE]
    run_ids = [UUID(message["run_id"]) for message in messages if message["author"] == Author.AGENT]
    finished = (
        Run.objects.filter(pk__in=run_ids).exclude(exchange="").only("exchange") if run_ids else []
    )
    return {run.id: Exchange.model_validate_json(run.exchange) for run in finished}
