"""Joins a browser to its visitor, its customer and its conversation."""

from uuid import UUID

from django.utils import timezone

from accounts import scope, tenants
from accounts.database import rows
from accounts.models import Tenant
from accounts.refusals import Conflict, Forbidden, NotFound
from agents.models import Agent
from chat import feed, identity
from chat.languages import Speech
from chat.models import Conversation, Customer, Proof, Visitor
from runs import closing, intake
from stores import connections


def tenant_of(widget_key: str) -> Tenant:
    if widget_key.isprintable():
        for tenant in rows.select(Tenant, "widget_key = %s AND closed_at IS NULL", widget_key):
            if tenant.suspended:
                raise Forbidden("This chat is not available just now.")
            return tenant
    raise NotFound("There is no widget with this key.")


def customer_of(tenant: Tenant, email: str) -> Customer:
    """Call it outside any transaction: it asks the store for their name."""
    name = connections.name_of(connections.store_of(tenant.id), email)
    with scope.tenant(tenant.id):
        return identity.customer(email, name)


def resume(token: str, vouched_for: Customer | None, agent_id: UUID) -> tuple[Visitor, str]:
    """The shop's word on who this is outranks whatever session the browser had."""
    previous = identity.recognise(token)
    if vouched_for is None:
        return (previous, token) if previous else identity.arrive()
    if previous and previous.customer == vouched_for and previous.proof == Proof.SHOP:
        return previous, token
    visitor, token = identity.arrive()
    identity.sign_in(visitor, vouched_for, Proof.SHOP)
    if previous:
        _carry_over(previous, vouched_for, Proof.SHOP, agent_id)
        identity.sign_out(previous)
    return visitor, token


def sign_in_by_code(visitor: Visitor, customer: Customer, agent_id: UUID) -> None:
    _carry_over(visitor, customer, Proof.CODE, agent_id)
    identity.sign_in(visitor, customer, Proof.CODE)


def _carry_over(visitor: Visitor, customer: Customer, proof: Proof, agent_id: UUID) -> None:
    """A customer has one open conversation in the widget, so that no outcome or reply is missed."""
    if visitor.customer_id or not (begun := identity.latest_conversation(visitor, agent_id)):
        return
    _one_at_a_time(customer.id)
    earlier = identity.latest_conversation(Visitor(customer=customer), agent_id)
    if earlier and not begun.last_message_at:
        return
    earlier = feed.lock(earlier.id) if earlier and not earlier.closed_at else None
    begun = feed.lock(begun.id)
    if earlier and closing.has_open_business(earlier) and not begun.handed_off_at:
        intake.move_to(earlier, begun)
        return
    if earlier and not closing.has_open_business(earlier):
        closing.close(earlier)
    intake.sign_in(begun, customer, proof)


def to_read(visitor: Visitor, agent_id: UUID) -> Conversation:
    """Their latest conversation, which stays readable after it closes."""
    _one_at_a_time(visitor.customer_id or visitor.id)
    return identity.latest_conversation(visitor, agent_id) or _start(visitor, agent_id)


def to_write(visitor: Visitor, agent: Agent, speech: Speech) -> Conversation:
    """Their open conversation, locked."""
    conversation = feed.lock(to_read(visitor, agent.id).id)
    if conversation.customer_id != visitor.customer_id:
        raise Conflict("You have just signed in. Please send that again.")
    if conversation.closed_at:
        conversation = _start(visitor, agent.id)
    if not conversation.consented_at and needs_consent(visitor):
        raise Conflict("Please agree to the notice first.")
    if not conversation.chat_path or conversation.locale != str(speech.locale):
        conversation.chat_path = f"/chat/{tenants.present().widget_key}/?agent={agent.slug}"
        conversation.locale = str(speech.locale)
        conversation.save(update_fields=["chat_path", "locale"])
    return conversation


def locked(visitor: Visitor, conversation_id: UUID) -> Conversation:
    """It is theirs before the lock, so that nobody else's is waited for, and still theirs after."""
    conversation = feed.lock(identity.conversation_of(visitor, conversation_id).id)
    identity.conversation_of(visitor, conversation_id)
    return conversation


def needs_consent(visitor: Visitor) -> bool:
    return bool(tenants.profile().consent) and not identity.has_consented(visitor)


def consent(visitor: Visitor, agent_id: UUID) -> None:
    conversation = feed.lock(to_read(visitor, agent_id).id)
    conversation.consented_at = conversation.consented_at or timezone.now()
    conversation.save(update_fields=["consented_at"])


def _one_at_a_time(person: UUID) -> None:
    """Two tabs that open together must land in one conversation."""
    scope.lock(f"widget/{person}")


def _start(visitor: Visitor, agent_id: UUID) -> Conversation:
    return Conversation.objects.create(
        agent_id=agent_id,
        visitor=visitor,
        customer=visitor.customer,
        proof=visitor.proof,
    )
