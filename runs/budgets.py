"""Hard limits on a run, counted from its journal, so that a restart does not reset them."""

from collections.abc import Collection, Iterable
from decimal import Decimal
from functools import lru_cache

from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model
from pydantic_ai.usage import RequestUsage

from agents.providers import Rates
from agents.spec import Budgets
from billing.usage import ASSUMED_INPUT, ASSUMED_OUTPUT, Spend, dollars
from runs import records
from runs.models import Step, StepKind, Stop

LONGEST_REPLY = 4096
SHORTEST_REPLY = 64
MOST_BELIEVED = 10**8
CHARACTERS_A_TOKEN = 3  # On the low side, so that an estimate errs towards stopping.


class OverBudget(Exception):
    def __init__(self, reason: Stop) -> None:
        self.reason = reason


def tokens_in(characters: int) -> int:
    return characters // CHARACTERS_A_TOKEN


def _price(response: ModelResponse, rates: Rates | None) -> Spend:
    given, written = response.usage.input_tokens, response.usage.output_tokens
    if rates:
        return Spend(given, written, round(given * rates.input + written * rates.output))
    try:
        cost = int((response.cost().total_price * 10**6).to_integral_value())
    except (LookupError, ValueError):
        cost = None
    return Spend(given, written, cost)


def _estimate(provider: str, model: str, rates: Rates | None, prompt: int, reply: int) -> Spend:
    usage = RequestUsage(input_tokens=prompt, output_tokens=reply)
    return _price(ModelResponse([], usage=usage, model_name=model, provider_name=provider), rates)


_recall_estimate = lru_cache(maxsize=1024)(_estimate)


def _most_it_costs(
    provider: str, model: str, rates: Rates | None, prompt: int, reply: int
) -> Decimal:
    return dollars(_recall_estimate(provider, model, rates, prompt, reply).cost_micros or 0)


def most_micros(model: Model, rates: Rates | None, prompt: int, reply: int) -> int:
    """With room for a prompt that has twice the tokens that its length suggests."""
    rounded = -(-2 * prompt // 256) * 256
    cost = _recall_estimate(model.system, model.model_name, rates, rounded, reply).cost_micros
    return rounded * ASSUMED_INPUT + reply * ASSUMED_OUTPUT if cost is None else cost


def spend_on(
    model: Model, rates: Rates | None, prompt: int, response: ModelResponse | None
) -> Spend:
    """The provider's count or, where it gave none that can be believed, an estimate."""
    usage = response.usage if response else RequestUsage()
    if (
        response
        and 0 < usage.input_tokens < MOST_BELIEVED
        and 0 <= usage.output_tokens < MOST_BELIEVED
    ):
        return _price(response, rates)
    reply = tokens_in(len(str(response.parts))) if response else 0
    return _estimate(model.system, model.model_name, rates, prompt, reply)


def spend_on_failure(
    model: Model,
    rates: Rates | None,
    prompt: int,
    response: ModelResponse | None,
    error: BaseException,
) -> Spend:
    return Spend() if records.cost_nothing(error) else spend_on(model, rates, prompt, response)


def can_spare(budgets: Budgets, model: Model, rates: Rates | None, prompt: int, reply: int) -> bool:
    """Whether a call before the loop would leave the loop most of each budget."""
    cost = _most_it_costs(model.system, model.model_name, rates, prompt, reply)
    return (
        budgets.model_calls > 2
        and 3 * (prompt + reply) < budgets.tokens
        and 2 * cost < budgets.cost
    )


def model_calls(steps: Iterable[Step]) -> int:
    return sum(step.kind == StepKind.MODEL for step in steps)


def allow_model_call(
    budgets: Budgets, steps: Collection[Step], model: Model, rates: Rates | None, prompt: int
) -> int:
    """How long a reply the run can still afford to a prompt of so many tokens."""
    if model_calls(steps) >= budgets.model_calls:
        raise OverBudget(Stop.STEP_BUDGET)
    reply = min(LONGEST_REPLY, budgets.tokens - _tokens(steps) - prompt)
    if reply < SHORTEST_REPLY:
        raise OverBudget(Stop.TOKEN_BUDGET)
    left = budgets.cost - _cost(steps)
    rounded = -(-prompt // 256) * 256  # Up, so that the same few prices serve every run.
    while _most_it_costs(model.system, model.model_name, rates, rounded, reply) > left:
        reply //= 2
        if reply < SHORTEST_REPLY:
            raise OverBudget(Stop.COST_BUDGET)
    return reply


def allow_tool_call(budgets: Budgets, steps: Collection[Step]) -> None:
    if sum(step.kind == StepKind.TOOL for step in steps) >= budgets.tool_calls:
        raise OverBudget(Stop.STEP_BUDGET)
    # The provider's count of the last call can be above our estimate of it.
    if _tokens(steps) > budgets.tokens:
        raise OverBudget(Stop.TOKEN_BUDGET)
    if _cost(steps) > budgets.cost:
        raise OverBudget(Stop.COST_BUDGET)


def seconds_left(budgets: Budgets, steps: Iterable[Step]) -> float:
    return budgets.seconds - sum(step.milliseconds for step in steps) / 1000


def _tokens(steps: Iterable[Step]) -> int:
    return sum(step.input_tokens + step.output_tokens for step in steps)


def _cost(steps: Iterable[Step]) -> Decimal:
    return dollars(sum(step.cost_micros or 0 for step in steps))
