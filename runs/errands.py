"""A model call outside any run, within the tenant's limits and counted in its usage."""

import asyncio
from uuid import UUID, uuid4

from django.conf import settings
from pydantic_ai.messages import ModelRequest, ModelResponse
from pydantic_ai.models import Model

from accounts import scope
from accounts.refusals import Conflict
from agents import own_models, providers
from billing import quotas, usage
from jobs import loop
from runs import budgets, records, summaries
from runs.attempt import model_named
from runs.streaming import Streamed


def ask(tenant_id: UUID, name: str, asking: ModelRequest, most_tokens: int, purpose: str) -> str:
    """Call it outside any transaction."""
    with scope.tenant(tenant_id):
        logins = own_models.logins([name])
    model = Streamed(model_named(name, logins), None, settings.MAKEGOOD_MODEL_TIMEOUT)
    rates = providers.rates_of(name, logins)
    prompt = budgets.tokens_in(len(str(asking.parts)) + len(asking.instructions or ""))
    call = quotas.Call(uuid4(), name, budgets.most_micros(model, rates, prompt, most_tokens))
    with scope.tenant(tenant_id):
        if quotas.apply() and (limit := quotas.reserve(call)):
            raise Conflict(limit)
    spend = usage.Spend()
    try:
        response = loop.submit(_answer(model, asking, most_tokens)).result()
        spend = budgets.spend_on(model, rates, prompt, response)
    except Exception as error:
        spend = budgets.spend_on_failure(model, rates, prompt, None, error)
        raise
    finally:
        with scope.tenant(tenant_id):
            if spend.input_tokens:
                usage.record_model_call(call.run_id, purpose, name, spend)
            quotas.release_call(call.run_id)
    return records.text_of(response)


async def _answer(model: Model, asking: ModelRequest, most_tokens: int) -> ModelResponse:
    async with asyncio.timeout(3 * settings.MAKEGOOD_MODEL_TIMEOUT):
        return await summaries.ask(model, asking, most_tokens)
