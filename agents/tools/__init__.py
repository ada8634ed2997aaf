"""Every tool that an agent can be given. None of them changes a store."""

from typing import Any

from agents.tools import orders, people, refunds
from agents.tools.contract import Tool

TOOLS: dict[str, Tool[Any]] = {
    tool.name: tool
    for tool in (
        orders.search_orders,
        orders.get_order,
        refunds.draft_refund,
        people.request_sign_in,
        people.hand_off,
    )
}
