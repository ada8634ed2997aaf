"""A draft that a suggested reply only proposes. It holds nothing until staff send the reply."""

from typing import Any
from uuid import UUID

from pydantic import BaseModel

from approvals.cards import Card
from approvals.kinds import KINDS
from approvals.kinds.base import Request


class Proposal(BaseModel):
    id: UUID  # The model knows it as the action's id.
    step: str  # The tool call that made it, and the model that asked.
    model: str
    kind: str
    arguments: dict[str, Any]
    # What it came to at the time.
    card: Card
    needs_approval: bool
    replaces: list[str] = []  # The titles of the unconfirmed requests that it would replace.

    @property
    def request(self) -> Request:
        request: Request = KINDS[self.kind].request.model_validate(self.arguments)
        return request
