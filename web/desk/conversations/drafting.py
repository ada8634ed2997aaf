"""A member drafts an action: they fill in the form, see its exact terms, and then send it."""

from typing import Any
from uuid import UUID, uuid4

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from accounts import scope
from accounts.errors import Conflict, Invalid, NotFound
from accounts.models import Member, Role
from approvals.drafting import evidence
from approvals.kinds import DRAFTABLE
from approvals.policy.rules import Remedy
from approvals.review import staff_actions
from approvals.states import State
from chat.models import Conversation, Mode
from runs.conversations import staff
from stores import connections
from stores.interface import Ability
from web.desk import pages
from web.desk.access import desk_view
from web.desk.approvals import offers
from web.desk.conversations.draft_form import ActionDraftForm
from web.desk.forms import post_data

SUCCESS_MESSAGES = {
    State.AWAITING_STAFF: "Waiting for approval",
    State.AWAITING_CUSTOMER: "Sent to the customer to confirm",
}


@desk_view(Role.STAFF, atomic=False)
def start(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    return _render_form(request, member, _build_context(request, member, conversation_id))


@desk_view(Role.STAFF, "POST", atomic=False)
def send(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    page = _build_context(request, member, conversation_id)
    form, conversation, kind = page["form"], page["conversation"], page["kind"]
    if (wanted := form.request()) is None:
        return _render_form(request, member, page, 422)
    with scope.tenant(member.tenant_id):
        origin = staff.origin_for(conversation, page["key"], by=member)
    offer = offers.from_request(request)
    if terms := request.POST.get("terms"):
        override = request.POST.get("override", "")
        try:
            action = staff_actions.draft(
                conversation, origin, kind, wanted, terms=terms, override=override, offer=offer
            )
        except (Conflict, Invalid) as error:
            form.add_error(None, str(error))
            page["key"] = uuid4().hex
        else:
            approved = "Approved, if the parcel does not arrive" if action.due_at else "Approved"
            done = SUCCESS_MESSAGES.get(State(action.state), approved)
            messages.success(request, f"{done}: {action.title}.")
            return redirect("conversation", member.tenant.slug, conversation_id)
    try:
        page["card"], page["terms"], page["verdict"] = staff_actions.preview(
            conversation, origin, kind, wanted, offer
        )
    except (Conflict, Invalid) as error:
        if not form.errors:
            form.add_error(None, str(error))
    return _render_form(request, member, page, 409 if form.errors else 200)


def _build_context(request: HttpRequest, member: Member, conversation_id: UUID) -> dict[str, Any]:
    with scope.tenant(member.tenant_id):
        conversation = Conversation.find(pk=conversation_id, mode=Mode.LIVE, customer__isnull=False)
        email, store = conversation.email, connections.current_store()
    remedies_first = sorted(DRAFTABLE, key=lambda name: name not in [*Remedy])
    kinds = {
        n: capfirst(DRAFTABLE[n].noun) for n in remedies_first if Ability(n) in store.abilities
    }
    kind, number = request.GET.get("kind", "refund"), request.GET.get("order", "")[:100]
    if kind not in kinds:
        raise NotFound("Your store does not support that type of request.")
    found = None
    if number:
        found = evidence.gather(store, email, number, fresh=True, reads=DRAFTABLE[kind].reads)
    if found is None:
        raise NotFound("There is no such order.")
    key = request.POST.get("key", "")
    with scope.tenant(member.tenant_id):
        form = ActionDraftForm(kind, found, post_data(request), request.GET)
    return {
        "conversation": conversation,
        "order": found.order,
        "kind": kind,
        "kinds": kinds,
        "label": kinds[kind],
        "key": key if key.isalnum() and len(key) == 32 else uuid4().hex,
        "form": form,
    }


def _render_form(
    request: HttpRequest, member: Member, page: dict[str, Any], status: int = 200
) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        page |= offers.form_context(request, page)
        return pages.render_page(
            request, member, "desk/conversations/draft.html", status=status, **page
        )
