"""Runs the agent loop on the process's event loop. After a crash it replays from the start."""

import asyncio
import logging
from dataclasses import replace
from functools import partial

from django.conf import settings
from pydantic_ai.exceptions import AgentRunError, UserError
from pydantic_ai.models import Model
from pydantic_ai.usage import UsageLimits

from accounts import logs, scope
from agents import harness, providers, tools, vision
from agents.guided.model import guided_model
from agents.spec import GUIDED
from billing import quotas
from jobs import leases, loop, queue
from jobs.leases import Lease
from runs.engine import attempt as attempts
from runs.engine import (
    budgets,
    cancellation,
    fallbacks,
    finish,
    lifecycle,
    serialization,
    summaries,
)
from runs.engine.attempt import Attempt, Interrupted
from runs.engine.journal import Journal, JournaledRuntime
from runs.engine.streaming import StreamingModel
from runs.models import StopReason

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 5
# Budgets are counted from the journal. pydantic-ai's own counts would reset on each replay.
NO_USAGE_LIMITS = UsageLimits(request_limit=None)


def perform(lease: Lease) -> None:
    with leases.db_slot(lease.tenant_id), scope.tenant(lease.tenant_id):
        if lease.attempt > MAX_ATTEMPTS:
            finish.fail_crashed(lease)
            quotas.release_call(lease.subject)
            return
        attempt = attempts.begin(lease)
    if attempt and not loop.submit(_run_attempt(attempt)).result():
        with scope.tenant(lease.tenant_id):
            if attempt.is_running():
                queue.schedule(lifecycle.PERFORM, lease.subject)


async def _run_attempt(attempt: Attempt) -> bool:
    """Returns False if interrupted, for example by a newer message or a worker shutdown."""
    run = attempt.run
    try:
        if attempt.brief.is_follow_up:
            await attempt.write(partial(finish.tell_outcomes, attempt=attempt), last=True)
            return True
        try:
            with cancellation.cancellable(run.id), logs.context(tenant=run.tenant_id, run=run.id):
                outcome = await _run_with_fallbacks(attempt)
        finally:
            await attempt.finalise()
        if isinstance(outcome, StopReason):
            await attempt.write(partial(finish.fail, run=run, reason=outcome), last=True)
        else:
            await attempt.write(partial(finish.complete, journal=outcome), last=True)
    except (Interrupted, asyncio.CancelledError):
        return False
    return True


async def _run_with_fallbacks(attempt: Attempt) -> Journal | StopReason:
    limits = attempt.spec.budgets
    clock = asyncio.get_running_loop().time
    deadline = clock() + budgets.seconds_left(limits, attempt.steps.values())
    models = [attempt.run.model, *attempt.spec.fallback_names]
    try:
        async with asyncio.timeout_at(deadline):
            while True:
                left = deadline - clock()
                choice = fallbacks.choose_model(models, limits, attempt.steps.values(), left)
                try:
                    return await _run_agent(attempt, choice, left)
                except fallbacks.CallFailed as failure:
                    await asyncio.sleep(min(failure.wait_seconds, (deadline - clock()) / 4))
    except budgets.OverBudget as over:
        return over.reason
    except TimeoutError:
        return StopReason.TIME_BUDGET
    except AgentRunError as error:
        logger.warning(
            "The model misbehaved in run %s: %s",
            attempt.run.id,
            serialization.describe_error(error),
        )
        return StopReason.MODEL_ERROR


async def _run_agent(
    attempt: Attempt, choice: fallbacks.ModelChoice, seconds: float
) -> Journal | StopReason:
    journal = Journal(attempt, choice.model)
    try:
        model = _model(attempt, journal, seconds)
    except (UserError, ImportError, ValueError) as error:
        raise await journal.unusable(error) from None
    if isinstance(model, StreamingModel) and not attempt.steps:
        await summaries.summarise_if_needed(
            attempt, choice.model, StreamingModel(model.wrapped, None, model.idle_timeout)
        )
    if isinstance(model, StreamingModel):
        await attempt.prefetch_orders()
    brief = attempt.brief
    if choice.without_history:
        brief = replace(brief, entries=(), prefetched=None)
    if isinstance(model, StreamingModel) and attempt.spec.sees_photos and not choice.without_photos:
        model.photos = await vision.load(
            attempt.run.tenant_id, attempt.run.version_id, brief, model
        )
    preview = journal.preview if attempt.run.only_suggests else None
    caller = replace(attempt.caller, is_menu=choice.model == GUIDED, preview=preview)
    unlisted = frozenset() if caller.is_menu else tools.of_no_use_to(caller, attempt.tools)
    await harness.agent_for(attempt.spec, attempt.tools, brief, JournaledRuntime).run(
        message_history=harness.build_messages(brief),
        model=model,
        model_settings=providers.settings_for(model),
        deps=harness.Deps(caller, brief, journal, unlisted),
        usage_limits=NO_USAGE_LIMITS,
    )
    return journal if journal.exchange.turns[-1].text else StopReason.MODEL_ERROR


def _model(attempt: Attempt, journal: Journal, seconds: float) -> Model:
    if journal.model == GUIDED:
        return guided_model(
            attempt.brief,
            attempt.tools,
            journal.by_call_id,
            tenant_id=attempt.caller.tenant_id,
            policy=attempt.policy,
            is_fallback=attempt.run.model != GUIDED,
        )
    idle_timeout = min(settings.MAKEGOOD_MODEL_TIMEOUT, seconds / 2)
    return StreamingModel(
        attempts.resolve_model(journal.model, attempt.credentials),
        journal.live_reply(),
        idle_timeout,
    )
