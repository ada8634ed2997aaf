"""Saves a run's steps. Each commits together with its usage and its side effects."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.utils import timezone
from pydantic_ai.models import Model

from agents import pricing
from agents.spec import GUIDED
from billing import quotas, usage
from billing.causes import Cause
from billing.usage import Spend
from chat import feed
from chat.models import Conversation, Mode
from runs.engine.attempt import Attempt
from runs.engine.fallbacks import Remedy
from runs.models import Step, StepKind

POLL_SECONDS = 0.5
MAX_WAIT_SHARE = 0.2  # Of the run's time budget.


class StepRecorder:
    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        # The run's total cost that its hold covers, if the hold is for more than one call.
        self.reserved_up_to: int | None = None

    def open(self, key: str, kind: StepKind, name: str, step_input: str) -> Step:
        return Step(run=self.attempt.run, key=key, kind=kind, name=name, input=step_input)

    def close(self, step: Step) -> None:
        _set_duration(step)
        self.attempt.save_steps(step)

    def defer_save(self, step: Step) -> None:
        """Save a read-only step with the next commit. A crash before then only repeats the read."""
        _set_duration(step)
        self.attempt.unsaved.append(step)
        self.attempt.steps[step.key] = step

    async def reserve(
        self, name: str, model: Model, prompt_tokens: int, reply_tokens: int
    ) -> Cause | None:
        """Reserve quota for the call's maximum cost. Returns the limit that forbids it, if any."""
        attempt, rates = self.attempt, self.attempt.rates_for(name)
        micros = pricing.max_cost_micros(model, rates, prompt_tokens, reply_tokens)
        is_run = attempt.brief.is_billable and attempt.caller.mode == Mode.LIVE
        # A call seldom costs near its maximum, so as much again covers most runs' later calls.
        spare = micros if attempt.is_limited else 0
        is_priced = pricing.is_priced(model, rates)
        call = quotas.Call(attempt.run.id, name, micros, is_run, is_priced, spare)
        spent = sum(step.spend.counted_micros for step in attempt.steps.values())
        if not self._must_reserve(call, spent):
            return None

        def hold(_conversation: Conversation, **options: bool) -> Cause | None:
            cause = quotas.reserve(call, **options)
            has_spare = spare and quotas.held_micros(call.run_id) > micros
            self.reserved_up_to = spent + micros + spare if has_spare else None
            return cause

        attempt.may_hold_quota = True
        # An eval may wait for quota: its cases run in parallel, and no customer is waiting.
        polls = int(attempt.spec.budgets.seconds * MAX_WAIT_SHARE / POLL_SECONDS)
        for _ in range(polls if attempt.caller.mode == Mode.EVAL else 0):
            with suppress(quotas.QuotaBusy):
                return await attempt.write(partial(hold, may_wait=True))
            await asyncio.sleep(POLL_SECONDS)
        return await attempt.write(hold)

    def _must_reserve(self, call: quotas.Call, spent: int) -> bool:
        attempt, at_most = self.attempt, spent + call.micros
        if self.reserved_up_to is not None:
            return at_most > self.reserved_up_to
        assert attempt.account is not None
        return attempt.is_limited or (
            quotas.counts_towards_ceilings(call, attempt.account)
            and at_most > attempt.unreserved_micros
        )

    async def save(
        self,
        step: Step,
        spend: Spend,
        effect: Callable[[Conversation], object] | None = None,
        *,
        check: Step | None = None,
        billed: bool = True,
        expects_more: bool = False,
    ) -> None:
        """The call was made, so it is recorded and counted even if the run has been stopped."""
        attempt, steps = self.attempt, [step, check] if check else [step]
        step.input_tokens, step.output_tokens = spend.input_tokens, spend.output_tokens
        step.cost_micros = spend.cost_micros
        if attempt.run.model == GUIDED and expects_more and not effect:
            self.defer_save(step)  # The menu is free, so repeating it is harmless.
            return
        keeps_hold = expects_more and self.reserved_up_to is not None

        def commit() -> None:
            if effect:
                conversation = feed.lock(attempt.run.conversation_id)
                if attempt.is_running():
                    effect(conversation)
            attempt.lease.verify()
            for finished in steps:
                _set_duration(finished)
            attempt.save_steps(*steps)
            if attempt.may_hold_quota and not keeps_hold:
                quotas.release_call(attempt.run.id)
            if spend.input_tokens and billed:
                usage.record_model_call(attempt.run.id, step.key, step.name, spend, attempt.account)
            elif not billed:
                usage.record_lost_call(step.name, spend)

        await attempt.transact(commit)
        if not keeps_hold:
            attempt.may_hold_quota, self.reserved_up_to = False, None
        attempt.steps |= {finished.key: finished for finished in steps}

    async def save_failure(
        self,
        step: Step,
        error: str,
        remedy: Remedy,
        spend: Spend,
        *,
        cause: str = "",
        billed: bool = True,
    ) -> None:
        """`cause` is a code from `runs.reporting.causes`."""
        step.key += f".x{sum(key.startswith(f'{step.key}.x') for key in self.attempt.steps)}"
        output = {"error": error, "remedy": remedy} | ({"cause": cause} if cause else {})
        step.failed, step.output = True, json.dumps(output)
        await self.save(step, spend, billed=billed)


def _set_duration(step: Step) -> None:
    step.milliseconds = max(0, round((timezone.now() - step.created_at).total_seconds() * 1000))
