"""The routes that say who is writing."""

from uuid import UUID

from django.http import HttpRequest
from ninja import Router, Schema, Status

from accounts import emails, scope
from accounts.refusals import Conflict, Invalid
from chat import codes, identity, masking
from chat.models import Proof, Visitor
from stores import connections
from stores.orders import match_key
from stores.spelling import Id, Name
from web.jsonapi import Body
from web.widget import looks, sessions, throttle
from web.widget.visiting import agent_of, tenant_for, token_of, visiting

router = Router()


class Hello(Body):
    jwt: str = ""
    invitation: str = ""


class Session(Schema):
    token: str
    conversation_id: UUID
    seen: int
    email: str | None
    from_shop: bool
    needs_consent: bool


class CodeRequest(Body):
    email_or_order: Name


class Code(Body):
    code: Id


def _session(request: HttpRequest, visitor: Visitor, token: str) -> Session:
    conversation = sessions.to_read(visitor, agent_of(request).id)
    return Session(
        token=token,
        conversation_id=conversation.id,
        seen=conversation.seen_seq,
        email=visitor.customer.email if visitor.customer else None,
        from_shop=visitor.proof == Proof.SHOP,
        needs_consent=sessions.needs_consent(visitor),
    )


@router.post("/{key}/session", response=Session)
def start_session(request: HttpRequest, key: str, body: Hello) -> Session:
    tenant, customer = tenant_for(request, key), None
    if body.jwt:
        with scope.tenant(tenant.id):
            email = identity.email_in(body.jwt)
        customer = sessions.customer_of(tenant, email)
    with scope.tenant(tenant.id):
        if not customer and (body.invitation or not identity.recognise(token_of(request))):
            throttle.new_visitor(request)
        if body.invitation and not customer:
            visitor, token = identity.accept_invitation(body.invitation)
        else:
            visitor, token = sessions.resume(token_of(request), customer, agent_of(request).id)
    with scope.tenant(tenant.id):
        return _session(request, visitor, token)


@router.post("/{key}/sign-out", response={204: None})
def sign_out(request: HttpRequest, key: str) -> Status[None]:
    """The shop's page sends it as a beacon, which outlives the page but can carry no header."""
    with scope.tenant(sessions.tenant_of(key).id):
        token = token_of(request) or request.body.decode(errors="replace")
        identity.sign_out(identity.authenticate(token))
    return Status(204, None)


@router.post("/{key}/consent", response=Session)
def consent(request: HttpRequest, key: str) -> Session:
    with visiting(request, key) as visitor:
        sessions.consent(visitor, agent_of(request).id)
        return _session(request, visitor, token_of(request))


@router.post("/{key}/code", response={204: None})
def request_code(request: HttpRequest, key: str, body: CodeRequest) -> Status[None]:
    with visiting(request, key) as visitor:
        if visitor.customer_id:
            raise Conflict("You are signed in already.")
        throttle.code(request)
    typed = masking.mask(body.email_or_order)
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
        codes.send(visitor, asked_for, email, looks.speech_of(request))
    return Status(204, None)


@router.post("/{key}/verify", response=Session)
def verify_code(request: HttpRequest, key: str, body: Code) -> Session:
    with visiting(request, key) as visitor:
        email = codes.redeem(visitor, body.code)
    if email is None:
        raise Invalid("That code is not right. Check it and try again.")
    customer = sessions.customer_of(visitor.tenant, email)
    with scope.tenant(visitor.tenant_id):
        sessions.sign_in_by_code(visitor, customer, agent_of(request).id)
    with scope.tenant(visitor.tenant_id):
        return _session(request, visitor, token_of(request))
