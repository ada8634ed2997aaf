"""The pane beside a conversation: who the customer is, and their orders and requests."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from accounts import scope
from accounts.models import Member, Role
from agents import memory
from approvals.review import inbox as requests
from chat import inbox
from chat.models import Conversation
from stores import connections
from stores.interface import StoreRefused, StoreUnavailable
from web.desk.access import desk_view
from web.desk.conversations import drafting

MAX_SIDEBAR_ITEMS = 10


def sidebar_context(_member: Member, conversation: Conversation) -> dict[str, Any]:
    customer_id = conversation.customer_id
    has_memory = conversation.customer and not conversation.customer.erased_at
    others = inbox.all_conversations().filter(customer=customer_id).exclude(pk=conversation.id)
    theirs = requests.all_actions().filter(customer=customer_id, reserved_at__isnull=False)
    return {
        "memory": memory.memory_for(customer_id) if customer_id and has_memory else None,
        "others": others[:MAX_SIDEBAR_ITEMS] if customer_id else (),
        "earlier": theirs[:MAX_SIDEBAR_ITEMS],
        "runs": conversation.runs.order_by("-created_at")[: 2 * MAX_SIDEBAR_ITEMS],
    }


@desk_view(Role.VIEWER, atomic=False)
def orders(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    """Loaded separately, so that a slow store never delays the transcript."""
    with scope.tenant(member.tenant_id):
        conversation = Conversation.find(pk=conversation_id)
        customer, store = conversation.customer, connections.current_store(conversation.trial_id)
    try:
        found = store.orders_for(customer.email, MAX_SIDEBAR_ITEMS) if customer else []
    except (StoreUnavailable, StoreRefused):
        found = None
    may_draft = member.is_at_least(Role.STAFF) and not conversation.trial_id
    links = drafting.order_links(store.abilities) if may_draft else {}
    context = {"conversation": conversation, "orders": found, "links": links}
    return render(request, "desk/conversations/_orders.html", context | {"tenant": member.tenant})
