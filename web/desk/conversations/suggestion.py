"""The suggested reply above the composer: asking for one, sending it and discarding it."""

from dataclasses import dataclass
from uuid import UUID

from django.forms import UUIDField, ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import scope
from accounts.errors import Conflict, Invalid
from accounts.models import Member, Role
from chat.models import Conversation
from runs.conversations import suggestions
from web.desk.access import desk_view
from web.desk.conversations import frame
from web.desk.conversations.queue import Queue, next_url


@dataclass(frozen=True)
class Refused:
    """A post that was refused, with what it held, so that no edit is lost."""

    error: str
    suggestion_id: str
    text: str
    proposal_ids: list[str]


@desk_view(Role.STAFF, "POST")
def ask(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    try:
        suggestions.request(conversation_id, by=member)
    except Conflict as error:
        return _refuse(request, member, conversation_id, error)
    return redirect(Queue(request, member).url(conversation_id))


@desk_view(Role.STAFF, "POST", atomic=False)
def send(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    """Not atomic, because each proposal is quoted afresh from the store."""
    ticked, resolve = request.POST.getlist("proposals"), "resolve" in request.POST
    try:
        with scope.tenant(member.tenant_id):
            found, here = (
                _posted_id(request, conversation_id),
                Queue(request, member).url(conversation_id),
            )
            target = next_url(request, member, conversation_id) if resolve else here
        suggestions.send(found, _text(request), by=member, proposal_ids=ticked, resolve=resolve)
    except (Conflict, Invalid) as error:
        with scope.tenant(member.tenant_id):
            return _refuse(request, member, conversation_id, error)
    return redirect(target)


@desk_view(Role.STAFF, "POST")
def discard(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    try:
        suggestions.discard(_posted_id(request, conversation_id), by=member)
    except (Conflict, Invalid) as error:
        return _refuse(request, member, conversation_id, error)
    return redirect(Queue(request, member).url(conversation_id) + "#text")


def _posted_id(request: HttpRequest, conversation_id: UUID) -> UUID:
    conversation = Conversation.find(pk=conversation_id)
    try:
        found: UUID = UUIDField().clean(request.POST.get("suggestion"))
    except ValidationError:
        raise Invalid("Say which suggestion this is.") from None
    if not conversation.suggestions.filter(pk=found).exists():
        raise Invalid("This conversation has no such suggestion.")
    return found


def _text(request: HttpRequest) -> str:
    return request.POST.get("reply", "").replace("\r\n", "\n")


def _refuse(
    request: HttpRequest, member: Member, conversation_id: UUID, error: Conflict | Invalid
) -> HttpResponse:
    posted = request.POST
    refused = Refused(
        str(error), posted.get("suggestion", ""), _text(request), posted.getlist("proposals")
    )
    return frame.render_detail(request, member, conversation_id, error.status, refused=refused)
