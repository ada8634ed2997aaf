"""Between the model and a tool: arguments are checked going in, and results are cut coming out."""

import json
import logging
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from django.db import transaction
from pydantic import ValidationError

from accounts.errors import RequestError
from agents.tools.contract import Caller, Commit, Observation, Permission, Tool
from agents.wording import Menu
from approvals.drafting.drafts import Origin
from approvals.drafting.quotes import CannotQuote
from chat.languages.texts import Text
from chat.models import Conversation, Mode
from stores.interface import StoreRefused, StoreUnavailable

logger = logging.getLogger(__name__)

MAX_RESULT_CHARACTERS = 6000
MIN_TRUNCATED_LENGTH = 40
NOT_SIGNED_IN = "The visitor is not signed in, so nothing was looked up. Call request_sign_in."
STORE_UNAVAILABLE = (
    "The shop's system did not answer. Nothing was changed. Try once more, or hand off."
)

RawArguments = str | dict[str, Any]


def prepare(tool: Tool[Any], caller: Caller, raw: RawArguments) -> Observation | Commit:
    """Run the tool up to its writes. Model and store errors become failed observations."""
    prepared = _run_tool(tool, caller, raw)
    if isinstance(prepared, Observation):
        return _truncated(prepared)

    def commit(conversation: Conversation, origin: Origin) -> Observation:
        try:
            with transaction.atomic():
                return _truncated(prepared(conversation, origin))
        except RequestError as error:
            return _truncated(Observation.failure(_cause(error), offers_person=True))

    return commit


def _cause(error: RequestError) -> Text:
    return error.text if isinstance(error, CannotQuote) else str(error)


def _truncated(observation: Observation) -> Observation:
    return observation.model_copy(update={"result": truncate(observation.result)})


def _run_tool(tool: Tool[Any], caller: Caller, raw: RawArguments) -> Observation | Commit:
    permission = tool.contract.permission
    if permission == Permission.STAFF and caller.mode != Mode.DESK:
        return Observation.failure("Only staff can use this.")
    if permission in (Permission.CUSTOMER, Permission.MANDATE) and caller.email is None:
        return Observation.failure(NOT_SIGNED_IN).model_copy(update={"asks_sign_in": True})
    if refusal := tool.refusal_for(caller):
        return Observation.failure(refusal)
    try:
        text = raw if isinstance(raw, str) else json.dumps(raw)
        arguments = tool.arguments.model_validate_json(text or "{}")
    except ValidationError as error:
        return Observation.failure(format_errors(error))
    try:
        return tool.prepare(caller, arguments)
    except (StoreUnavailable, StoreRefused) as error:
        logger.warning("The store failed in %s: %s", tool.name, error)
        failure = Observation.failure(STORE_UNAVAILABLE, offers_person=True)
        return failure.model_copy(update={"message": Menu.STORE_UNAVAILABLE()})
    except RequestError as error:
        return Observation.failure(_cause(error))


def format_errors(error: ValidationError) -> str:
    problems = [
        f"{'.'.join(map(str, problem['loc'])) or 'arguments'}: {problem['msg']}"
        for problem in error.errors()[:5]
    ]
    return f"Invalid arguments. {'; '.join(problems)}"


def truncate(result: dict[str, Any], budget: int = MAX_RESULT_CHARACTERS) -> dict[str, Any]:
    """Halve the largest list or text until it fits, so that what is left keeps its shape."""
    if _size(result) <= budget:
        return result
    if "answer" in result:  # A tenant's own tool, of any shape.
        result = {"answer": json.dumps(result["answer"], ensure_ascii=False)[: budget * 4 // 5]}
    result = deepcopy(result) | {"cut": "Too long: part of this result is left out."}
    while _size(result) > budget:
        parts = list(_shrinkable(result))
        if not parts:
            return {"cut": result["cut"]}
        holder, key = max(parts, key=lambda part: _size(part[0][part[1]]))
        value = holder[key]
        half = value[: len(value) // 2]
        holder[key] = f"{half}…" if isinstance(value, str) else half
    return result


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _shrinkable(holder: Any) -> Iterator[tuple[Any, Any]]:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        least = MIN_TRUNCATED_LENGTH if isinstance(value, str) else 1
        if isinstance(value, str | list) and len(value) > least and key != "cut":
            yield holder, key
        if isinstance(value, dict | list):
            yield from _shrinkable(value)
