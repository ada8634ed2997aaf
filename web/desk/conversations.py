from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Member, Role
from accounts.refusals import Conflict, Invalid
from agents import memory
from chat import handoff
from chat.models import Conversation, Mode
from runs import intake
from web.desk import pages, transcripts
from web.desk.access import desk

RUNS_SHOWN = 20


@desk(Role.VIEWER)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    handed_off = request.GET.get("view") == "handed-off"
    found = handoff.open_ones() if handed_off else Conversation.objects.filter(mode=Mode.LIVE)
    found = found.filter(last_message_at__isnull=False).order_by("-last_message_at")
    if text := pages.search_text(request):
        found = found.filter(
            Q(customer__email__icontains=text)
            | Q(customer__name__icontains=text)
            | Q(preview__icontains=text)
        )
    page = pages.page_of(request, found.select_related("customer", "taken_by__user"))
    return pages.show(request, member, "conversations", page=page, handed_off=handed_off)


@desk(Role.VIEWER)
def detail(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    return _read(request, member, conversation_id)


@desk(Role.STAFF, "POST")
def reply(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    text = request.POST.get("text", "").replace("\r\n", "\n")
    try:
        with transaction.atomic():
            intake.reply_as_staff(conversation_id, text, by=member)
    except (Conflict, Invalid) as refusal:
        return _read(request, member, conversation_id, refusal.status, str(refusal))
    return redirect("conversation", member.tenant.slug, conversation_id)


@desk(Role.STAFF, "POST")
def hand_back(_request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    intake.hand_back(conversation_id, by=member)
    return redirect("conversation", member.tenant.slug, conversation_id)


def _read(
    request: HttpRequest, member: Member, conversation_id: UUID, status: int = 200, error: str = ""
) -> HttpResponse:
    conversation = Conversation.find(pk=conversation_id)
    return pages.show(
        request,
        member,
        "conversation",
        status=status,
        error=error,
        text=request.POST.get("text", ""),
        conversation=conversation,
        memory=conversation.customer_id and memory.of(conversation.customer_id),
        transcript=transcripts.of(conversation),
        runs=conversation.runs.order_by("-created_at")[:RUNS_SHOWN],
    )
