import json

from pydantic_ai.messages import (
    ModelMessage,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, FunctionModel

from agents.context import Brief
from agents.guided import menu
from agents.spec import GUIDED


def guided_model(brief: Brief) -> Model:
    async def respond(messages: list[ModelMessage], info: AgentInfo) -> ModelResponse:
        move = menu.next_move(brief, _results(messages))
        if isinstance(move, menu.Use):
            if any(tool.name == move.tool for tool in info.function_tools):
                return ModelResponse(parts=[ToolCallPart(move.tool, move.arguments)])
            move = menu.Say("I can't do that here.")
        metadata = {"choices": list(move.choices), "memo": move.place.model_dump(mode="json")}
        return ModelResponse(parts=[TextPart(move.text)], metadata=metadata)

    return FunctionModel(respond, model_name=GUIDED)


def _results(messages: list[ModelMessage]) -> menu.Results:
    results: menu.Results = {}
    for part in (part for message in messages for part in message.parts):
        if isinstance(part, UserPromptPart):
            results = {}
        elif isinstance(part, ToolReturnPart):
            text = part.model_response_str(wrap_if_error=False)
            results[part.tool_name] = (
                json.loads(text) if part.outcome == "success" else {"error": text}
            )
    return results
