"""Links a browser to its visitor, its customer and its conversation."""

from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import scope, tenants
from accounts.errors import Conflict, Forbidden, NotFound, Unauthorized
from accounts.models import Tenant
from agents.models import Agent
from chat import channels, feed, identity
from chat.languages import Translator
from chat.models import Channel, Conversation, Customer, Proof, Visitor
from runs.conversations import guest_merge
from stores import connections


@dataclass(frozen=True)
class VisitorSession:
    visitor: Visitor
    token: str
    guest_id: UUID | None = None  # The guest who has just signed in as this visitor.


def tenant_for_key(widget_key: str) -> Tenant:
    if widget_key.isprintable():
        for tenant in Tenant.objects.filter(widget_key=widget_key, closed_at=None):
            if tenant.suspended:
                raise Forbidden(_("This chat is not available just now."))
            return tenant
    raise NotFound("There is no widget with this key.")


@scope.outside_transaction
def customer_for(tenant: Tenant, email: str) -> Customer:
    name = connections.customer_name(connections.store_for(tenant.id), email)
    with scope.tenant(tenant.id):
        return identity.get_or_create_customer(email, name)


def resume(token: str, shop_customer: Customer | None) -> VisitorSession:
    """The customer in the shop's signed token overrides any session that the browser had."""
    previous = identity.find_visitor(token)
    if shop_customer is None:
        return (
            VisitorSession(previous, token)
            if previous
            else VisitorSession(*identity.create_visitor())
        )
    if previous and previous.customer == shop_customer and previous.proof == Proof.SHOP:
        return VisitorSession(previous, token)
    session = VisitorSession(*identity.create_visitor())
    identity.sign_in(session.visitor, shop_customer, Proof.SHOP)
    if previous:
        if not previous.customer_id and guest_merge.transfer_conversations(
            previous, shop_customer, Proof.SHOP
        ):
            session = replace(session, guest_id=previous.id)
        identity.sign_out(previous)
    return session


def sign_in_by_code(guest: VisitorSession, customer: Customer, *, remember: bool) -> VisitorSession:
    session = guest
    if not guest_merge.transfer_conversations(guest.visitor, customer, Proof.CODE):
        identity.sign_out(guest.visitor)
        session = VisitorSession(*identity.create_visitor())
    identity.sign_in(session.visitor, customer, Proof.CODE, remember=remember)
    return session


def current_conversation(visitor: Visitor, agent_id: UUID) -> Conversation:
    """Their latest conversation, which stays readable after it closes."""
    guest_merge.lock_person(visitor.customer_id or visitor.id)
    return identity.latest_conversation(visitor, agent_id) or _start_conversation(visitor, agent_id)


def lock_open_conversation(visitor: Visitor, agent: Agent, translator: Translator) -> Conversation:
    """Lock the visitor's open conversation, starting one if needed."""
    conversation = feed.lock(current_conversation(visitor, agent.id).id)
    if conversation.customer_id != visitor.customer_id:
        raise Unauthorized(identity.SESSION_ENDED)  # The widget sends it again as the customer.
    if conversation.closed_at:
        conversation = _start_conversation(visitor, agent.id)
    if not conversation.consented_at and needs_consent(visitor):
        raise Conflict(_("Please agree to the notice first."))
    channels.switch(conversation, Channel.WIDGET, visitor.proof, agent.slug, str(translator.locale))
    return conversation


def lock_conversation(visitor: Visitor, conversation_id: UUID) -> Conversation:
    """Check ownership before locking, to never wait on another's lock, and again afterwards."""
    conversation = feed.lock(identity.get_conversation(visitor, conversation_id).id)
    identity.get_conversation(visitor, conversation_id)
    return conversation


def needs_consent(visitor: Visitor) -> bool:
    return bool(tenants.current_profile().consent) and not identity.has_consented(visitor)


def record_consent(visitor: Visitor, agent_id: UUID) -> None:
    conversation = feed.lock(current_conversation(visitor, agent_id).id)
    conversation.consented_at = conversation.consented_at or timezone.now()
    conversation.save(update_fields=["consented_at"])


def _start_conversation(visitor: Visitor, agent_id: UUID) -> Conversation:
    if not visitor.customer_id:
        identity.require_guest(visitor)
    return Conversation.objects.create(
        agent_id=agent_id,
        channel=Channel.WIDGET,
        visitor=visitor,
        customer=visitor.customer,
        proof=visitor.proof,
    )
