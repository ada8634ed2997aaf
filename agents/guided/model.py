from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any
from uuid import UUID

from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, FunctionModel

from accounts.thread_pool import FairThreadPool
from agents.context import RunBrief
from agents.guided import flows, menu, navigation, reading, standalone
from agents.guided.state import Abilities, Reply, ToolRequest, ToolResult, Tools
from agents.spec import GUIDED
from agents.tools.contract import Observation, Tool
from agents.wording import Menu
from approvals.models import PolicyRevision
from chat.languages import texts
from chat.languages.texts import paragraphs

# Reading text takes the CPU, which the event loop cannot spare.
_threads = FairThreadPool("guided", size=4, share=2)


def guided_model(
    brief: RunBrief,
    usable: Sequence[Tool[Any]],
    observed: Mapping[str, Observation],
    *,
    tenant_id: UUID,
    policy: PolicyRevision,
    is_fallback: bool,
) -> Model:
    """`observed` gains each tool call's observation, by the call's id, as the run goes on."""

    @cache
    def prepare() -> tuple[Abilities, list[navigation.Input]]:
        abilities = flows.abilities_for(usable, policy)
        messages = () if brief.is_for_staff else brief.new_messages
        return abilities, navigation.inputs_for(messages, abilities.own)

    @cache
    def prepare_standalone() -> tuple[Abilities, reading.Reading]:
        text = "\n".join(message.with_subject for message in brief.new_messages)
        typed = reading.read(text) if text else reading.Reading("")
        return flows.abilities_for(usable, policy), typed

    async def respond(messages: list[ModelMessage], _info: AgentInfo) -> ModelResponse:
        if brief.is_live_chat:
            abilities, inputs = await _threads.run(tenant_id, prepare)
            reply_with = partial(menu.reply_to, brief, inputs)
        else:
            abilities, typed = await _threads.run(tenant_id, prepare_standalone)
            reply_with = partial(standalone.reply_to, brief, typed)
        tools = Tools(abilities, _tool_results(messages, observed))
        try:
            reply = reply_with(tools)
        except ToolRequest as request:
            if request.tool in tools:
                return ModelResponse(parts=[ToolCallPart(request.tool, request.arguments)])
            reply = Reply(Menu.CANNOT())
        announces_fallback = is_fallback and brief.is_live_chat and not brief.memo
        text = paragraphs(Menu.FALLBACK(), reply.text) if announces_fallback else reply.text
        metadata = {
            "text": texts.dump(text),
            "choices": flows.menu_choices(reply.choices, abilities),
            "picker": reply.picker and reply.picker.stored(),
            "is_silent": reply.is_silent,
            "memo": reply.menu_state.model_dump(mode="json"),
        }
        english = f"{text} [{reply.citation}]" if reply.citation else str(text)
        return ModelResponse(parts=[TextPart(english)], metadata=metadata)

    return FunctionModel(respond, model_name=GUIDED)


def _tool_results(
    messages: list[ModelMessage], observed: Mapping[str, Observation]
) -> list[tuple[ToolRequest, ToolResult]]:
    """This run's tool results. Of a failed model's calls, it keeps those on an action."""
    used = []
    guided_calls: dict[str, ToolCallPart] = {}
    for message in messages:
        if isinstance(message, ModelResponse):
            calls = message.tool_calls if message.model_name == GUIDED else []
            guided_calls = {call.tool_call_id: call for call in calls}
            continue
        for part in message.parts:
            if not isinstance(part, ToolReturnPart) or part.tool_call_id not in observed:
                continue
            call, observation = guided_calls.get(part.tool_call_id), observed[part.tool_call_id]
            if call or (observation.action_id and not observation.failed):
                request = ToolRequest(part.tool_name, call.args_as_dict() if call else {})
                for_menu = {"message": observation.message, "obstacles": observation.obstacles}
                used.append((request, observation.result | for_menu))
    return used
