"""Replying to a customer, and leaving a note."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse

from accounts import members, rate_limits, scope
from accounts.errors import Conflict, Invalid
from accounts.models import Member, Role
from chat import attachments
from chat.models import Conversation
from runs.conversations import composing, staff
from web.desk.access import desk_view
from web.desk.conversations import frame, queue
from web.desk.forms import int_or_zero


@desk_view(Role.STAFF, "POST")
def reply(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    if "HX-Request" in request.headers:
        following = _write(request, member, conversation_id)
        return HttpResponse(status=204, headers={"HX-Redirect": following} if following else {})
    try:
        with transaction.atomic():
            following = _write(request, member, conversation_id)
    except (Conflict, Invalid) as error:
        return frame.render_detail(request, member, conversation_id, error.status, str(error))
    # Keep "Private note" selected, or the next note would go to the customer.
    query = request.GET.dict() | ({"as": "note"} if request.POST.get("as") == "note" else {})
    here = reverse("conversation", args=(member.tenant.slug, conversation_id), query=query)
    return redirect(following or f"{here}#text")


def _write(request: HttpRequest, member: Member, conversation_id: UUID) -> str:
    """Returns where to go next, if it resolved the conversation."""
    form = request.POST
    text = form.get("text", "").replace("\r\n", "\n")
    if form.get("as") == "note":
        staff.add_note(conversation_id, text, by=member)
        return ""
    try:
        files = [UUID(one) for one in form.get("files", "").split()]
    except ValueError:
        raise Invalid("There is no such attachment.") from None
    if not form.get("resolve"):
        composing.send(conversation_id, text, files, by=member)
        return ""
    following = queue.next_url(request, member, conversation_id)
    seen = int_or_zero(form.get("seen", ""))
    composing.send(conversation_id, text, files, resolve_at_seq=seen, by=member)
    messages.success(request, "Sent and resolved.")
    return following


@desk_view(Role.STAFF, "POST", atomic=False)
def upload(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        Conversation.find(pk=conversation_id)
    if (file := request.FILES.get("file")) is None:
        raise Invalid("Choose a file first.")
    rate_limits.enforce("attachments", "300/day", member.id)
    row = attachments.upload(conversation_id, file.name or "", file.read(), by=member)
    return JsonResponse({"id": row.id, "name": row.name, "size": row.size})


@desk_view(Role.STAFF, atomic=False)
def saved_replies(_request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    """What "/" offers in the composer."""
    found = composing.saved_replies_for(conversation_id, by=member)
    return JsonResponse({"choices": [{"name": name, "text": text} for name, text in found]})


@desk_view(Role.STAFF)
def mentions(_request: HttpRequest, member: Member) -> HttpResponse:
    """What "@" offers in a note."""
    names = sorted({str(one) for one in members.with_min_role(Role.STAFF) if one != member})
    return JsonResponse({"choices": [{"name": name, "text": f"@{name} "} for name in names]})
