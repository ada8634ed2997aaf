"""Records each model call and tool call. A replay gets the recorded results, and repeats none."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic_ai import RunContext, ToolFailed
from pydantic_ai.capabilities import WrapModelRequestHandler
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import ModelRequestContext

from agents import harness, pricing
from agents.claims import checking
from agents.context import Exchange, SystemNotice, ToolCall, Turn
from agents.harness import Deps, Runtime
from agents.knowledge import citations
from agents.spec import GUIDED
from agents.tools.contract import Commit, Observation
from agents.wording import Assistant
from approvals.drafting.drafts import Origin
from approvals.drafting.evidence import Evidence
from approvals.kinds.base import Request
from billing.usage import Spend
from chat import feed
from chat.languages.texts import Text, join, paragraphs
from chat.models import Author, Conversation
from jobs import leases
from runs.engine import budgets, fallbacks, previews, serialization
from runs.engine.attempt import Attempt, Interrupted
from runs.engine.claim_check import ClaimCheck
from runs.engine.draft_replies import DraftReplies
from runs.engine.fallbacks import CallFailed, Remedy
from runs.engine.live_reply import LiveReply
from runs.engine.steps import StepRecorder
from runs.engine.streaming import StreamingModel
from runs.models import Step, StepKind
from runs.reporting import causes

logger = logging.getLogger(__name__)

Prepare = Callable[[], Awaitable[Observation | Commit]]


class JournaledRuntime(Runtime):
    """Passes each step to the run's journal. A capability per run would defeat the agent cache."""

    async def wrap_model_request(self, ctx: RunContext[Deps], **hook: Any) -> ModelResponse:
        journal: Journal = ctx.deps.journal
        return await journal.model_step(hook["request_context"], hook["handler"])

    async def wrap_tool_execute(self, ctx: RunContext[Deps], **hook: Any) -> dict[str, Any]:
        journal: Journal = ctx.deps.journal
        return await journal.tool_step(hook["call"], partial(hook["handler"], hook["args"]))


class Journal:
    """Steps are keyed by position: `m2` is the second model call, and `m2.t0` its first tool."""

    def __init__(self, attempt: Attempt, model: str) -> None:
        self.attempt, self.recorder = attempt, StepRecorder(attempt)
        self.model, self.rates = model, attempt.rates_for(model)
        self.steps = attempt.steps
        self.responses: list[ModelResponse] = []
        self.exchange = Exchange()
        self.claims = ClaimCheck(attempt, self.exchange)
        self.drafts = DraftReplies(attempt, self.claims)
        self.observations: list[Observation] = []
        self.by_call_id: dict[str, Observation] = {}
        self.corrected_reply: Text = ""  # Set if code has added a sentence, which is translated.
        self.tool_key = ""  # Of the tool call under way. They run one at a time.

    @property
    def author(self) -> str:
        """The model that wrote the latest response, which on a replay may not be this one."""
        return self.steps[f"m{len(self.responses)}"].name

    def live_reply(self) -> LiveReply:
        return LiveReply(self.attempt.show_text, self.claims.unsupported)

    async def model_step(
        self, request: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        if last_word := await self._reply_beside_cards():
            return last_word
        response, held = await self._respond(request, handler)
        if held and not response.tool_calls:
            retry_notice = SystemNotice(
                checking.RETRY_PROMPT.format(
                    held=json.dumps("".join(held).strip(), ensure_ascii=False)
                )
            )
            messages = [
                *request.messages,
                response,
                ModelRequest(parts=[harness.prompt_part(retry_notice)]),
            ]
            response, held = await self._respond(
                replace(request, messages=messages), _request_directly
            )
        if self._is_drafting(response, self.author):
            self.exchange.turns.append(Turn(text=""))
            return response
        if held:
            rest = self.drafts.without_repeats(checking.remove_sentences(response.text or "", held))
            text_parts = []
            if not response.tool_calls:
                notice = Assistant.UNCONFIRMED()
                self._correct(join(notice, citations.without_marks(rest).strip()))
                text_parts = [TextPart(f"{notice} {rest}")]
            kept = [part for part in response.parts if not isinstance(part, TextPart)]
            response = replace(response, parts=[*kept, *text_parts])
        text = serialization.response_text(response)
        if self.drafts.texts and not response.tool_calls:
            text = "\n\n".join([*self.drafts.texts, self.drafts.without_repeats(text)]).strip()
        self.exchange.turns.append(Turn(text=text))
        return response

    def _is_drafting(self, response: ModelResponse, author: str) -> bool:
        return author != GUIDED and self.drafts.has_draft(response)

    async def _reply_beside_cards(self) -> ModelResponse | None:
        """The turn's last response, if the one before has made its cards and said all there is."""
        if not (self.responses and self._is_drafting(self.responses[-1], self.author)):
            return None
        count, response = len(self.responses), self.responses[-1]
        has_cards = await self.drafts.settle(f"m{count}", response, self.by_call_id)
        if not (has_cards and self.drafts.may_end_turn(response)):
            return None
        text = "\n\n".join(self.drafts.texts)
        if self.drafts.additions:
            self._correct(added := join(*self.drafts.additions))
            text = f"{text}\n\n{added}".strip()
        self.attempt.is_showing_text = False
        self.exchange.turns.append(Turn(text=text))
        return ModelResponse(parts=[TextPart(text)])

    def _correct(self, ending: Text) -> None:
        self.corrected_reply = paragraphs(*map(citations.without_marks, self.drafts.texts), ending)

    async def _respond(
        self, request: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> tuple[ModelResponse, list[str]]:
        """The next response, recorded or new, and the sentences that the claim check held back."""
        key = f"m{len(self.responses) + 1}"
        if key in self.steps:
            response = serialization.load_response(self.steps[key].output)
        else:
            response = await self._call_model(key, request, handler)
        self.responses.append(response)
        check = self.steps.get(f"{key}.check")
        return response, json.loads(check.output)["held"] if check else []

    async def _call_model(
        self, key: str, request: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        if leases.draining.is_set():
            raise Interrupted
        step_input = serialization.dump_request(request, first=key == "m1")
        prompt_tokens = pricing.estimate_tokens(serialization.request_size(request))
        if self.model != GUIDED:
            request = await self._within_budget(key, request, step_input, prompt_tokens)

        await self.attempt.confirm_lease()

        step = self.recorder.open(key, StepKind.MODEL, self.model, step_input)
        try:
            response = await handler(request)
        except (Exception, asyncio.CancelledError) as error:
            # Guided mode has nothing to fall back to.
            if not isinstance(request.model, StreamingModel):
                raise
            received = request.model.pop_partial_response()
            spend = pricing.spend_for_failure(
                request.model, self.rates, prompt_tokens, received, error
            )
            raise await self._failure(step, error, spend) from None
        step.output, spend = serialization.dump_response(response), Spend(cost_micros=0)
        check, post_text, text = None, None, serialization.response_text(response)
        if self.model != GUIDED:
            spend = pricing.spend_for(request.model, self.rates, prompt_tokens, response)
        if not self._is_drafting(response, self.model):
            self.attempt.is_showing_text = False  # A stored message will replace the streamed text.
            if self.model != GUIDED:
                try:
                    check = await self.claims.step_for(f"{key}.check", response.text or "")
                except asyncio.CancelledError as error:  # The call is paid for all the same.
                    raise await self._failure(step, error, spend) from None
            # Text beside any other call is posted now. The final reply is posted when the run ends.
            is_postable = self.attempt.brief.is_live_chat and not (check and check.failed)
            if response.tool_calls and text and is_postable:
                post_text = partial(self._post_interim_text, text=text)
        expects_more = bool(response.tool_calls) and not self.drafts.may_end_turn(response)
        await self.recorder.save(step, spend, post_text, check=check, expects_more=expects_more)
        return response

    async def _within_budget(
        self, key: str, request: ModelRequestContext, step_input: str, prompt_tokens: int
    ) -> ModelRequestContext:
        if self.attempt.pop_lost_call():
            lost = self.recorder.open(key, StepKind.MODEL, self.model, step_input)
            spend = pricing.spend_for(request.model, self.rates, prompt_tokens, None)
            await self.recorder.save_failure(
                lost, "The worker was lost during this call.", Remedy.NONE, spend, billed=False
            )
        max_tokens = budgets.check_model_call(
            self.attempt.spec.budgets, self.steps.values(), request.model, self.rates, prompt_tokens
        )
        if limit := await self.recorder.reserve(
            self.model, request.model, prompt_tokens, max_tokens
        ):
            refused = self.recorder.open(key, StepKind.MODEL, self.model, step_input)
            await self.recorder.save_failure(
                refused, limit.text, Remedy.NEXT_MODEL, Spend(), cause=limit.code
            )
            raise CallFailed
        settings = (request.model_settings or {}) | {"max_tokens": max_tokens}
        return replace(request, model_settings=settings)

    def _post_interim_text(self, conversation: Conversation, text: str) -> None:
        text = citations.without_marks(text)
        feed.post_message(conversation, Author.AGENT, text, run_id=str(self.attempt.run.id))

    async def unusable(self, error: Exception) -> BaseException:
        """Record that the model could not be built, for example because its key is missing."""
        key = f"m{sum(key.count('.') == 0 for key in self.steps) + 1}"
        step = self.recorder.open(key, StepKind.MODEL, self.model, "[]")
        logger.warning("%s cannot be used: %s", self.model, error)
        await self.recorder.save_failure(
            step, "It is not set up.", Remedy.NEXT_MODEL, Spend(), cause="not_set_up"
        )
        return CallFailed()

    async def _failure(self, step: Step, error: BaseException, spend: Spend) -> BaseException:
        remedy = fallbacks.remedy_for(error)
        await self.recorder.save_failure(
            step, serialization.describe_error(error), remedy, spend, cause=causes.code_for(error)
        )
        if isinstance(error, asyncio.CancelledError):
            return error
        await self.attempt.clear_text()
        cause = serialization.loggable_error(self.model, error)
        logger.warning("%s failed in run %s: %s", self.model, self.attempt.run.id, cause)
        failures = len(fallbacks.remedies(self.steps.values(), self.model))
        return CallFailed(fallbacks.backoff_seconds(error, failures))

    async def tool_step(self, call: ToolCallPart, prepare: Prepare) -> dict[str, Any]:
        ids = [asked.tool_call_id for asked in self.responses[-1].tool_calls]
        key = f"m{len(self.responses)}.t{ids.index(call.tool_call_id)}"
        arguments = serialization.call_arguments(call)
        if key not in self.steps:
            budgets.check_tool_call(self.attempt.spec.budgets, self.steps.values())
            step = self.recorder.open(key, StepKind.TOOL, call.tool_name, json.dumps(arguments))
            await self._call_tool(step, prepare)
        observation = Observation.model_validate_json(self.steps[key].output)
        self.observations.append(observation)
        self.by_call_id[call.tool_call_id] = observation
        self.exchange.shown += observation.shown
        self.exchange.citations += observation.citations
        self.exchange.turns[-1].calls.append(
            ToolCall(
                tool=call.tool_name,
                arguments=arguments,
                result=observation.result,
                failed=observation.failed,
            )
        )
        if observation.failed:
            raise ToolFailed(observation.result["error"])
        return observation.result

    async def _call_tool(self, step: Step, prepare: Prepare) -> None:
        attempt, self.tool_key = self.attempt, step.key
        step.identities = attempt.identities
        prepared = await prepare()
        # A draft that failed is kept too. Replayed, it could succeed and hide a lost model call.
        if isinstance(prepared, Observation) and step.name not in self.drafts.draft_tools:
            step.output, step.failed = prepared.model_dump_json(), prepared.failed
            self.recorder.defer_save(step)
            return
        attempt.pop_lost_call()  # Any earlier crash was in this tool call, not in a model call.

        def apply(conversation: Conversation) -> None:
            origin = self._origin(step.key)
            observation = prepared(conversation, origin) if callable(prepared) else prepared
            step.output, step.failed = observation.model_dump_json(), observation.failed
            self.recorder.close(step)

        await attempt.write(apply)
        self.steps[step.key] = step

    def preview(self, kind: str, request: Request, found: Evidence) -> Observation:
        origin, earlier = self._origin(self.tool_key), previews.standing(self.observations)
        return previews.preview(self.attempt, origin, earlier, kind, request, found)

    def _origin(self, key: str) -> Origin:
        attempt, run = self.attempt, self.attempt.run
        return Origin(
            run.id, key, attempt.mandate_id, run.version_id, self.author, None, attempt.protected
        )


async def _request_directly(request: ModelRequestContext) -> ModelResponse:
    """For a second request in one step: pydantic-ai's handler can be called only once."""
    settings, parameters = request.model_settings, request.model_request_parameters
    return await request.model.request(request.messages, settings, parameters)
