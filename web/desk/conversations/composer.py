"""Replying to a customer, and leaving a note."""

from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from accounts.errors import Conflict, Invalid
from accounts.models import Member, Role
from runs.conversations import staff
from web.desk.access import desk_view
from web.desk.conversations import frame


@desk_view(Role.STAFF, "POST")
def reply(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    text = request.POST.get("text", "").replace("\r\n", "\n")
    write = staff.add_note if request.POST.get("as") == "note" else staff.reply
    if "HX-Request" in request.headers:
        write(conversation_id, text, by=member)
        return HttpResponse(status=204)
    try:
        with transaction.atomic():
            write(conversation_id, text, by=member)
    except (Conflict, Invalid) as error:
        return frame.render_detail(request, member, conversation_id, error.status, str(error))
    # Keep "Private note" selected, or the next note would go to the customer.
    again = "?as=note#text" if write == staff.add_note else "#text"
    return redirect(reverse("conversation", args=(member.tenant.slug, conversation_id)) + again)
