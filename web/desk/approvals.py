from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import scope
from accounts.models import Member, Role
from accounts.refusals import Conflict, Invalid
from approvals import cards, decisions, drafts, evidence, inbox, ledger, settling
from approvals.kinds import KINDS
from approvals.models import Action
from stores import connections
from stores.interface import StoreRefused, StoreUnavailable
from web.desk import options, pages, transcripts
from web.desk.access import desk

EARLIER_SHOWN = 10
DONE = {
    "approve": "Approved",
    "reject": "Rejected",
    "handled": "Closed as already handled",
    "done": "Recorded as done",
    "paid": "Recorded as done",
    "not_done": "Closed as not done",
    "unpaid": "Closed as not done",
    "dismiss": "Closed",
    "look": "Asking the provider again",
}


@desk(Role.VIEWER)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    everything = request.GET.get("view") == "all"
    actions = inbox.everything() if everything else inbox.waiting()
    if text := pages.search_text(request):
        actions = inbox.matching(actions, text)
    page = pages.page_of(request, actions)
    rows = [(action, cards.of(action)) for action in page]
    return pages.show(request, member, "approvals", page=page, rows=rows, everything=everything)


@desk(Role.VIEWER, reads_store=True)
def detail(request: HttpRequest, member: Member, action_id: UUID) -> HttpResponse:
    return _review(request, member, action_id)


@desk(Role.STAFF, "POST", reads_store=True)
def decide(request: HttpRequest, member: Member, action_id: UUID) -> HttpResponse:
    decision, note = request.POST.get("decision", ""), request.POST.get("note", "")
    try:
        if decision in ("paid", "unpaid"):
            action = settling.settle(action_id, paid=decision == "paid", reference=note, by=member)
        else:
            with scope.tenant(member.tenant_id):
                action = _apply(request, member, action_id)
    except (Conflict, Invalid) as refusal:
        return _review(request, member, action_id, refusal.status, str(refusal))
    with scope.tenant(member.tenant_id):
        messages.success(request, f"{DONE[decision]}: {cards.of(action).title}.")
    if decision == "look":
        return redirect("approval", member.tenant.slug, action_id)
    return redirect("approvals", member.tenant.slug)


def _apply(request: HttpRequest, member: Member, action_id: UUID) -> Action:
    decision, digest, note = (request.POST.get(name, "") for name in ("decision", "digest", "note"))
    if decision == "look":
        return settling.look_now(action_id, by=member)
    # An action can return to the inbox with the same digest, for a reason that this page lacked.
    if request.POST.get("seen") != str(ledger.lock(action_id).history.count()):
        raise Conflict("This changed while you were looking, so your decision was not applied.")
    match decision:
        case "approve":
            return decisions.approve(action_id, digest, by=member, note=note)
        case "reject" if not note.strip():
            raise Invalid("Add a note that says why you are rejecting it.")
        case "reject":
            return decisions.reject(action_id, digest, by=member, note=note)
        case "handled":
            return decisions.close_as_handled(action_id, digest, by=member, note=note)
        case "done" | "not_done":
            return settling.complete(action_id, done=decision == "done", reference=note, by=member)
        case "dismiss":
            return settling.dismiss(action_id, note=note, by=member)
    raise Invalid("Choose one of the buttons.")


def _review(
    request: HttpRequest, member: Member, action_id: UUID, status: int = 200, error: str = ""
) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        action = Action.find(pk=action_id)
        email = action.customer.email
    try:
        found = evidence.gather(
            connections.store_of(member.tenant_id, action.trial_id), email, action.order_number
        )
    except (StoreUnavailable, StoreRefused):
        found = None
    order, orders = (found.order, [found.order, *found.others]) if found else (None, [])
    with scope.tenant(member.tenant_id):
        history = list(action.history.select_related("member__user", "remark"))
        action.refresh_from_db()  # After the history, so that `seen` is never ahead of the page.
        return pages.show(
            request,
            member,
            "approval",
            status=status,
            error=error,
            note=request.POST.get("note", ""),
            action=action,
            card=cards.of(action),
            noun=KINDS[action.kind].noun,
            reason=drafts.reason_for(action),
            history=history,
            order=order,
            needs_a_person=inbox.waiting().filter(pk=action.pk).exists(),
            earlier=inbox.earlier(action)[:EARLIER_SHOWN],
            refunded_elsewhere=[order for order in orders if order.refunded_outside],
            transcript=transcripts.of(action.conversation),
            **options.for_page(action, order),
        )
