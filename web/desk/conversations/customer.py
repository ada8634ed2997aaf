"""The pane beside a conversation: who the customer is, and their orders and requests."""

from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts import scope
from accounts.models import Member, Role
from agents import memory
from approvals.models import Action
from approvals.review import inbox as requests
from approvals.states import State
from chat import customer_links, inbox
from chat.models import Conversation, Customer, CustomerLink
from runs.conversations import customers
from runs.models import Trigger
from stores import connections
from web.desk import pages
from web.desk.access import desk_view
from web.desk.approvals import decision_panel
from web.desk.customers import orders as order_rows
from web.desk.customers.views import url_for
from web.forms import expired_session

MAX_SIDEBAR_ITEMS = 10
# Any other state needs the provider's record, which only the request's own page reads.
DECIDED_HERE = (State.AWAITING_STAFF, State.AWAITING_SHOP)


def sidebar_context(member: Member, conversation: Conversation) -> dict[str, Any]:
    link = customer_links.link_for(conversation)
    runs = conversation.runs.exclude(trigger=Trigger.STAFF).order_by("-created_at")
    context = {
        "link": link,
        "can_link": customer_links.can_link(conversation) and member.is_at_least(Role.STAFF),
        "decision": None,
        "runs": runs[: 2 * MAX_SIDEBAR_ITEMS],
    }
    if (person := _person(conversation, link)) is None:
        return context
    others = inbox.all_conversations().filter(customer=person).exclude(pk=conversation.id)
    theirs = requests.all_actions().filter(customer=person, reserved_at__isnull=False)
    waiting = _waiting(conversation)
    return context | {
        "person": person,
        "memory": memory.memory_for(person.id),
        "others": others[:MAX_SIDEBAR_ITEMS],
        "earlier": theirs[:MAX_SIDEBAR_ITEMS],
        "decision": waiting and decision_context(member, waiting, QueryDict()),
    }


def decision_context(
    member: Member, action: Action, typed: QueryDict, status: int = 200, error: str = ""
) -> dict[str, Any]:
    panel = decision_panel.context_for(action, None, member, typed, status, error)
    return panel | {"in_pane": True}


@desk_view(Role.VIEWER, atomic=False)
def orders(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    """Loaded separately, so that a slow store never delays the transcript.

    With `order`, it gives only that order's details.
    """
    with scope.tenant(member.tenant_id):
        conversation = Conversation.find(pk=conversation_id)
        person = _person(conversation, link := customer_links.link_for(conversation))
        store = connections.current_store(conversation.trial_id)
        about = _waiting(conversation) or conversation.actions.order_by("created_at").last()
    if person is None:
        return render(request, "desk/customers/_orders.html", {"orders": order_rows.Orders()})
    can_draft = member.is_at_least(Role.STAFF) and not conversation.trial_id
    here = reverse("draft", args=(member.tenant.slug, conversation_id))
    context: dict[str, Any] = {
        "order_url": f"{request.path}?",
        # A card in this conversation would show the customer's order to an unproven visitor.
        "draft_url": url_for("new_conversation", member, person.email) if link else f"{here}?",
    }
    if number := request.GET.get("order", "")[:100]:
        context["row"] = order_rows.row_for(store, person.email, number, can_draft=can_draft)
        return render(request, "desk/customers/_order.html", context)
    focus = about.order_number if about else ""
    context["orders"] = order_rows.orders_for(
        store, person.email, MAX_SIDEBAR_ITEMS, focus=focus, can_draft=can_draft
    )
    return render(request, "desk/customers/_orders.html", context)


@desk_view(Role.STAFF, atomic=False)
def matches(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    """The customers that a visitor could be linked to."""
    with scope.tenant(member.tenant_id):
        conversation = Conversation.find(pk=conversation_id)
    found = customers.search(member.tenant_id, pages.search_text(request))
    context = {"tenant": member.tenant, "conversation": conversation, "found": found}
    return render(request, "desk/conversations/_matches.html", context)


@desk_view(Role.STAFF, "POST", atomic=False)
def link(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    """With no email, it removes the link."""
    if email := request.POST.get("email"):
        customers.link_visitor(conversation_id, email, by=member)
    else:
        with scope.tenant(member.tenant_id):
            customer_links.unlink(conversation_id, by=member)
    return redirect(conversation_url(request, member, conversation_id))


def conversation_url(request: HttpRequest, member: Member, conversation_id: UUID) -> str:
    """With the queue's filters, which the page that sent the form has in its query."""
    query = urlsplit(expired_session.referring_page(request)).query
    path = reverse("conversation", args=(member.tenant.slug, conversation_id))
    return f"{path}?{query}".removesuffix("?")


def _person(conversation: Conversation, link: CustomerLink | None) -> Customer | None:
    person = link.customer if link else conversation.customer
    return person if person and not person.erased_at else None


def _waiting(conversation: Conversation) -> Action | None:
    """The first to be confirmed, so that a newer request never takes the place of one in view."""
    if conversation.customer_id is None or conversation.trial_id:
        return None
    # Filtered here, as a filter on the state lets PostgreSQL read that state's whole index.
    states = conversation.actions.order_by("reserved_at").values_list("id", "state")
    first = next((action_id for action_id, state in states if state in DECIDED_HERE), None)
    return decision_panel.load(first) if first else None
