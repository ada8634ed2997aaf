"""Staff's chats with an agent. Views render only the panel, so the editor keeps unsaved text."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from pydantic import ValidationError

from accounts import emails, hours, scope
from accounts.errors import Conflict, Invalid, NotFound, Unavailable
from accounts.models import Member, Role
from agents.guided import flows
from agents.models import Agent, Audience
from agents.spec import Spec
from approvals import cards
from approvals.models import Action
from approvals.policy.evaluation import PolicyEvaluation
from approvals.review import decisions, withdrawals
from chat import feed
from chat.models import Conversation
from chat.pickers import Answer, Offer
from runs.conversations import intake, playground
from runs.models import ACTIVE
from runs.reporting import run_details
from stores.models import REAL_STORE, ShopOrder
from web.desk import pages
from web.desk.access import desk_view
from web.desk.conversations import transcripts

MAX_RUNS_SHOWN = 3
MAX_CUSTOMERS_LISTED = 20


@desk_view(Role.ADMIN, "POST", atomic=False)
def start(request: HttpRequest, member: Member, agent: str) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        found = Agent.find(slug=agent)

    def begin() -> None:
        try:
            typed = request.POST.get("email", "").strip()
            email = emails.normalise(typed) if typed else None
        except ValueError:
            raise Invalid("That does not look like an email address.") from None
        playground.start(found, email, by=member)

    return _run_and_render(begin, request, member, found, of_draft=True)


@desk_view(Role.STAFF)
def ask(request: HttpRequest, member: Member, agent: str) -> HttpResponse:
    found = Agent.find(slug=agent, audience=Audience.STAFF, live__isnull=False)
    return pages.render_page(
        request, member, "desk/agents/ask.html", **panel_context(found, member, of_draft=False)
    )


@desk_view(Role.STAFF, "POST", atomic=False)
def start_asking(request: HttpRequest, member: Member, agent: str) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        found = Agent.find(slug=agent)

    def begin() -> None:
        with scope.tenant(member.tenant_id):
            conversation = playground.start_staff_chat(found, by=member)
            if text := request.POST.get("text"):
                playground.send_message(conversation.id, text, by=member)

    return _run_and_render(begin, request, member, found, of_draft=False)


@desk_view(Role.STAFF)
def live_panel(request: HttpRequest, member: Member, chat_id: UUID) -> HttpResponse:
    conversation, agent = _find_own_chat(chat_id, member)
    return render(
        request,
        "desk/agents/playground/_live.html",
        _chat_context(conversation) | {"agent": agent, "tenant": member.tenant},
    )


@desk_view(Role.STAFF, "POST", atomic=False)
def submit(request: HttpRequest, member: Member, chat_id: UUID) -> HttpResponse:
    with scope.tenant(member.tenant_id):
        conversation, agent = _find_own_chat(chat_id, member)

    def work() -> None:
        if pressed := request.POST.get("card"):
            _answer_card(conversation, member, *pressed.partition(" ")[::2])
        else:
            with scope.tenant(member.tenant_id):
                playground.send_message(chat_id, _parse_message(request.POST), by=member)

    return _run_and_render(
        work, request, member, agent, of_draft=conversation.version_id is not None
    )


def panel_context(agent: Agent, member: Member, *, of_draft: bool) -> dict[str, Any]:
    conversation = playground.latest(agent, member, of_draft=of_draft)
    emails = (
        ShopOrder.objects.filter(copy=REAL_STORE).order_by("email").values_list("email", flat=True)
    )
    spec = agent.live.spec if agent.live and not of_draft else agent.draft
    return (_chat_context(conversation) if conversation else {}) | {
        "agent": agent,
        "spec": spec,
        "suggestions": flows.opening_choices(Spec.model_validate(spec), agent.mandate_id),
        "tenant": member.tenant,
        "of_draft": of_draft,
        "customers": emails.distinct()[:MAX_CUSTOMERS_LISTED],
    }


def _find_own_chat(conversation_id: UUID, member: Member) -> tuple[Conversation, Agent]:
    conversation = Conversation.find(pk=conversation_id, member=member)
    return conversation, Agent.find(pk=conversation.agent_id)


def _parse_message(form: QueryDict) -> str | Answer:
    if "picker" not in form:
        return form.get("text", "")
    given = {name: form.get(name) for name in ("picker", "order", "reason", "option")}
    fields = {k.removeprefix("field "): form[k] for k in form if k.startswith("field ")}
    items = {item: form.get(f"quantity {item}", 1) for item in form.getlist("item")}
    try:
        return Answer.model_validate(
            given | {"items": items, "fields": fields, "shipping": "shipping" in form}
        )
    except ValidationError:
        raise Invalid("That is not one of the options.") from None


def _answer_card(conversation: Conversation, member: Member, answer: str, digest: str) -> None:
    with scope.tenant(member.tenant_id):
        if not digest.isalnum():
            raise NotFound("There is no such card.")
        action = Action.find(conversation=conversation, digest=digest)
        if answer == "withdraw":
            withdrawals.withdraw(action.id, digest)
        elif answer == "decline":
            declined = decisions.decline(action.id, digest)
            intake.acknowledge_decline(feed.lock(conversation.id), declined)
        elif answer != "confirm":
            decide = decisions.approve if answer == "approve" else decisions.reject
            decide(action.id, digest, by=member)
    if answer == "confirm":
        decisions.confirm(member.tenant_id, action.id, digest)


def _run_and_render(
    work: Callable[[], None], request: HttpRequest, member: Member, agent: Agent, *, of_draft: bool
) -> HttpResponse:
    problem = {}
    try:
        work()
    except (Conflict, Invalid, Unavailable) as error:
        problem = {"error": str(error), "text": request.POST.get("text", "")}
    with scope.tenant(member.tenant_id):
        context = panel_context(agent, member, of_draft=of_draft) | problem | {"has_focus": True}
        return render(request, "desk/agents/playground/_panel.html", context)


def _chat_context(conversation: Conversation) -> dict[str, Any]:
    runs = list(
        conversation.runs.order_by("-created_at").prefetch_related("steps")[:MAX_RUNS_SHOWN]
    )
    actions = conversation.actions.filter(policy_evaluation__isnull=False).order_by("-created_at")
    transcript, team = transcripts.transcript_for(conversation), hours.current_hours()
    said = [entry.data for entry in transcript if isinstance(entry, transcripts.Message)]
    return {
        "conversation": conversation,
        "transcript": transcript,
        "offer": Offer.from_message(said[-1] if said else {}),
        "is_answering": any(run.status in ACTIVE for run in runs),
        "runs": [
            (
                run,
                [*map(run_details.step_report, run.steps.all())],
                run_details.records_shown(run, run.steps.all()),
            )
            for run in runs
        ],
        "rulings": [
            (
                cards.card_for(action, team),
                PolicyEvaluation.model_validate(action.policy_evaluation).ruling.label,
                action.history.first(),
            )
            for action in actions[:MAX_RUNS_SHOWN]
        ],
    }
