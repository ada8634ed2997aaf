"""What the menu can do next, and where it keeps its place."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel

from agents.guided.words import Intent
from approvals.policy import Category

PERSON = "Talk to a person"
CANCEL = "Cancel this order"
MAIN = ("Where is my order?", "I'd like a refund", "Return an item", "Cancel an order", PERSON)

Results = dict[str, dict[str, Any]]  # This run's, by tool.


class Place(BaseModel):
    """Where the customer is in the menu, carried from one run to the next."""

    intent: Intent | None = None
    asked: Literal["order", "items", "reason"] | None = None
    offered: tuple[str, ...] = ()
    order: str | None = None
    about: str = ""  # What they have said that may name the items.
    amount: Decimal | None = None
    reason: str = ""
    category: Category | None = None


@dataclass(frozen=True)
class Say:
    text: str
    choices: tuple[str, ...] = MAIN
    place: Place = field(default_factory=Place)


@dataclass(frozen=True)
class Use:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
