from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import scope
from accounts.models import Member, Role
from chat import photos
from chat.models import Photo
from runs.conversations import staff
from web.desk.access import desk_view
from web.desk.conversations import frame
from web.desk.conversations.queue import Queue


@desk_view(Role.VIEWER)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return frame.render_list(request, member)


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
def take_over(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    staff.take_over(conversation_id, by=member)
    return redirect(Queue(request, member).url(conversation_id) + "#text")


@desk_view(Role.STAFF, "POST")
def hand_back(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    staff.hand_back(conversation_id, by=member)
    return redirect(Queue(request, member).url(conversation_id))
