"""Every tool that an agent can be given. None of them changes a store."""

from collections.abc import Collection
from typing import Any

from agents.models import Audience
from agents.tools import (
    analysis,
    catalog,
    drafting,
    endpoints,
    knowledge,
    orders,
    people,
    withdrawal,
)
from agents.tools.contract import Caller, Permission, Tool
from approvals.kinds import DRAFTABLE
from stores.endpoints.definition import Definition
from stores.interface import Store
from stores.models import Endpoint

_ALL: list[Tool[Any]] = [
    orders.search_orders,
    orders.get_order,
    catalog.get_account,
    catalog.search_products,
    catalog.get_product,
    knowledge.search_knowledge,
    *map(drafting.tool_for, DRAFTABLE.values()),
    withdrawal.withdraw_request,
    knowledge.remember,
    people.request_sign_in,
    people.hand_off,
    analysis.sum_refunds,
    analysis.list_actions,
    analysis.list_conversations,
    analysis.read_conversation,
    analysis.get_usage,
]
TOOLS = {tool.name: tool for tool in _ALL}
FOR_STAFF = tuple(tool.name for tool in _ALL if tool.contract.permission == Permission.STAFF)
FOR_CUSTOMERS = tuple(name for name in TOOLS if name not in FOR_STAFF)
# An agent has these whenever its other tools call for them.
IMPLIED = (people.request_sign_in.name, withdrawal.withdraw_request.name)


def available_to(audience: Audience) -> dict[str, Tool[Any]]:
    """The tools that an admin can give to an agent with this audience."""
    if audience == Audience.STAFF:
        return {name: TOOLS[name] for name in (*FOR_STAFF, "search_knowledge")}
    return {name: TOOLS[name] for name in FOR_CUSTOMERS} | _custom_tools()


def granted(names: Collection[str]) -> dict[str, Tool[Any]]:
    """The named tools that still exist, and those that they imply."""
    known = TOOLS if TOOLS.keys() >= set(names) else TOOLS | _custom_tools()
    found = [known[name] for name in names if name in known]
    if any(tool.is_draft for tool in found):
        found.append(withdrawal.withdraw_request)
    if any(tool.needs_customer for tool in found):
        found.append(people.request_sign_in)
    return {tool.name: tool for tool in found}


def usable(names: Collection[str], store: Store) -> tuple[Tool[Any], ...]:
    supported = (t for t in granted(names).values() if t.needs in (None, *store.abilities))
    return tuple(tool.for_store(store) for tool in supported)


def of_no_use_to(caller: Caller, tools: Collection[Tool[Any]]) -> frozenset[str]:
    if caller.email:
        refused = (tool.name for tool in tools if tool.refusal_for(caller))
        return frozenset([people.request_sign_in.name, *refused])
    return frozenset(tool.name for tool in tools if tool.needs_customer)


def _custom_tools() -> dict[str, Tool[Any]]:
    return {
        row.name: endpoints.tool_for(Definition.model_validate(row.definition))
        for row in Endpoint.objects.order_by("name")
    }
