"""What a tool declares, what it is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel, ConfigDict

from approvals.drafts import Origin
from chat.models import Conversation
from stores.interface import Store


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


Args = TypeVar("Args", bound=Arguments)


class Access(StrEnum):
    READ = "read"
    WRITE = "write"


class Undo(StrEnum):
    IDEMPOTENT = "idempotent"
    REVERSIBLE = "reversible"
    COMPENSATABLE = "compensatable"


class Permission(StrEnum):
    ANYONE = "anyone"
    CUSTOMER = "a verified customer"
    MANDATE = "a verified customer, and the agent's mandate"


@dataclass(frozen=True, kw_only=True)
class Contract:
    access: Access
    undo: Undo
    permission: Permission
    safe_to_retry: str
    partial_success: str
    confirmed_by: str
    data_leaving: str


@dataclass(frozen=True)
class Caller:
    """Who a tool acts for. It comes from the conversation, never from an argument."""

    tenant_id: UUID
    email: str | None
    store: Store

    @property
    def customer_email(self) -> str:
        assert self.email is not None, "The tool's contract must ask for a customer."
        return self.email


class Observation(BaseModel):
    """`result` is for the model. The rest is for the customer, once the reply is whole."""

    result: dict[str, Any]
    failed: bool = False
    order_cards: list[dict[str, Any]] = []
    action_id: UUID | None = None
    asks_sign_in: bool = False
    offers_person: bool = False

    @classmethod
    def failure(cls, message: str, *, offers_person: bool = False) -> "Observation":
        return cls(result={"error": message}, failed=True, offers_person=offers_person)


# A tool's writes. The runtime calls it under the conversation's lock, and journals it atomically.
Commit = Callable[[Conversation, Origin], Observation]


@dataclass(frozen=True)
class Tool(Generic[Args]):
    name: str
    description: str
    arguments: type[Args]
    contract: Contract
    prepare: Callable[[Caller, Args], Observation | Commit]  # Runs outside any transaction.

    @cached_property
    def schema(self) -> dict[str, Any]:
        return self.arguments.model_json_schema()


def tool(
    arguments: type[Args], contract: Contract
) -> Callable[[Callable[[Caller, Args], Observation | Commit]], Tool[Args]]:
    """Declare a tool. The function's docstring tells the model when to use it."""

    def declare(prepare: Callable[[Caller, Args], Observation | Commit]) -> Tool[Args]:
        description = " ".join((prepare.__doc__ or "").split())
        return Tool(prepare.__name__, description, arguments, contract, prepare)

    return declare
