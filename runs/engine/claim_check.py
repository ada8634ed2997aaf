"""The claim check, against what one run knows."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, partial

from accounts.thread_pool import FairThreadPool
from agents.claims import checking, extraction
from agents.claims.evidence import Evidence, Fact, action_fact, order_facts
from agents.claims.references import Texts
from agents.context import Exchange, SystemNotice, ToolCall, UserMessage
from approvals.kinds import KINDS
from approvals.states import State
from runs.engine.attempt import Attempt
from runs.models import Step, StepKind

_threads = FairThreadPool("claims", size=4, share=2)


class ClaimCheck:
    def __init__(self, attempt: Attempt, exchange: Exchange) -> None:
        """`exchange` is the run's own, which grows as it goes on."""
        self.attempt, self.exchange = attempt, exchange
        # A sentence is checked as it streams, and again in the whole reply.
        self._read = cache(extraction.read)
        self._evidence, self._calls_in_evidence = Evidence(), -1

    async def step_for(self, key: str, text: str) -> Step | None:
        """An unsaved step whose output lists the held sentences, or None if nothing is claimed."""
        if self.attempt.brief.is_for_staff:
            return None
        held = await self.unsupported(text)
        sentences = [sentence.strip() for sentence in extraction.sentences(text)]
        claims = [s for s in sentences if self._read(s).claims or self._read(s).references]
        if not claims:
            return None
        step = Step(run=self.attempt.run, key=key, kind=StepKind.CHECK, name="claims")
        step.input, step.output = json.dumps(claims), json.dumps({"held": held})
        step.failed = bool(held)
        return step

    async def unsupported(self, text: str) -> list[str]:
        if self.attempt.brief.is_for_staff or not text:
            return []
        calls = _calls(self.exchange)
        if len(calls) != self._calls_in_evidence:
            self._evidence, self._calls_in_evidence = self._gather(calls), len(calls)
        check = partial(checking.unsupported_sentences, text, self._evidence, self._read)
        return await _threads.run(self.attempt.lease.tenant_id, check)

    def _gather(self, new_calls: list[ToolCall]) -> Evidence:
        brief = self.attempt.brief
        calls = [*(call for past in brief.exchanges for call in _calls(past)), *new_calls]
        opened = [call.result for call in calls if call.tool == "get_order"]
        searches = [call.result for call in calls if call.tool == "search_orders"]
        listed = [order for result in searches for order in result.get("orders", ())]
        orders = (*brief.recent_orders, *listed, *opened)
        facts = dict.fromkeys(fact for order in orders for fact in order_facts(order))
        return Evidence(
            facts=[*self._requests(new_calls), *facts],
            trusted=Texts(self._trusted(calls)),
            hearsay=Texts(self._hearsay(calls)),
            named_orders={fact.order for order in opened for fact in order_facts(order)},
        )

    def _requests(self, new_calls: list[ToolCall]) -> list[Fact]:
        """The cards as the run found them, and what its own calls have made of them since."""
        brief = self.attempt.brief
        facts = {
            str(card.id): action_fact(
                card.kind, card.order_number, card.state, card.amount, str(card.title)
            )
            for card in (*brief.news, *brief.requests)
        }
        # A tenant's tool cannot forge this key: its response is nested under "answer".
        for call in (call for call in new_calls if "action_id" in call.result):
            result, kind = call.result, call.tool.removeprefix("draft_")
            for id in facts.keys() & {one["action_id"] for one in result.get("replaced", ())}:
                facts[id] = replace(facts[id], state=State.WITHDRAWN, is_from_this_run=True)
            made = facts.get(result["action_id"]) or action_fact(
                kind if kind in KINDS and kind != call.tool else "tool",
                result.get("order", ""),
                result["state"],
                result.get("amount", "0"),
                result["summary"],
            )
            facts[result["action_id"]] = replace(made, state=result["state"], is_from_this_run=True)
        return list(facts.values())

    def _trusted(self, calls: list[ToolCall]) -> Iterator[str]:
        attempt, brief = self.attempt, self.attempt.brief
        yield from (attempt.spec.instructions, attempt.spec.procedures, brief.shop)
        yield from (tool.description for tool in attempt.tools)
        yield from _values([attempt.caller.email, *brief.recent_orders])
        for card in (*brief.news, *brief.requests):
            yield from _values([card.model_dump(mode="json"), str(card.sentence)])
        # Staff's messages are among these, quoted as JSON. The notes and the summary are not.
        notices = (entry.text for _, entry in brief.entries if isinstance(entry, SystemNotice))
        yield from (notice.replace("\\n", "\n") for notice in notices)
        yield from _values([call.result for call in calls if not call.failed])
        for exchange in (*brief.exchanges, self.exchange):
            yield from (citation.url for citation in exchange.citations)

    def _hearsay(self, calls: list[ToolCall]) -> Iterator[str]:
        brief = self.attempt.brief
        yield from (brief.memory, brief.summary)
        for entry in (*brief.history, *brief.new_messages):
            if isinstance(entry, UserMessage):
                yield entry.with_subject
            elif isinstance(entry, Exchange):
                yield from (turn.text for turn in entry.turns)
        # An error may only echo what the model made up.
        yield from _values([call.result for call in calls if call.failed])


def _calls(exchange: Exchange) -> list[ToolCall]:
    return [call for turn in exchange.turns for call in turn.calls]


def _values(data: object) -> Iterator[str]:
    """Not JSON, whose escapes would run into the links and codes beside them."""
    if isinstance(data, Mapping):
        data = list(data.values())
    if isinstance(data, list | tuple):
        for item in data:
            yield from _values(item)
    elif data is not None:
        yield str(data)
