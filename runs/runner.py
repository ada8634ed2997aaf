"""Drives a run from the top, on the process's event loop. Every recovery does so again."""

import asyncio
import logging
from dataclasses import replace
from functools import partial

from django.conf import settings
from pydantic_ai.exceptions import AgentRunError, UserError
from pydantic_ai.models import Model
from pydantic_ai.usage import UsageLimits

from accounts import scope
from agents import harness, providers, tools
from agents.guided.model import guided_model
from agents.spec import GUIDED
from chat import feed
from jobs import leases, loop, queue
from jobs.leases import Lease
from runs import attempt as attempts
from runs import budgets, endings, fallbacks, lifecycle, stops
from runs.attempt import Attempt, Interrupted
from runs.journal import Journal, Journaled
from runs.models import Stop
from runs.streaming import Streamed

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 5
# The journal does the counting: pydantic-ai's own would start from nothing on each replay.
UNCOUNTED = UsageLimits(request_limit=None)


def perform(lease: Lease) -> None:
    with leases.turn(lease.tenant_id), scope.tenant(lease.tenant_id):
        if lease.attempt > MOST_ATTEMPTS:
            endings.give_up(lease)
            return
        attempt = attempts.begin(lease)
    if attempt and not loop.submit(_drive(attempt)).result():
        with scope.tenant(lease.tenant_id):
            if attempt.is_running():
                queue.schedule(lifecycle.PERFORM, lease.subject)


async def _drive(attempt: Attempt) -> bool:
    """False if it was cut short: by a newer message, say, or because this worker is stopping."""
    try:
        with stops.stoppable(attempt.run.id):
            outcome = await _answer(attempt)
        if isinstance(outcome, Stop):
            await attempt.write(partial(endings.fail, run=attempt.run, reason=outcome), last=True)
        else:
            await attempt.write(partial(endings.complete, journal=outcome), last=True)
    except (Interrupted, asyncio.CancelledError):
        return False
    return True


async def _answer(attempt: Attempt) -> Journal | Stop:
    limits = attempt.spec.budgets
    clock = asyncio.get_running_loop().time
    deadline = clock() + budgets.seconds_left(limits, attempt.steps.values())
    models = [attempt.run.model, *attempt.spec.fallback_names]
    try:
        async with asyncio.timeout_at(deadline):
            while True:
                left = deadline - clock()
                choice = fallbacks.choose(models, limits, attempt.steps.values(), left)
                try:
                    return await _converse(attempt, choice, left)
                except fallbacks.CallFailed as failure:
                    await asyncio.sleep(min(failure.wait_seconds, (deadline - clock()) / 4))
    except budgets.OverBudget as over:
        return over.reason
    except TimeoutError:
        return Stop.TIME_BUDGET
    except AgentRunError as error:
        logger.warning("The model misbehaved in run %s: %s", attempt.run.id, error)
        return Stop.MODEL_ERROR


async def _converse(attempt: Attempt, choice: fallbacks.Choice, seconds: float) -> Journal | Stop:
    journal = Journal(attempt, choice.model)
    brief = replace(attempt.brief, history=()) if choice.without_history else attempt.brief
    try:
        model = _model(attempt, choice.model, seconds)
    except (UserError, ImportError, ValueError) as error:
        raise await journal.unusable(error) from None
    offered = tools.usable(attempt.spec.tools, attempt.caller.store)
    await harness.build(attempt.spec, offered, Journaled, may_draft=not brief.is_follow_up).run(
        message_history=harness.messages(brief),
        model=model,
        model_settings=None if choice.model == GUIDED else providers.settings_for(choice.model),
        deps=harness.Deps(attempt.caller, brief, journal),
        usage_limits=UNCOUNTED,
    )
    return journal if journal.exchange.turns[-1].text else Stop.MODEL_ERROR


def _model(attempt: Attempt, name: str, seconds: float) -> Model:
    run = attempt.run
    if name == GUIDED:
        return guided_model(attempt.brief, standing_in=run.model != GUIDED)
    show = partial(feed.stream, run.conversation_id, run.id)
    patience = min(settings.MAKEGOOD_MODEL_TIMEOUT, seconds / 2)
    return Streamed(providers.language_model(name), show, patience)
