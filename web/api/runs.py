from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

from ninja import Header, Router, Schema, Status
from pydantic import Field

from accounts.errors import Conflict, Invalid, NotFound
from accounts.models import Member, Role
from agents import versions
from agents.models import Agent, Audience
from agents.tools.contract import Shown
from billing.causes import Cause
from chat import feed, identity
from chat.models import Channel, Conversation, Mode, Proof
from chat.pickers import Answer
from runs.conversations import intake, playground, ratings
from runs.models import Run
from runs.reporting import causes, run_details
from stores import connections
from stores.parsing import Email, Id
from web.api.auth import CONFIGURE, CONVERSE, KeyRequest, as_member, require_role
from web.jsonapi import Body

router = Router(tags=["runs"], auth=CONVERSE)


class CustomerIn(Body):
    email: Email


class RunIn(Body):
    message: str | None = None
    pick: Answer | None = Field(None, description="In place of a message")
    customer: CustomerIn | None = None
    conversation_id: UUID | None = None
    agent: Id | None = None


class PlaygroundIn(Body):
    customer: CustomerIn | None = None


class Rating(Body):
    helpful: bool


class Started(Schema):
    conversation_id: UUID


class Accepted(Schema):
    run_id: UUID
    conversation_id: UUID


class UsageOut(Schema):
    input_tokens: int
    output_tokens: int
    cost: Decimal | None
    milliseconds: int


class StepOut(Schema):
    key: str
    kind: str
    name: str
    input: Any
    output: Any
    failed: bool
    usage: UsageOut
    identities: dict[str, str] | None


class RunOut(Schema):
    id: UUID
    conversation_id: UUID
    status: str
    stop_reason: str
    cause: Cause | None = Field(description="Why its own model did not answer, if it did not")
    model: str
    reply: str
    steps: list[StepOut]
    shown: list[Shown]
    usage: UsageOut
    created_at: datetime
    finished_at: datetime | None


@router.post("/runs", response={202: Accepted})
def create_run(
    request: KeyRequest,
    body: RunIn,
    key: str = Header("", alias="Idempotency-Key"),  # type: ignore[type-arg]
) -> Status[Accepted]:
    """Send a customer's message. A worker answers it; follow the run or the conversation."""
    member, name = require_role(request, Role.STAFF), ""
    if body.message is None and body.pick is None:
        raise Invalid("message: Field required, unless there is a pick.")
    if body.pick and (body.message or not body.conversation_id):
        raise Invalid("A pick comes with its conversation_id, and with no message.")
    if body.customer and not body.conversation_id:
        name = connections.customer_name(
            connections.store_for(member.tenant_id), body.customer.email
        )
    with as_member(request, Role.STAFF):
        locate = (
            partial(_continue_conversation, body, member)
            if body.conversation_id
            else partial(_start_conversation, body, name, member)
        )
        terms = body.model_dump(exclude={"pick"})
        run = intake.submit(body.pick or body.message or "", locate, key=key, terms=terms)
    return Status(202, Accepted(run_id=run.id, conversation_id=run.conversation_id))


@router.post("/agents/{slug}/playground", response={201: Started}, auth=CONFIGURE)
def start_playground(request: KeyRequest, slug: str, body: PlaygroundIn) -> Status[Started]:
    """Start a chat with the draft, on a copy of the orders. Continue it with `POST /runs`."""
    with as_member(request, Role.ADMIN) as member:
        agent = Agent.find(slug=slug)
    conversation = playground.start(
        agent, body.customer.email if body.customer else None, by=member
    )
    return Status(201, Started(conversation_id=conversation.id))


def _start_conversation(body: RunIn, name: str, member: Member) -> Conversation:
    agent = Agent.find(slug=body.agent or versions.DEFAULT_AGENT)
    versions.live_id(agent)
    if agent.audience == Audience.STAFF:
        if body.customer:
            raise Invalid("That agent is for staff, so it answers no customer.")
        return playground.start_staff_chat(agent, by=member)
    conversation = Conversation(agent_id=agent.id)
    if body.customer:
        conversation.customer = identity.get_or_create_customer(body.customer.email, name)
        conversation.proof = Proof.API
    conversation.save()
    return conversation


def _continue_conversation(body: RunIn, member: Member) -> Conversation:
    assert body.conversation_id is not None
    conversation = feed.lock(body.conversation_id)
    email = body.customer.email if body.customer else None
    theirs = conversation.customer.email if conversation.customer else None
    if conversation.mode != Mode.LIVE and email in (None, theirs):
        return playground.lock_conversation(conversation.id, member)
    if conversation.mode != Mode.LIVE or theirs not in (None, email):
        raise NotFound("There is no such conversation.")
    if body.agent and Agent.find(slug=body.agent).id != conversation.agent_id:
        raise Invalid("A conversation stays with the agent that it began with.")
    if conversation.closed_at:
        raise Conflict("That conversation has closed. Leave out conversation_id to start another.")
    if conversation.channel == Channel.EMAIL:  # Or the client's reply would go out as a mail.
        conversation.channel, conversation.proof = Channel.API, Proof.API if theirs else ""
        conversation.save(update_fields=["channel", "proof"])
    if email and not conversation.customer:
        identity.bind(conversation, identity.get_or_create_customer(email), Proof.API)
    return conversation


@router.put("/conversations/{uuid:conversation_id}/rating", response=Rating)
def rate(request: KeyRequest, conversation_id: UUID, body: Rating) -> Rating:
    """Record the customer's rating of the conversation."""
    with as_member(request, Role.STAFF):
        ratings.rate(conversation_id, helpful=body.helpful)
    return body


@router.get("/runs/{uuid:run_id}", response=RunOut)
def get_run(request: KeyRequest, run_id: UUID) -> dict[str, Any]:
    with as_member(request, Role.VIEWER):
        return _serialize(Run.find(pk=run_id))


@router.post("/runs/{uuid:run_id}/cancel", response=RunOut)
def cancel_run(request: KeyRequest, run_id: UUID) -> dict[str, Any]:
    """Stop the run at once, and withdraw its drafts. A run that has ended stays as it is."""
    with as_member(request, Role.STAFF) as member:
        return _serialize(intake.cancel(run_id, by=member))


def _serialize(run: Run) -> dict[str, Any]:
    steps = list(run.steps.all())
    return vars(run) | {
        "steps": [*map(run_details.step_report, steps)],
        "cause": causes.cause_for(run, steps),
        "shown": run_details.records_shown(run, steps),
        "usage": run_details.usage_for(steps),
    }
