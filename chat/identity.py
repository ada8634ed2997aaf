"""Who is writing. Only proof makes a visitor a customer; nothing that they type does."""

from datetime import timedelta
from secrets import token_urlsafe
from uuid import UUID

import jwt
from django.utils import timezone

from accounts import emails, keys, secrets
from accounts.refusals import Conflict, NotFound, Unauthorized
from chat import feed
from chat.models import Conversation, Customer, EventType, Mode, Proof, Visitor

ANONYMOUS_FOR = timedelta(days=30)
SIGNED_IN_FOR = {Proof.SHOP: timedelta(hours=12), Proof.CODE: timedelta(days=7)}


def customer(email: str, name: str = "") -> Customer:
    found, _ = Customer.objects.get_or_create(email=email, defaults={"name": name})
    if name and found.name != name:
        found.name = name
        found.save(update_fields=["name"])
    return found


def email_in(shop_token: str) -> str:
    try:
        claims = jwt.decode(
            shop_token,
            secrets.get(secrets.IDENTITY),
            algorithms=["HS256"],
            # A shop's clock may run ahead of ours, and its customer ids may be numbers.
            options={"require": ["sub", "email", "exp"], "verify_iat": False, "verify_sub": False},
        )
        return emails.normalise(str(claims["email"]))
    except (jwt.InvalidTokenError, ValueError) as error:
        raise Unauthorized(f"The shop's sign-in token was refused: {error}.") from None


def arrive() -> tuple[Visitor, str]:
    token = token_urlsafe(32)
    visitor = Visitor.objects.create(
        token_hash=keys.fingerprint(token),
        expires_at=timezone.now() + ANONYMOUS_FOR,
    )
    return visitor, token


def recognise(token: str) -> Visitor | None:
    living = Visitor.where("token_hash = %s AND expires_at > now()", keys.fingerprint(token))
    return next(iter(living), None)


def authenticate(token: str) -> Visitor:
    if (visitor := recognise(token)) is None:
        raise Unauthorized("This chat session has ended.")
    return visitor


def sign_in(visitor: Visitor, who: Customer, proof: Proof) -> None:
    expires_at = timezone.now() + SIGNED_IN_FOR[proof]
    anonymous = Visitor.objects.filter(pk=visitor.pk, customer=None)
    if not anonymous.update(customer=who, proof=proof, expires_at=expires_at):
        raise Conflict("You are signed in already. Sign out first.")
    visitor.customer, visitor.proof, visitor.expires_at = who, proof, expires_at


def sign_out(visitor: Visitor) -> None:
    Visitor.objects.filter(pk=visitor.pk).update(expires_at=timezone.now())


def bind(conversation: Conversation, who: Customer, proof: Proof) -> None:
    """Needs the conversation's lock. A conversation binds to one customer, once."""
    if conversation.customer_id is not None:
        raise Conflict("This conversation belongs to a customer already.")
    conversation.customer, conversation.proof = who, proof
    conversation.save(update_fields=["customer", "proof"])
    if conversation.last_message_at:
        was_asked = conversation.events.filter(type=EventType.SIGN_IN).exists()
        feed.append(conversation, EventType.SIGNED_IN, {"email": who.email}, needs_answer=was_asked)


def latest_conversation(visitor: Visitor, agent_id: UUID) -> Conversation | None:
    """Their open one or, failing that, the last to close."""
    order = "closed_at DESC NULLS FIRST, last_message_at DESC NULLS LAST, created_at"
    return _theirs(visitor, f"AND agent_id = %s ORDER BY {order} LIMIT 1", agent_id)


def conversation_of(visitor: Visitor, conversation_id: UUID) -> Conversation:
    if found := _theirs(visitor, "AND id = %s", conversation_id):
        return found
    raise NotFound("There is no such conversation.")


def _theirs(visitor: Visitor, narrowing: str, *params: object) -> Conversation | None:
    """All that a visitor may see in the widget."""
    if visitor.customer_id:
        own, who = "customer_id = %s AND visitor_id IS NOT NULL", visitor.customer_id
    else:
        own, who = "visitor_id = %s AND customer_id IS NULL", visitor.id
    found = Conversation.where(f"{own} AND mode = %s {narrowing}", who, Mode.LIVE, *params)
    return next(iter(found), None)
