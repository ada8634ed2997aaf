"""The page that holds the queue, a conversation and its customer."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse

from accounts.errors import RequestError
from accounts.models import Member, Role
from chat import attachments, blocking, handoff, languages, snoozing, tags, unread
from chat.models import Conversation, Mode, Priority
from jobs import presence
from web.desk import pages
from web.desk.conversations import customer, transcripts
from web.desk.conversations.queue import Queue


def render_list(request: HttpRequest, member: Member, status: int = 200) -> HttpResponse:
    context = _frame_context(request, member, None)
    return pages.render_page(
        request, member, "desk/conversations/list.html", status=status, **context
    )


def render_detail(
    request: HttpRequest,
    member: Member,
    conversation_id: UUID,
    status: int = 200,
    error: str = "",
    **more: object,
) -> HttpResponse:
    conversation = Conversation.find(pk=conversation_id)
    translator = languages.translator_for(conversation.locale)
    pages.mark_notices_read(request, member, conversation.path)
    unread.mark_read(conversation, member)
    is_workable = conversation.mode == Mode.LIVE and not conversation.erased_at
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
        can_triage=is_workable and member.is_at_least(Role.STAFF),
        can_block=blocking.can_block(conversation),
        sender_email=blocking.sender_email(conversation),
        own_tags=tags.names_on(conversation),
        max_reply_bytes=attachments.MAX_REPLY_BYTES,
        transcript=transcripts.transcript_for(conversation),
        **_frame_context(request, member, conversation_id),
        **customer.sidebar_context(member, conversation),
        **more,
    )


def render_refusal(
    request: HttpRequest, member: Member, conversation_id: UUID | None, error: RequestError
) -> HttpResponse:
    """The page that a refused change came from, with the reason above it."""
    messages.error(request, str(error))
    if conversation_id:
        return render_detail(request, member, conversation_id, error.status)
    return render_list(request, member, error.status)


def _frame_context(
    request: HttpRequest, member: Member, conversation_id: UUID | None
) -> dict[str, Any]:
    queue, looking = Queue(request, member), pages.other_viewers(member)
    return queue.context(looking) | {
        "here": queue.url(conversation_id),  # Every live region's URL, so one request serves all.
        "looking": conversation_id and looking.get(conversation_id),
        "replying": conversation_id and looking.get(presence.reply_box(conversation_id)),
        "priorities": Priority.choices,
        "snooze_times": snoozing.usual_times(),
    }
