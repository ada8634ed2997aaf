from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Literal
from uuid import UUID

from django.http import HttpRequest
from ninja import Schema, Status

from accounts import emails, scope
from accounts.refusals import Conflict, Invalid
from agents import versions
from approvals import cards, decisions
from approvals.models import Action
from chat import codes, identity
from chat.models import Proof, Visitor
from runs import intake
from stores import connections
from stores.orders import match_key
from stores.spelling import Id, Name
from web import jsonapi
from web.jsonapi import Body
from web.widget import sessions

api = jsonapi.build(urls_namespace="widget", openapi_url=None)


class Hello(Body):
    jwt: str = ""


class Session(Schema):
    token: str
    conversation_id: UUID
    email: str | None
    from_shop: bool


class Message(Body):
    text: str
    id: Id


class Accepted(Schema):
    conversation_id: UUID


class CodeRequest(Body):
    email_or_order: Name


class Code(Body):
    code: Id


class Answer(Body):
    digest: str
    answer: Literal["confirm", "decline"]


def _token(request: HttpRequest) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer").strip()


@contextmanager
def _visiting(request: HttpRequest, key: str) -> Iterator[Visitor]:
    with scope.tenant(sessions.tenant_of(key).id):
        yield identity.authenticate(_token(request))


def _agent_id(request: HttpRequest) -> UUID:
    """Tabs share a visitor, and each can show another agent."""
    return versions.for_widget(request.GET.get("agent", ""))[0].id


def _session(request: HttpRequest, visitor: Visitor, token: str) -> Session:
    return Session(
        token=token,
        conversation_id=sessions.to_read(visitor, _agent_id(request)).id,
        email=visitor.customer.email if visitor.customer else None,
        from_shop=visitor.proof == Proof.SHOP,
    )


@api.post("/{key}/session", response=Session)
def start_session(request: HttpRequest, key: str, body: Hello) -> Session:
    tenant, customer = sessions.tenant_of(key), None
    if body.jwt:
        with scope.tenant(tenant.id):
            email = identity.email_in(body.jwt)
        customer = sessions.customer_of(tenant, email)
    with scope.tenant(tenant.id):
        visitor, token = sessions.resume(_token(request), customer, _agent_id(request))
    with scope.tenant(tenant.id):
        return _session(request, visitor, token)


@api.post("/{key}/sign-out", response={204: None})
def sign_out(request: HttpRequest, key: str) -> Status[None]:
    with _visiting(request, key) as visitor:
        identity.sign_out(visitor)
    return Status(204, None)


@api.post("/{key}/messages", response={202: Accepted})
def send_message(request: HttpRequest, key: str, body: Message) -> Status[Accepted]:
    with _visiting(request, key) as visitor:
        locate = partial(sessions.to_write, visitor, _agent_id(request))
        run = intake.submit(body.text, locate, key=f"widget/{visitor.id}/{body.id}")
    return Status(202, Accepted(conversation_id=run.conversation_id))


@api.post("/{key}/code", response={204: None})
def request_code(request: HttpRequest, key: str, body: CodeRequest) -> Status[None]:
    with _visiting(request, key) as visitor:
        if visitor.customer_id:
            raise Conflict("You are signed in already.")
    typed = body.email_or_order
    email: str | None
    if "@" in typed:
        try:
            asked_for = email = emails.normalise(typed)
        except ValueError:
            raise Invalid("That does not look like an email address.") from None
    else:
        order = connections.store_of(visitor.tenant_id).order(typed)
        asked_for, email = match_key(typed), order.email if order else None
    with scope.tenant(visitor.tenant_id):
        codes.send(visitor, asked_for, email)
    return Status(204, None)


@api.post("/{key}/verify", response=Session)
def verify_code(request: HttpRequest, key: str, body: Code) -> Session:
    with _visiting(request, key) as visitor:
        email = codes.redeem(visitor, body.code)
    if email is None:
        raise Invalid("That code is not right. Check it and try again.")
    customer = sessions.customer_of(visitor.tenant, email)
    with scope.tenant(visitor.tenant_id):
        sessions.sign_in_by_code(visitor, customer, _agent_id(request))
    with scope.tenant(visitor.tenant_id):
        return _session(request, visitor, _token(request))


@api.post("/{key}/actions/{uuid:action_id}", response=cards.Card)
def answer_card(request: HttpRequest, key: str, action_id: UUID, body: Answer) -> cards.Card:
    with _visiting(request, key) as visitor:
        Action.find(pk=action_id, customer=visitor.customer_id, trial_id=None)
        if body.answer == "decline":
            return cards.of(decisions.decline(action_id, body.digest))
    action = decisions.confirm(visitor.tenant_id, action_id, body.digest)
    with scope.tenant(visitor.tenant_id):
        return cards.of(action)
