"""The tenant's own endpoints as tools. A read is called at once, and a write is only drafted."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import BaseModel

from agents.tools import drafting
from agents.tools.contract import (
    UNVERIFIED,
    Access,
    Caller,
    Commit,
    Contract,
    Observation,
    Permission,
    Shown,
    Tool,
    Undo,
)
from approvals.kinds import endpoint
from chat.models import Mode
from stores.endpoints import calls
from stores.endpoints.definition import Definition, arguments_model
from stores.interface import StoreRefused, StoreUnavailable

DRAFTS_ONLY = " This only proposes it: the customer confirms a card, and staff may have to approve."


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnTool(Tool[Any]):
    definition: Definition

    def refusal_for(self, caller: Caller) -> str:
        """The tenant's system takes our word for who the customer is."""
        return UNVERIFIED if self.needs_customer and not caller.is_verified else ""


@lru_cache(maxsize=1024)
def tool_for(definition: Definition) -> Tool[Any]:
    def prepare(caller: Caller, given: BaseModel) -> Observation | Commit:
        arguments = given.model_dump(mode="json", exclude_none=True)
        if definition.only_reads:
            return _read(definition, caller, arguments)
        request = endpoint.Call(tool=definition.name, arguments=arguments)
        return drafting.prepare(endpoint.KIND, caller, request)

    description = definition.description + ("" if definition.only_reads else DRAFTS_ONLY)
    arguments, contract = arguments_model(definition), _contract(definition)
    return OwnTool(
        definition.name, description, arguments, contract, prepare, definition=definition
    )


def _read(definition: Definition, caller: Caller, arguments: dict[str, Any]) -> Observation:
    if caller.mode == Mode.EVAL:
        return Observation.failure("The tool is not available just now.")
    email = caller.email if caller.is_verified else None
    connection = calls.connection_for(
        caller.tenant_id, definition.name, email, is_test=caller.mode != Mode.LIVE
    )
    if connection.definition != definition:
        raise StoreUnavailable("The tool was changed during the run.")
    try:
        answer = calls.call(connection, arguments)
    except StoreRefused as error:
        return Observation.failure(str(error))
    return Observation(
        result={"answer": answer},
        shown=[Shown.from_record("tool's answer", definition.name, answer)],
    )


def _contract(definition: Definition) -> Contract:
    if definition.only_reads:
        permission = Permission.ANYONE if definition.open_to_visitors else Permission.CUSTOMER
        retry, proof = "Any error.", "The tool's response."
    else:
        permission = Permission.MANDATE
        retry = (
            "Any error, with the same idempotency key."
            if definition.honours_key
            else "None: if the outcome is unclear, staff check it."
        )
        proof = "The status URL." if definition.read_back_url else "Nothing, so it shows as sent."
    return Contract(
        access=Access.READ if definition.only_reads else Access.WRITE,
        undo=Undo.IDEMPOTENT if definition.only_reads else Undo(definition.undo),
        permission=permission,
        safe_to_retry=retry,
        partial_success=definition.partial_success or "Not stated.",
        confirmed_by=proof,
        data_leaving=definition.data_leaving or "Its arguments and the customer's email address.",
    )
