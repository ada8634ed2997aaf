"""What a tool declares, what it is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from enum import StrEnum
from functools import cache, cached_property
from typing import Any, Generic, TypeVar
from uuid import UUID

from pydantic import BaseModel, ConfigDict
from pydantic.json_schema import GenerateJsonSchema
from pydantic_ai.profiles import InlineDefsJsonSchemaTransformer

from agents.knowledge.citations import Citation
from agents.tools.proposals import Proposal
from approvals.drafting.drafts import Origin
from approvals.drafting.evidence import Evidence
from approvals.drafting.obstacles import Obstacles
from approvals.drafting.quotes import fingerprint
from approvals.kinds.base import Request
from approvals.models import PolicyRevision
from chat.languages.texts import Text
from chat.models import Conversation, Mode
from stores.interface import Ability, Store

GENEROUS_LIMIT = 200
UNVERIFIED = "Nothing was done: an email can be forged. The customer can ask in the shop's chat."
ONLY_SUGGESTS = "Nothing was done: a suggested reply cannot do this. Call hand_off if it is needed."


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


Args = TypeVar("Args", bound=BaseModel)


class Access(StrEnum):
    READ = "read"
    WRITE = "write"


class Undo(StrEnum):
    IDEMPOTENT = "idempotent"
    REVERSIBLE = "reversible"
    COMPENSATABLE = "compensatable"

    @property
    def explained(self) -> str:
        return {
            Undo.IDEMPOTENT: "No need: doing it again changes nothing more.",
            Undo.REVERSIBLE: "What it writes can be taken back.",
            Undo.COMPENSATABLE: "It cannot be taken back, only made up for.",
        }[self]


class Permission(StrEnum):
    ANYONE = "anyone"
    CUSTOMER = "a verified customer"
    MANDATE = "a verified customer, within the AI agent's policy"
    STAFF = "a member of staff"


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
    mode: Mode = Mode.LIVE
    articles: Sequence[Mapping[str, str]] = ()  # Set by an eval case. Every search returns them.
    zone: tzinfo = UTC  # The shop's, for the dates in results.
    is_menu: bool = False  # Guided mode needs no detail in a list, as it reads the order picked.
    conversation_id: UUID | None = None
    policy: PolicyRevision | None = None
    is_verified: bool = True  # False for mail, whose sender can be forged.
    # Set in a run that only suggests. It takes the place of drafting a request of this kind.
    preview: Callable[[str, Request, Evidence], "Observation"] | None = None

    @property
    def only_suggests(self) -> bool:
        return self.preview is not None

    @property
    def customer_email(self) -> str:
        assert self.email is not None, "The tool's contract must ask for a customer."
        return self.email


class Shown(BaseModel, frozen=True):
    """Something that the model was shown."""

    kind: str
    name: str
    version: str
    id: str = ""
    whose: str = ""  # A fingerprint of the customer email on the store's record.

    @classmethod
    def from_record(cls, kind: str, name: str, content: object, email: str = "") -> "Shown":
        """A store's record has no version number, so a hash of its content stands in."""
        return cls(
            kind=kind,
            name=name,
            version=fingerprint(content)[:8],
            whose=email and fingerprint(email),
        )


class Observation(BaseModel):
    """A tool call's outcome. The model gets `result`; the rest is used when the reply is posted."""

    result: dict[str, Any]
    failed: bool = False
    message: Text = ""  # What guided mode may tell the customer about this result.
    shown: list[Shown] = []
    citations: list[Citation] = []
    order_cards: list[dict[str, Any]] = []
    product_cards: list[dict[str, Any]] = []
    lists_everything: bool = False  # Its products matched no words, so none stands out.
    action_id: UUID | None = None
    obstacles: Obstacles | None = None  # For guided mode: what the order would refuse.
    asks_sign_in: bool = False
    offers_person: bool = False
    # These two are for a suggested reply.
    proposal: Proposal | None = None
    note_for_staff: str = ""

    @classmethod
    def failure(cls, message: Text, *, offers_person: bool = False) -> "Observation":
        result = {"error": str(message)}
        return cls(result=result, failed=True, message=message, offers_person=offers_person)


# A tool's writes. The runtime calls it under the conversation's lock, and journals it atomically.
Commit = Callable[[Conversation, Origin], Observation]


@dataclass(frozen=True, eq=False)
class Tool(Generic[Args]):
    name: str
    description: str
    arguments: type[Args]
    contract: Contract
    prepare: Callable[[Caller, Args], Observation | Commit]  # Runs outside any transaction.
    needs: Ability | None = None  # What the store must support for this tool to be offered.
    arguments_need: Mapping[str, Ability] = field(default_factory=dict)  # And for each of these.
    hidden: frozenset[str] = frozenset()  # Arguments that the schema leaves out.

    @property
    def is_draft(self) -> bool:
        return self.contract.permission == Permission.MANDATE

    @property
    def needs_customer(self) -> bool:
        return self.is_draft or self.contract.permission == Permission.CUSTOMER

    def refusal_for(self, caller: Caller) -> str:
        """Why it cannot be used in this turn, if it cannot."""
        acts_at_once = self.contract.access == Access.WRITE and not self.is_draft
        if not (acts_at_once and self.needs_customer):
            return ""
        if not caller.is_verified:
            return UNVERIFIED
        return ONLY_SUGGESTS if caller.only_suggests else ""

    @cached_property
    def schema(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema(schema_generator=LeanSchema)
        for name in self.hidden:
            del schema["properties"][name]
        return InlineDefsJsonSchemaTransformer(schema).walk()

    def for_store(self, store: Store) -> "Tool[Args]":
        needs = self.arguments_need.items()
        hidden = frozenset(name for name, ability in needs if ability not in store.abilities)
        return _without(self, hidden) if hidden else self


@cache  # So that the agents that are built from it are cached too.
def _without(tool: Tool[Args], hidden: frozenset[str]) -> Tool[Args]:
    return replace(tool, hidden=hidden)


class LeanSchema(GenerateJsonSchema):
    """Leaves out what a model does not need, because every request carries every schema."""

    def generate_inner(self, schema: Any) -> dict[str, Any]:
        inner = super().generate_inner(schema)
        return {key: value for key, value in inner.items() if not _is_noise(key, value)}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return {k: v for k, v in super().default_schema(schema).items() if v is not None}


def _is_noise(keyword: str, value: Any) -> bool:
    """Whether it is a limit that no sensible call comes near. Validation still applies it."""
    if keyword in ("minLength", "minItems"):
        return bool(value == 1)
    return keyword in ("maxLength", "maxItems") and value >= GENEROUS_LIMIT


def description_for(function: Callable[..., object]) -> str:
    return " ".join((function.__doc__ or "").split())


def tool(
    arguments: type[Args], contract: Contract, needs: Ability | None = None
) -> Callable[[Callable[[Caller, Args], Observation | Commit]], Tool[Args]]:
    """Declare a tool. The function's docstring tells the model when to use it."""

    def declare(prepare: Callable[[Caller, Args], Observation | Commit]) -> Tool[Args]:
        return Tool(prepare.__name__, description_for(prepare), arguments, contract, prepare, needs)

    return declare
