"""Records each model call and tool call. A replay gets the recorded results, and repeats none."""

import asyncio
import json
from dataclasses import replace
from datetime import datetime
from typing import Any

from django.utils import timezone
from pydantic_ai import RunContext, ToolFailed
from pydantic_ai.capabilities import (
    AbstractCapability,
    WrapModelRequestHandler,
    WrapToolExecuteHandler,
)
from pydantic_ai.exceptions import IncompleteToolCall
from pydantic_ai.messages import ModelResponse, ToolCallPart
from pydantic_ai.models import ModelRequestContext

from accounts import scope
from agents.context import Call, Exchange, Turn
from agents.harness import Deps
from agents.spec import GUIDED
from agents.tools.contract import Observation
from approvals.drafts import Origin
from billing import usage
from billing.usage import Spend
from chat import feed
from chat.models import Author, Conversation
from runs import budgets, records
from runs.attempt import Attempt
from runs.models import Step, StepKind


class Journal(AbstractCapability[Deps]):
    """Steps are keyed by position: `m2` is the second model call, and `m2.t0` its first tool."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.steps = attempt.steps
        self.responses: list[ModelResponse] = []
        self.exchange = Exchange()
        self.observations: list[Observation] = []

    async def wrap_model_request(
        self,
        ctx: RunContext[Deps],
        *,
        request_context: ModelRequestContext,
        handler: WrapModelRequestHandler,
    ) -> ModelResponse:
        key = f"m{len(self.responses) + 1}"
        if key in self.steps:
            response = records.load_response(self.steps[key].output)
        else:
            response = await self._call_model(key, request_context, handler)
        if response.tool_calls and response.finish_reason == "length":
            # What is left of a cut-off call can still pass validation.
            raise IncompleteToolCall("The model's response was cut off in a tool call.")
        self.responses.append(response)
        self.exchange.turns.append(Turn(text=records.text_of(response)))
        return response

    async def _call_model(
        self, key: str, request: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        name = self.attempt.run.model
        prompt = budgets.tokens_in(records.size_of(request))
        longest = budgets.allow_model_call(
            self.attempt.spec.budgets, self.steps.values(), request.model, prompt
        )
        settings = (request.model_settings or {}) | {"max_tokens": longest}
        step = self._open(
            key, StepKind.MODEL, name, records.dump_request(request, first=key == "m1")
        )
        try:
            response = await handler(replace(request, model_settings=settings))
        except (Exception, asyncio.CancelledError) as error:
            step.key = f"{key}.x{sum(known.startswith(f'{key}.x') for known in self.steps)}"
            step.failed, step.output = True, records.dump_error(error)
            cut_short = isinstance(error, asyncio.CancelledError)
            await self._keep(
                step, budgets.estimate(request.model, prompt, 0) if cut_short else Spend()
            )
            raise
        step.output = records.dump_response(response)
        if name == GUIDED:
            spend = Spend(cost_micros=0)
        elif response.usage.input_tokens:
            spend = budgets.price(response)
        else:
            spend = budgets.estimate(request.model, prompt, budgets.tokens_in(len(step.output)))
        # The last response's text is the reply, which is posted when the run ends.
        await self._keep(
            step, spend, aside=records.text_of(response) if response.tool_calls else ""
        )
        return response

    async def _keep(self, step: Step, spend: Spend, aside: str = "") -> None:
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
            self._close(step)
            if spend.input_tokens:
                usage.record_model_call(run.id, step.key, step.name, spend)

        await asyncio.shield(scope.run(lease.tenant_id, keep))
        self.steps[step.key] = step

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Deps],
        *,
        call: ToolCallPart,
        args: dict[str, Any],
        handler: WrapToolExecuteHandler,
        **_hook: Any,
    ) -> dict[str, Any]:
        ids = [asked.tool_call_id for asked in self.responses[-1].tool_calls]
        key = f"m{len(self.responses)}.t{ids.index(call.tool_call_id)}"
        if key not in self.steps:
            budgets.allow_tool_call(self.attempt.spec.budgets, self.steps.values())
            self.steps[key] = await self._call_tool(key, call, args, handler)
        observation = Observation.model_validate_json(self.steps[key].output)
        self.observations.append(observation)
        self.exchange.turns[-1].calls.append(
            Call(
                tool=call.tool_name,
                arguments=records.arguments_of(call),
                result=observation.result,
                failed=observation.failed,
            )
        )
        if observation.failed:
            raise ToolFailed(observation.result["error"])
        return observation.result

    async def _call_tool(
        self, key: str, call: ToolCallPart, args: dict[str, Any], handler: WrapToolExecuteHandler
    ) -> Step:
        run = self.attempt.run
        step = self._open(
            key, StepKind.TOOL, call.tool_name, json.dumps(records.arguments_of(call))
        )
        step.identities = self.attempt.identities
        origin = Origin(run.id, key, run.version.agent.mandate_id, run.version_id, run.model)
        commit = await handler(args)

        def apply(conversation: Conversation) -> None:
            observation = commit(conversation, origin)
            step.output, step.failed = observation.model_dump_json(), observation.failed
            self._close(step)

        await self.attempt.write(apply)
        return step

    def _open(self, key: str, kind: StepKind, name: str, given: str) -> Step:
        return Step(run=self.attempt.run, key=key, kind=kind, name=name, input=given)

    def _close(self, step: Step) -> None:
        step.milliseconds = _milliseconds_since(step.created_at)
        step.save(force_insert=True)


def _milliseconds_since(start: datetime) -> int:
    return max(0, round((timezone.now() - start).total_seconds() * 1000))
