from uuid import UUID

from django.forms import ModelChoiceField, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from accounts import members, scope
from accounts.errors import Conflict, Invalid
from accounts.models import Member, Role
from chat import inbox, photos
from chat.models import Photo
from chat.search import CONVERSATIONS
from runs.conversations import staff
from web.desk import pages
from web.desk.access import desk_view
from web.desk.conversations import frame, queue
from web.desk.forms import int_or_zero


@desk_view(Role.VIEWER)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    team = [(str(one.id), str(one)) for one in members.with_min_role(Role.STAFF)]
    statuses = [(name, label) for name, (label, _which) in inbox.STATUSES.items()]
    status, assignee = request.GET.get("status"), request.GET.get("assignee", "")
    found = queue.rows_for(request.GET.get("view", ""), member)
    if status in inbox.STATUSES:
        found = found.filter(inbox.STATUSES[status][1])
    if assignee in dict(team) or assignee == "nobody":
        found = found.filter(assignee=None if assignee == "nobody" else UUID(assignee))
    page, looking = pages.paginate(request, found, CONVERSATIONS), pages.other_viewers(member)
    return pages.render_page(
        request,
        member,
        "desk/conversations/list.html",
        page=page,
        rows=[(one, looking.get(one.id)) for one in page],
        is_filtered=bool(status or assignee),
        filters=[
            ("status", "Status", statuses, status),
            ("assignee", "Assignee", [("nobody", "Nobody"), *team], assignee),
        ],
    )


@desk_view(Role.VIEWER)
def detail(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    return frame.render_detail(request, member, conversation_id)


@desk_view(Role.VIEWER, atomic=False)
def photo(_request: HttpRequest, member: Member, photo_id: UUID) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        found = Photo.find(pk=photo_id)
    headers = {"Cache-Control": "private, max-age=300", "Vary": "Cookie"}
    return HttpResponse(photos.read(found), "image/jpeg", headers=headers)


@desk_view(Role.STAFF, "POST")
def take_over(_request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    staff.take_over(conversation_id, by=member)
    return redirect(reverse("conversation", args=(member.tenant.slug, conversation_id)) + "#text")


@desk_view(Role.STAFF, "POST")
def hand_back(_request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    staff.hand_back(conversation_id, by=member)
    return redirect("conversation", member.tenant.slug, conversation_id)


@desk_view(Role.STAFF, "POST")
def resolve(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    seen = request.POST.get("seen")
    try:
        staff.resolve(
            conversation_id, by=member, seen_seq=None if seen is None else int_or_zero(seen)
        )
    except Conflict as error:
        return frame.render_detail(request, member, conversation_id, error.status, str(error))
    return redirect("conversation", member.tenant.slug, conversation_id)


@desk_view(Role.STAFF, "POST")
def assign(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    try:
        to = ModelChoiceField(Member.objects.all(), required=False).clean(request.POST.get("to"))
    except ValidationError:
        raise Invalid("Choose someone on the team.") from None
    staff.assign(conversation_id, to, by=member)
    return redirect("conversation", member.tenant.slug, conversation_id)
