"""The page that holds the queue, a conversation and its customer."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse

from accounts import members
from accounts.models import Member, Role
from chat import handoff, languages
from chat.models import Conversation
from web.desk import pages
from web.desk.conversations import customer, transcripts


def render_detail(
    request: HttpRequest, member: Member, conversation_id: UUID, status: int = 200, error: str = ""
) -> HttpResponse:
    conversation = Conversation.find(pk=conversation_id)
    translator = languages.translator_for(conversation.locale)
    pages.mark_notices_read(request, member, conversation.path)
    return pages.render_page(
        request,
        member,
        "desk/conversations/detail.html",
        status=status,
        error=error,
        text=request.POST.get("text", ""),
        is_note=(request.POST or request.GET).get("as") == "note",
        conversation=conversation,
        language=languages.NAMES[translator.language] if translator.language != "en" else "",
        with_helpdesk=handoff.is_with_helpdesk(conversation),
        looking=pages.other_viewers(member).get(conversation.id),
        team=members.with_min_role(Role.STAFF),
        transcript=transcripts.transcript_for(conversation),
        **customer.sidebar_context(member, conversation),
    )
