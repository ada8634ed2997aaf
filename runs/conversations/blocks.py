"""Blocking a conversation's sender, and undoing it."""

from uuid import UUID

from accounts import audit, members, scope
from accounts.errors import Conflict
from accounts.models import Member, Role
from chat import blocking, feed, handoff, turns
from chat.models import Author, BlockedSender, Channel, Conversation, Mode
from runs.conversations import closing
from runs.engine import lifecycle
from runs.models import Status, StopReason


def block(conversation_id: UUID, *, by: Member, seen_email: str | None = None) -> None:
    """Hide this conversation and the sender's other open ones. Their requests go on as before.

    `seen_email` is the address that staff were asked about, or empty for a guest.
    """
    members.require_role(by, Role.STAFF)
    found = Conversation.find(pk=conversation_id, mode=Mode.LIVE)
    if found.erased_at:
        raise Conflict("This conversation has been erased.")
    if seen_email not in (None, blocking.sender_email(found)):
        raise Conflict("The sender has signed in since you opened this, so nobody was blocked.")
    scope.lock("blocked-senders")
    sender, is_new = BlockedSender.objects.get_or_create(
        **blocking.identify(found), defaults={"by": by}
    )
    others = blocking.conversations_of(sender).filter(closed_at=None).values_list("id", flat=True)
    for conversation in [feed.lock(one) for one in sorted({conversation_id, *others})]:
        lifecycle.interrupt(conversation, Status.CANCELLED, StopReason.CANCELLED)
        handoff.hide(conversation)
        feed.mark_answered(conversation, conversation.last_seq)
    if is_new:
        audit.record("sender.blocked", by, conversation=str(conversation_id))


def unblock(sender_id: UUID, *, by: Member) -> None:
    """Their conversations are listed again, and those in which they wrote last need a person."""
    members.require_role(by, Role.STAFF)
    scope.lock("blocked-senders")
    sender = BlockedSender.find(pk=sender_id)
    hidden = blocking.conversations_of(sender).filter(is_blocked=True).values_list("id", flat=True)
    for conversation in [feed.lock(one) for one in sorted(hidden)]:
        feed.update(conversation, is_blocked=False)
        is_unanswered = (
            conversation.preview_author == Author.CUSTOMER and not conversation.resolved_at
        )
        # A chat that has closed may have a newer one, which must stay the only one open.
        if is_unanswered and (conversation.channel == Channel.EMAIL or not conversation.closed_at):
            closing.reopen(conversation)
            turns.wait_for_staff(conversation)
    audit.record("sender.unblocked", by, sender=str(sender.id))
    sender.delete()
