"""Records each model call and tool call. A replay gets the recorded results, and repeats none."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from django.utils import timezone
from pydantic_ai import RunContext, ToolFailed
from pydantic_ai.capabilities import (
    WrapModelRequestHandler,
)
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestContext

from accounts import scope
from agents.context import Call, Exchange, Turn
from agents.harness import Deps, Runtime
from agents.spec import GUIDED
from agents.tools.contract import Commit, Observation
from approvals.drafts import Origin
from billing import usage
from billing.usage import Spend
from chat import feed
from chat.models import Author, Conversation
from jobs import leases
from runs import budgets, fallbacks, records
from runs.attempt import Attempt, Interrupted
from runs.fallbacks import CallFailed, CutOff, Remedy
from runs.models import Step, StepKind

logger = logging.getLogger(__name__)

Prepare = Callable[[], Awaitable[Observation | Commit]]


class Journaled(Runtime):
    """Hands each step to its run's journal. A capability for each run would rebuild the agent."""

    async def wrap_model_request(self, ctx: RunContext[Deps], **hook: Any) -> ModelResponse:
        journal: Journal = ctx.deps.journal
        return await journal.model_step(hook["request_context"], hook["handler"])

    async def wrap_tool_execute(self, ctx: RunContext[Deps], **hook: Any) -> dict[str, Any]:
        journal: Journal = ctx.deps.journal
        return await journal.tool_step(hook["call"], partial(hook["handler"], hook["args"]))


class Journal:
    """Steps are keyed by position: `m2` is the second model call, and `m2.t0` its first tool."""

    def __init__(self, attempt: Attempt, model: str) -> None:
        self.attempt = attempt
        self.model = model
        self.steps = attempt.steps
        self.responses: list[ModelResponse] = []
        self.exchange = Exchange()
        self.observations: list[Observation] = []

    @property
    def author(self) -> str:
        """The model that wrote the latest response, which on a replay may not be this one."""
        return self.steps[f"m{len(self.responses)}"].name

    async def model_step(
        self, request: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        key = f"m{len(self.responses) + 1}"
        if key in self.steps:
            response = records.load_response(self.steps[key].output)
        else:
            response = await self._call_model(key, request, handler)
        self.responses.append(response)
        self.exchange.turns.append(Turn(text=records.text_of(response)))
        return response

    async def _call_model(
        self, key: str, request: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        if leases.draining.is_set():
            raise Interrupted
        given = records.dump_request(request, first=key == "m1")
        prompt = budgets.tokens_in(records.size_of(request))
        if self.model != GUIDED:
            if self.attempt.take_lost_call():
                lost = self._open(key, StepKind.MODEL, self.model, given)
                spend = budgets.estimate(request.model, prompt, 0)
                await self._keep_failure(
                    lost, "Its worker was lost.", Remedy.NONE, spend, billed=False
                )
            longest = budgets.allow_model_call(
                self.attempt.spec.budgets, self.steps.values(), request.model, prompt
            )
            settings = (request.model_settings or {}) | {"max_tokens": longest}
            request = replace(request, model_settings=settings)

        step, response = self._open(key, StepKind.MODEL, self.model, given), None
        try:
            response = await handler(request)
            if self.model != GUIDED and records.is_cut_off(response):
                raise CutOff
        except (Exception, asyncio.CancelledError) as error:
            if self.model == GUIDED:
                raise
            refused = records.cost_nothing(error)
            spend = Spend() if refused else budgets.spend_on(request.model, prompt, response)
            raise await self._failure(step, error, spend) from None
        step.output = records.dump_response(response)
        is_free = self.model == GUIDED
        spend = (
            Spend(cost_micros=0) if is_free else budgets.spend_on(request.model, prompt, response)
        )
        # The last response's text is the reply, which is posted when the run ends.
        await self._keep(
            step, spend, aside=records.text_of(response) if response.tool_calls else ""
        )
        return response

    async def unusable(self, error: Exception) -> BaseException:
        """The model could not even be built: its key is missing, say."""
        key = f"m{sum(key.count('.') == 0 for key in self.steps) + 1}"
        step = self._open(key, StepKind.MODEL, self.model, "[]")
        logger.warning("%s cannot be used: %s", self.model, error)
        await self._keep_failure(step, "It is not set up.", Remedy.NEXT_MODEL, Spend())
        return CallFailed()

    async def _failure(self, step: Step, error: BaseException, spend: Spend) -> BaseException:
        await self._keep_failure(step, records.cause_of(error), fallbacks.remedy_for(error), spend)
        if isinstance(error, asyncio.CancelledError):
            return error
        logger.warning("%s failed in run %s: %r", self.model, self.attempt.run.id, error)
        failures = len(fallbacks.remedies(self.steps.values(), self.model))
        return CallFailed(fallbacks.wait_before(error, failures))

    async def _keep_failure(
        self, step: Step, cause: str, remedy: Remedy, spend: Spend, *, billed: bool = True
    ) -> None:
        step.key += f".x{sum(known.startswith(f'{step.key}.x') for known in self.steps)}"
        step.failed, step.output = True, json.dumps({"error": cause, "remedy": remedy})
        await self._keep(step, spend, billed=billed)

    async def _keep(
        self, step: Step, spend: Spend, aside: str = "", *, billed: bool = True
    ) -> None:
        """The call was made, so it is recorded and counted even if the run has been stopped."""
        run, lease = self.attempt.run, self.attempt.lease
        step.input_tokens, step.output_tokens = spend.input_tokens, spend.output_tokens
        step.cost_micros = spend.cost_micros

        def keep() -> None:
            if aside:
                conversation = feed.lock(run.conversation_id)
                if self.attempt.is_running():
                    feed.say(conversation, Author.AGENT, aside, run_id=str(run.id))
            lease.verify()
            _close(step)
            if spend.input_tokens and billed:
                usage.record_model_call(run.id, step.key, step.name, spend)

        await scope.run(lease.tenant_id, keep)
        self.steps[step.key] = step

    async def tool_step(self, call: ToolCallPart, prepare: Prepare) -> dict[str, Any]:
        ids = [asked.tool_call_id for asked in self.responses[-1].tool_calls]
        key = f"m{len(self.responses)}.t{ids.index(call.tool_call_id)}"
        arguments = records.arguments_of(call)
        if key not in self.steps:
            budgets.allow_tool_call(self.attempt.spec.budgets, self.steps.values())
            step = self._open(key, StepKind.TOOL, call.tool_name, json.dumps(arguments))
            await self._call_tool(step, prepare)
        seen = Observation.model_validate_json(self.steps[key].output)
        self.observations.append(seen)
        self.exchange.turns[-1].calls.append(
            Call(tool=call.tool_name, arguments=arguments, result=seen.result, failed=seen.failed)
        )
        if seen.failed:
            raise ToolFailed(seen.result["error"])
        return seen.result

    async def _call_tool(self, step: Step, prepare: Prepare) -> None:
        attempt, run = self.attempt, self.attempt.run
        attempt.take_lost_call()  # The worker was lost here, and not in a model call.
        step.identities = attempt.identities
        prepared = await prepare()
        if isinstance(prepared, Observation):
            step.output, step.failed = prepared.model_dump_json(), prepared.failed
            await self._keep(step, Spend())
            return

        def apply(conversation: Conversation) -> None:
            origin = Origin(run.id, step.key, attempt.mandate_id, run.version_id, self.author)
            observation = prepared(conversation, origin)
            step.output, step.failed = observation.model_dump_json(), observation.failed
            _close(step)

        await attempt.write(apply)
        self.steps[step.key] = step

    def _open(self, key: str, kind: StepKind, name: str, given: str) -> Step:
        return Step(run=self.attempt.run, key=key, kind=kind, name=name, input=given)


def _close(step: Step) -> None:
    step.milliseconds = max(0, round((timezone.now() - step.created_at).total_seconds() * 1000))
    step.save()
