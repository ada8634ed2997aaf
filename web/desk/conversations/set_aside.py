from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member, Role
from chat.channels.email import set_aside
from runs.conversations import email_intake
from web.desk import pages
from web.desk.access import desk_view


@desk_view(Role.VIEWER)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    page = pages.paginate(request, set_aside.emails().defer("html"))
    rows = [(email, set_aside.can_be_answered(email)) for email in page]
    template = "desk/conversations/set_aside.html"
    return pages.render_page(request, member, template, page=page, rows=rows)


@desk_view(Role.STAFF, "POST")
def move_to_inbox(_request: HttpRequest, member: Member, email_id: UUID) -> HttpResponse:
    conversation = email_intake.move_to_inbox(email_id, by=member)
    return redirect("conversation", member.tenant.slug, conversation.id)
