from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import scope
from accounts.errors import Conflict, Forbidden, Invalid, RequestError, Unavailable
from accounts.models import Member, Role
from approvals import cards
from approvals.drafting import evidence
from approvals.models import Action
from approvals.review import inbox, risk_flags
from approvals.search import ACTIONS
from approvals.states import State
from stores import connections
from stores.interface import StoreRefused, StoreUnavailable
from web.desk import pages
from web.desk.access import desk_view
from web.desk.approvals import decision_form, decision_panel, queue
from web.desk.conversations import customer, frame, transcripts

MAX_EARLIER_ACTIONS = 10
SUCCESS_MESSAGES = {
    "approve": "Approved",
    "reduce": "Approved for less",
    "revive": "Reopened and approved",
    "retry": "Paying again",
    "reject": "Rejected",
    "photo": "Asked for a photo",
    "now": "Doing it now",
    "cancel": "Promise cancelled",
    "handled": "Closed as already handled",
    "done": "Recorded as done",
    "paid": "Recorded as done",
    "not_done": "Recorded as not done",
    "unpaid": "Recorded as not done",
    "dismiss": "Closed",
    "look": "Asking the provider again",
}


@desk_view(Role.VIEWER)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    page = pages.paginate(request, queue.filtered_actions(request, member), ACTIONS)
    warnings, looking = risk_flags.flags_for(list(page)), pages.other_viewers(member)
    rows = [
        (one, card, warnings[one.id], looking.get(one.id))
        for one, card in zip(page, cards.cards_for(page), strict=True)
    ]
    return pages.render_page(
        request,
        member,
        "desk/approvals/list.html",
        page=page,
        rows=rows,
        **queue.filter_context(request),
    )


@desk_view(Role.VIEWER, atomic=False)
def detail(request: HttpRequest, member: Member, action_id: UUID) -> HttpResponse:
    return _render_detail(request, member, action_id)


@desk_view(Role.STAFF, "POST", atomic=False)
def decide(request: HttpRequest, member: Member, action_id: UUID) -> HttpResponse:
    decision, in_pane = request.POST.get("decision", ""), "in_pane" in request.POST
    try:
        action = decision_form.submit(request.POST, member, action_id)
    except (Conflict, Forbidden, Invalid, Unavailable) as error:
        if in_pane:
            return _render_conversation(request, member, action_id, error)
        return _render_detail(request, member, action_id, error.status, str(error))
    with scope.tenant(member.tenant_id):
        done = (
            "Passed on for approval"
            if action.state == State.AWAITING_STAFF and decision != "photo"
            else SUCCESS_MESSAGES[decision]
        )
        done = "Asked the customer" if action.state == State.AWAITING_CUSTOMER else done
        if action.state == State.APPROVED and action.is_early:
            done = f"{done}, if the parcel does not arrive"
        messages.success(request, f"{done}: {cards.card_for(action).title}, for {action.customer}.")
        if in_pane:
            return redirect(customer.conversation_url(request, member, action.conversation_id))
        if decision in ("look", "revive", "retry", "now") or action.flagged:
            return redirect("approval", member.tenant.slug, action.id)
        return redirect(queue.next_url(request, member, action))


def _render_detail(
    request: HttpRequest, member: Member, action_id: UUID, status: int = 200, error: str = ""
) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        action = Action.find(pk=action_id)
        email = action.customer.email
    try:
        found = evidence.gather(
            connections.store_for(member.tenant_id, action.trial_id), email, action.order_number
        )
    except (StoreUnavailable, StoreRefused):
        found = None
    order, orders = (found.order, [found.order, *found.others]) if found else (None, [])
    with scope.tenant(member.tenant_id):
        history = list(action.history.select_related("member__user", "remark"))
        pages.mark_notices_read(request, member, action.path)
        action = decision_panel.load(action_id)  # It may have changed while the store was read.
        return pages.render_page(
            request,
            member,
            "desk/approvals/detail.html",
            status=status,
            next=queue.next_url(request, member, action),
            history=history,
            order=order,
            earlier=inbox.other_requests(action)[:MAX_EARLIER_ACTIONS],
            refunded_elsewhere=[order.paid_order for order in orders if order.refunded_outside],
            transcript=transcripts.transcript_for(action.conversation),
            **decision_panel.context_for(action, order, member, request.POST, status, error),
        )


def _render_conversation(
    request: HttpRequest, member: Member, action_id: UUID, error: RequestError
) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        action = decision_panel.load(Action.find(pk=action_id).id)
        panel = action.state in customer.DECIDED_HERE and customer.decision_context(
            member, action, request.POST, error.status, str(error)
        )
        # The pane shows this in place of its own panel. The page's `error` is the composer's.
        vars(request)["refused_decision"] = {"error": str(error), "panel": panel}
        return frame.render_detail(request, member, action.conversation_id, error.status)
