"""Widget sessions and sign-in. A visitor becomes a customer only by a shop token or a code."""

import time
from datetime import timedelta
from secrets import token_urlsafe
from typing import Any
from uuid import UUID

import jwt
from django.db.models import F
from django.db.models.lookups import Exact, IsNull
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import emails, keys, scope, secrets, tenants
from accounts.errors import Conflict, NotFound, Unauthorized
from chat import feed, handoff, lifetimes, ownership
from chat.models import Channel, Conversation, Customer, EventType, Proof, Visitor
from chat.search import CUSTOMER_INDEX
from jobs import queue
from jobs.leases import Lease

FORGET = "chat.forget_visitor"
CLOCK_SKEW = timedelta(minutes=2)
MIN_RENEWAL = timedelta(minutes=1)
SESSION_ENDED = _("This chat session has ended.")
# Not verified, because a shop's ids may be numbers and its JWT library may add an audience. That is
# safe, since the secret is used only for Makegood.
UNVERIFIED_CLAIMS = ("iat", "nbf", "sub", "jti", "aud")


def get_or_create_customer(email: str, name: str = "") -> Customer:
    if (found := Customer.first(email=email)) is None:
        found, _created = Customer.objects.get_or_create(email=email, defaults={"name": name})
        CUSTOMER_INDEX.add(found)
    if name and found.name != name:
        found.name = name
        found.save(update_fields=["name"])
        CUSTOMER_INDEX.refresh([found.id])
    return found


def verify_shop_token(shop_token: str) -> str:
    if (
        tenants.current_tenant().awaits_review
    ):  # The secret may have been replaced since the backup.
        raise Unauthorized(
            "The shop's sign-in token was refused: Makegood was restored from a backup, and an "
            "owner has yet to review access in the desk."
        )
    options: Any = {f"verify_{claim}": False for claim in UNVERIFIED_CLAIMS}
    try:
        claims = jwt.decode(
            shop_token.strip(),
            secrets.get(secrets.IDENTITY),
            algorithms=["HS256"],
            options=options | {"require": ["sub", "email", "exp"]},
        )
        # PyJWT's own leeway would also lengthen the life of every token.
        if not float(claims.get("nbf") or 0) <= time.time() + CLOCK_SKEW.total_seconds():
            raise ValueError("it is not valid yet (nbf), so check your server's clock")
        return emails.normalise(str(claims["email"]))
    except (jwt.InvalidTokenError, ValueError, TypeError, OverflowError) as error:
        raise Unauthorized(f"The shop's sign-in token was refused: {error}.") from None


def create_visitor(invited_to: UUID | None = None) -> tuple[Visitor, str]:
    token, now = token_urlsafe(32), timezone.now()
    visitor = Visitor.objects.create(
        token_hash=keys.fingerprint(token),
        expires_at=now + lifetimes.GUEST_IDLE,
        renewable_until=now + lifetimes.MAX_GUEST_AGE,
        invited_to=invited_to,
    )
    queue.schedule(FORGET, visitor.id, at=now + lifetimes.MAX_GUEST_AGE + lifetimes.REMEMBERED)
    return visitor, token


def follow_link(link: str, token: str) -> tuple[Visitor, str]:
    """Open an emailed link. The current session is kept only if it can see that conversation."""
    conversation, current = ownership.resolve_link(link), find_visitor(token)
    if current and conversation and ownership.visible_to(current).filter(pk=conversation.id):
        return current, token
    if current:
        sign_out(current)
    return create_visitor(
        conversation.id if conversation and not conversation.customer_id else None
    )


def delete_unused_visitor(lease: Lease) -> None:
    """Delete an expired session that has no messages. Most who open the chat never write."""
    with scope.tenant(lease.tenant_id):
        theirs = Conversation.objects.filter(visitor=lease.subject)
        theirs.filter(last_seq=0, customer=None).delete()
        if not theirs.exists():
            Visitor.objects.filter(pk=lease.subject).delete()


def find_visitor(token: str) -> Visitor | None:
    return Visitor.first(token_hash=keys.fingerprint(token), expires_at__gt=timezone.now())


def authenticate(token: str) -> Visitor:
    if (visitor := find_visitor(token)) is None:
        raise Unauthorized(SESSION_ENDED)
    return visitor


def renew(visitor: Visitor) -> None:
    """Extend an active session. Call it last in a transaction, since it locks the visitor's row."""
    if visitor.renewable_until is None:
        return
    idle = lifetimes.CODE_IDLE if visitor.customer_id else lifetimes.GUEST_IDLE
    until = min(timezone.now() + idle, visitor.renewable_until)
    if until > visitor.expires_at + MIN_RENEWAL:
        # Update only if the row is unchanged, so that a concurrent sign-out is not undone.
        unchanged = Visitor.objects.filter(pk=visitor.pk, expires_at=visitor.expires_at)
        unchanged.update(expires_at=until)


def require_guest(visitor: Visitor) -> None:
    """Check that the session did not sign in or out while this request waited for a lock."""
    if not Visitor.objects.filter(
        pk=visitor.pk, customer=None, expires_at__gt=timezone.now()
    ).exists():
        raise Unauthorized(SESSION_ENDED)


def sign_in(visitor: Visitor, customer: Customer, proof: Proof, *, remember: bool = False) -> None:
    now = timezone.now()
    expires_at, limit = (
        now + (lifetimes.REMEMBERED if remember else lifetimes.MAX_SIGNED_IN_AGE),
        None,
    )
    if proof == Proof.CODE and not remember:
        expires_at, limit = now + lifetimes.CODE_IDLE, expires_at
    fields = {
        "customer": customer,
        "proof": proof,
        "expires_at": expires_at,
        "renewable_until": limit,
    }
    if not Visitor.objects.filter(pk=visitor.pk, customer=None).update(**fields):
        raise Conflict(_("You are signed in already. Sign out first."))
    for name, value in fields.items():
        setattr(visitor, name, value)


def sign_out(visitor: Visitor) -> None:
    Visitor.objects.filter(pk=visitor.pk).update(expires_at=timezone.now())


def end_shop_sessions() -> None:
    now = timezone.now()
    Visitor.objects.filter(proof=Proof.SHOP, expires_at__gt=now).update(expires_at=now)


def bind(conversation: Conversation, customer: Customer, proof: Proof) -> None:
    """A conversation binds to one customer, once."""
    conversation.assert_locked()
    if conversation.customer_id is not None or ownership.belongs_to_other(conversation, customer):
        raise Conflict("This conversation belongs to somebody else already.")
    conversation.customer, conversation.proof = customer, proof
    conversation.save(update_fields=["customer", "proof"])
    if conversation.last_message_at:
        was_asked = conversation.events.filter(type=EventType.SIGN_IN).exists()
        feed.append(
            conversation, EventType.SIGNED_IN, {"email": customer.email}, needs_answer=was_asked
        )
        handoff.handle_new_email(conversation)


def latest_conversation(visitor: Visitor, agent_id: UUID) -> Conversation | None:
    """The visitor's open conversation, or else the last to close.

    An update can reopen an old one. A mail in another thread never takes them out of their chat.
    """
    theirs = ownership.visible_to(visitor).filter(agent_id=agent_id)
    # Staff hold one that they started, so the AI agent would not answer there.
    return (
        theirs.exclude(started_by__isnull=False, customer_seq=0)
        .order_by(
            F("closed_at").desc(nulls_first=True),
            IsNull(F("last_message_at"), True).asc(),
            Exact(F("channel"), Channel.EMAIL).asc(),
            IsNull(F("taken_by"), True).asc(),
            "-created_at",
        )
        .first()
    )


def conversations_for(visitor: Visitor, agent_id: UUID, limit: int) -> list[Conversation]:
    with_messages = ownership.visible_to(visitor).filter(
        agent_id=agent_id, last_message_at__isnull=False
    )
    return list(with_messages.order_by("-last_message_at")[:limit])


def get_conversation(visitor: Visitor, conversation_id: UUID) -> Conversation:
    for found in ownership.visible_to(visitor).filter(pk=conversation_id):
        return found
    raise NotFound("There is no such conversation.")


def conversation_ids(visitor: Visitor) -> list[UUID]:
    with_messages = ownership.visible_to(visitor).filter(last_message_at__isnull=False)
    return list(with_messages.values_list("id", flat=True))


def has_consented(visitor: Visitor) -> bool:
    return ownership.visible_to(visitor).filter(consented_at__isnull=False).exists()
