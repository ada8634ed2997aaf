import json

from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
)
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, FunctionModel

from agents.context import Brief
from agents.guided import menu
from agents.guided.moves import Results, Say, Use
from agents.harness import PAST
from agents.spec import GUIDED

STANDING_IN = "Our AI assistant is unavailable, so this is a simple menu."


def guided_model(brief: Brief, *, standing_in: bool) -> Model:
    async def respond(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        tools = [tool.name for tool in info.function_tools]
        move = menu.next_move(brief, _results(messages), tools)
        if isinstance(move, Use):
            if move.tool in tools:
                return ModelResponse(parts=[ToolCallPart(move.tool, move.arguments)])
            move = Say("I can't do that here.")
        metadata = {
            "choices": menu.on_offer(move.choices, tools),
            "memo": move.place.model_dump(mode="json"),
        }
        is_news = standing_in and not brief.is_follow_up and not brief.memo
        text = f"{STANDING_IN}\n\n{move.text}" if is_news else move.text
        return ModelResponse(parts=[TextPart(text)], metadata=metadata)

    return FunctionModel(respond, model_name=GUIDED)


def _results(messages: list[ModelMessage]) -> Results:
    """This run's results. Of a language model's before it failed, only a draft is of use."""
    results: Results = {}
    is_ours = False
    for message in messages:
        if isinstance(message, ModelResponse):
            is_ours = message.model_name == GUIDED
            continue
        for part in message.parts:
            if not isinstance(part, ToolReturnPart) or part.tool_call_id.startswith(PAST):
                continue
            text, worked = part.model_response_str(wrap_if_error=False), part.outcome == "success"
            if is_ours or (worked and part.tool_name.startswith("draft_")):
                results[part.tool_name] = json.loads(text) if worked else {"error": text}
    return results
