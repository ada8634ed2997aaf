"""Everything that an agent version fixes."""

from decimal import Decimal

from django.conf import settings
from pydantic import Field

from agents.guided.moves import MAIN
from agents.tools import TOOLS
from approvals.policy import Frozen

GUIDED = "guided"

INSTRUCTIONS = """\
You are the support agent of an online shop. Be brief, warm and exact.
Help with this shop's orders, refunds and returns, and politely decline anything else.
Look an order up before you speak of it. If several orders or items could be meant, ask which.
Before drafting a refund, learn which items it is for and what went wrong.
Put all the items of one return, exchange or item change into a single draft."""


class Budgets(Frozen):
    """The most that one run may use."""

    model_calls: int = Field(12, ge=1)
    tool_calls: int = Field(16, ge=0)
    tokens: int = Field(100_000, ge=1)
    cost: Decimal = Field(Decimal("1.00"), gt=0)  # US dollars.
    seconds: float = Field(180, gt=0)


class Spec(Frozen):
    name: str = "Support"
    instructions: str = INSTRUCTIONS
    greeting: str = "Hello! I can look up your orders, and help with refunds, returns and changes."
    suggestions: tuple[str, ...] = MAIN
    tools: tuple[str, ...] = tuple(TOOLS)
    model: str = ""  # Empty: the operator's default.
    fallback_model: str = ""  # Likewise.
    budgets: Budgets = Budgets()

    @property
    def model_name(self) -> str:
        return self.model or settings.MAKEGOOD_MODEL or GUIDED

    @property
    def fallback_names(self) -> list[str]:
        name = self.fallback_model or settings.MAKEGOOD_FALLBACK_MODEL
        return [name] if name else []
