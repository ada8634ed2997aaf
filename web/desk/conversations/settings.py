"""The inbox's settings: round-robin assignment, and blocked senders."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import tenants
from accounts.errors import Invalid
from accounts.models import Member, Role
from chat import blocking, round_robin
from chat.models import Conversation
from runs.conversations import blocks
from web.desk import pages
from web.desk.access import desk_view
from web.desk.conversations import queue


@desk_view(Role.STAFF)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return pages.render_page(
        request,
        member,
        "desk/conversations/settings.html",
        page=pages.paginate(request, blocking.search_senders(pages.search_text(request))),
        round_robin=tenants.current_profile().round_robin,
    )


@desk_view(Role.ADMIN, "POST")
def save(request: HttpRequest, member: Member) -> HttpResponse:
    round_robin.set_enabled("round_robin" in request.POST, by=member)
    messages.success(request, "Saved.")
    return redirect("inbox_settings", member.tenant.slug)


@desk_view(Role.STAFF, "POST")
def block(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    Conversation.find(pk=conversation_id)
    if (sender := request.POST.get("sender")) is None:
        raise Invalid("Say which sender to block.")
    blocks.block(conversation_id, by=member, seen_email=sender)
    messages.success(request, "Blocked. You can undo it under Inbox settings.")
    # Afterwards, since the next in the queue may have been from the same sender.
    return redirect(queue.next_url(request, member, conversation_id))


@desk_view(Role.STAFF, "POST")
def unblock(request: HttpRequest, member: Member, sender_id: UUID) -> HttpResponse:
    blocks.unblock(sender_id, by=member)
    messages.success(request, "Unblocked. Their conversations are listed again.")
    return redirect("inbox_settings", member.tenant.slug)
