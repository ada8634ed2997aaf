"""Drives a run from the top, on the process's event loop. After a crash it does so again."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from pydantic_ai.exceptions import AgentRunError, UserError
from pydantic_ai.models import Model
from pydantic_ai.usage import UsageLimits

from accounts import scope
from agents import harness, providers
from agents.guided.model import guided_model
from agents.spec import GUIDED
from chat import feed
from jobs import loop
from jobs.leases import Lease
from runs import attempt as attempts
from runs import budgets, endings, stops
from runs.attempt import Attempt, Interrupted
from runs.journal import Journal
from runs.models import Stop
from runs.streaming import Streamed

logger = logging.getLogger(__name__)

MOST_ATTEMPTS = 5
# The journal does the counting: pydantic-ai's own would start from nothing on each replay.
UNCOUNTED = UsageLimits(request_limit=None)


def perform(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        attempt = attempts.begin(lease)
    if attempt:
        loop.submit(_drive(attempt)).result()


async def _drive(attempt: Attempt) -> None:
    with suppress(Interrupted, asyncio.CancelledError):
        journal = Journal(attempt)
        crashing = attempt.lease.attempt > MOST_ATTEMPTS
        if reason := Stop.CRASHED if crashing else await _converse(journal):
            await attempt.write(partial(endings.fail, attempt=attempt, reason=reason))
        else:
            await attempt.write(partial(endings.complete, journal=journal))


async def _converse(journal: Journal) -> Stop | None:
    """Why the agent could not answer, if it could not."""
    attempt = journal.attempt
    agent = harness.build(attempt.spec, may_draft=not attempt.brief.is_follow_up)
    try:
        with stops.stoppable(attempt.run.id):
            async with asyncio.timeout(
                budgets.seconds_left(attempt.spec.budgets, attempt.steps.values())
            ):
                await agent.run(
                    message_history=harness.messages(attempt.brief),
                    model=_model(attempt),
                    model_settings=None
                    if attempt.run.model == GUIDED
                    else providers.settings_for(attempt.run.model),
                    deps=harness.Deps(attempt.caller, attempt.brief),
                    capabilities=[journal],
                    usage_limits=UNCOUNTED,
                )
    except budgets.OverBudget as over:
        return over.reason
    except TimeoutError:
        return Stop.TIME_BUDGET
    except (AgentRunError, UserError) as error:
        logger.warning("The model failed in run %s: %s", attempt.run.id, error)
        return Stop.MODEL_ERROR
    return None if journal.exchange.turns[-1].text else Stop.MODEL_ERROR


def _model(attempt: Attempt) -> Model:
    run = attempt.run
    if run.model == GUIDED:
        return guided_model(attempt.brief)
    show = partial(feed.stream, run.conversation_id, run.id)
    return Streamed(providers.language_model(run.model), show)
