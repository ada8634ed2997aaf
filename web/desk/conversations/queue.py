"""The queue that a request's query string describes, and the way through it."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from accounts.models import Member
from chat import inbox
from chat.models import Conversation


def next_url(request: HttpRequest, member: Member, conversation_id: UUID) -> str:
    """Where to go when done with a conversation: the next in the view, or else the view itself.

    Call it before changing the conversation, which may move it. The view is read from the query
    string, so a form's action needs `{% querystring %}`.
    """
    others = rows_for(request.GET.get("view", "waiting"), member).exclude(pk=conversation_id)
    slug, query = member.tenant.slug, request.GET.dict()
    if following := others.first():
        return reverse("conversation", args=(slug, following.id), query=query)
    return reverse("conversations", args=(slug,), query=query)


def rows_for(view: str, member: Member) -> QuerySet[Conversation]:
    if view == "waiting":
        return inbox.unclaimed()
    return inbox.assigned_to(member) if view == "mine" else inbox.all_conversations()
