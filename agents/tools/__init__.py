"""Every tool that an agent can be given. None of them changes a store."""

from collections.abc import Iterable
from typing import Any

from agents.tools import catalog, drafting, orders, people
from agents.tools.contract import Tool
from approvals.kinds import DRAFTED
from stores.interface import Store

_ALL: list[Tool[Any]] = [
    orders.search_orders,
    orders.get_order,
    catalog.get_account,
    catalog.search_products,
    catalog.get_product,
    *map(drafting.tool_for, DRAFTED.values()),
    people.request_sign_in,
    people.hand_off,
]
TOOLS = {tool.name: tool for tool in _ALL}


def usable(names: Iterable[str], store: Store) -> tuple[str, ...]:
    return tuple(name for name in names if TOOLS[name].needs in (None, *store.abilities))
