"""Passing a conversation between the agent and staff."""

from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts import emails, members, scope, tenants
from accounts.errors import Conflict, Invalid
from accounts.hours import BusinessHours
from accounts.models import Member, Role
from chat import blocking, feed, turns
from chat.lifetimes import GUEST_IDLE, GUEST_WAITING
from chat.models import Channel, Conversation, EventType, Mode, Priority, Visitor
from chat.search import CONVERSATION_INDEX
from jobs import notices, queue, webhooks
from jobs.leases import Lease
from jobs.models import Topic

ESCALATE = "chat.escalate"
FORWARD = "chat.forward"
BOUNCE = "chat.bounce"
# How long messages are collected before forwarding to the helpdesk.
FORWARD_DELAY = timedelta(minutes=5)
MAX_CONTACT_EMAILS = 3

OPEN = Q(mode=Mode.LIVE, handed_off_at__isnull=False)
REACHABLE = Q(customer__isnull=False) | ~Q(contact_email="")
WITH_HELPDESK = OPEN & Q(taken_by=None, forwarded_seq__gt=0) & REACHABLE
UNCLAIMED = OPEN & Q(taken_by=None) & (Q(forwarded_seq=0) | Q(customer=None, contact_email=""))


def request(conversation: Conversation, summary: str, *, urgent: bool = False) -> None:
    """Ask for a person. The agent keeps answering until one takes over."""
    conversation.assert_locked()
    if conversation.is_blocked:
        return
    already = conversation.handed_off_at is not None and not awaits_only_reply(conversation)
    feed.update(
        conversation,
        handed_off_at=conversation.handed_off_at or timezone.now(),
        handoff_summary=summary,
        priority=Priority.URGENT if urgent else conversation.priority,
        was_handed_off=True,
        resolved_at=None,
    )
    _wait_for_staff(conversation)
    if already:
        return
    _notify_customer(conversation, "requested", **availability())
    if conversation.mode != Mode.LIVE:
        return
    profile, now = tenants.current_profile(), timezone.now()
    _extend_guest_session(conversation)
    queue.schedule(ESCALATE, conversation.id, at=_overdue_at(now))
    send_webhook("conversation.handed_off", conversation)
    if profile.helpdesk_email:
        queue.schedule(
            FORWARD, conversation.id, None if conversation.email else now + FORWARD_DELAY
        )
    else:
        title = f"{conversation.who} is waiting for a person"
        notices.notify(
            members.with_min_role(Role.STAFF), Topic.HANDOFF, title, summary, conversation.path
        )


def request_or_update(conversation: Conversation, summary: str) -> None:
    """Ask for a person or, if a hand-off is already open, add to it and notify whoever has it."""
    if conversation.is_blocked:  # It stays hidden, but their requests go on and may need staff.
        title, staff = f"{conversation.who}: {summary}", members.with_min_role(Role.STAFF)
        notices.notify(staff, Topic.HANDOFF, title, "", conversation.path)
        return
    if conversation.handed_off_at is None or awaits_only_reply(conversation):
        request(conversation, summary)
        return
    feed.update(
        conversation, handoff_summary=f"{conversation.handoff_summary}\n{summary}".strip()[-3000:]
    )
    _wait_for_staff(conversation)
    if is_with_helpdesk(conversation):
        queue.schedule(FORWARD, conversation.id)
    elif conversation.mode == Mode.LIVE:
        team = (
            [conversation.taken_by] if conversation.taken_by else members.with_min_role(Role.STAFF)
        )
        notices.notify(team, Topic.HANDOFF, f"{conversation.who}: {summary}", "", conversation.path)


def await_reply(conversation: Conversation) -> None:
    """Queue a message for staff, on a channel where they send the replies.

    It waits and escalates like a hand-off. But nothing has gone wrong, so it has no summary, and
    is neither reported nor forwarded as one.
    """
    conversation.assert_locked()
    if conversation.handed_off_at or conversation.is_blocked:
        return
    now = timezone.now()
    feed.update(conversation, handed_off_at=now, handoff_summary="", resolved_at=None)
    turns.wait_for_staff(conversation)
    if conversation.channel == Channel.WIDGET:
        _extend_guest_session(conversation)
        # They are watching for a reply, so they are told once who will write it.
        if not conversation.events.filter(type=EventType.HANDOFF).exists():
            _notify_customer(conversation, "requested", **availability())
    queue.schedule(ESCALATE, conversation.id, at=_overdue_at(now))
    team = [conversation.assignee] if conversation.assignee else members.with_min_role(Role.STAFF)
    title = f"{conversation.who} is waiting for a reply"
    notices.notify(team, Topic.HANDOFF, title, conversation.preview, conversation.path)


def awaits_only_reply(conversation: Conversation) -> bool:
    is_unclaimed = conversation.handed_off_at is not None and not conversation.taken_by_id
    return is_unclaimed and not conversation.handoff_summary


def stop_awaiting_reply(conversation: Conversation) -> None:
    if awaits_only_reply(conversation):
        _clear(conversation)


def availability() -> dict[str, str]:
    """When the team next opens or, if it is open now, when it closes."""
    now = timezone.now()
    if (shift := BusinessHours.from_profile(tenants.current_profile()).shift_at(now)) is None:
        return {}
    if shift.opens > now:
        return {"opens_at": shift.opens.isoformat()}
    return {"closes_at": shift.closes.isoformat()} if shift.closes < now + timedelta(1) else {}


def set_contact_email(conversation: Conversation, address: str) -> None:
    """Save a guest's contact email.

    It is unverified, so it gives no access to a customer's data.
    """
    conversation.assert_locked()
    try:
        address = emails.normalise(address)
    except ValueError:
        raise Invalid(_("That does not look like an email address.")) from None
    if address == conversation.contact_email:
        return
    given = conversation.events.filter(type=EventType.HANDOFF, data__status="reachable").count()
    if conversation.customer_id or not conversation.handed_off_at or given >= MAX_CONTACT_EMAILS:
        raise Conflict(_("We don't need an email address just now."))
    feed.update(conversation, contact_email=address)
    CONVERSATION_INDEX.refresh([conversation.id])
    if conversation.visitor_id:  # An emailed link can now bring them back, so shorten the session.
        soon = timezone.now() + GUEST_IDLE
        guest = Visitor.objects.filter(pk=conversation.visitor_id)
        guest.filter(expires_at__gt=soon).update(expires_at=soon)
    _notify_customer(conversation, "reachable", email=address)
    handle_new_email(conversation)


def handle_new_email(conversation: Conversation) -> None:
    if conversation.handed_off_at and conversation.handoff_summary and not conversation.taken_by_id:
        queue.schedule(FORWARD, conversation.id)


def handle_customer_message(conversation: Conversation) -> None:
    if conversation.resolved_at:
        feed.update(conversation, resolved_at=None)
    if conversation.is_blocked or blocking.is_from_blocked(conversation):
        hide(conversation)
        return
    if conversation.handed_off_at or conversation.snoozed_until:
        _wait_for_staff(conversation)
    if conversation.taken_by:
        title, path = f"{conversation.who} has replied", conversation.path
        recipient = conversation.assignee or conversation.taken_by
        notices.notify([recipient], Topic.REPLY, title, conversation.preview, path)
        schedule_escalation(conversation)
    elif conversation.forwarded_seq:
        at = timezone.now() + FORWARD_DELAY
        queue.schedule(FORWARD, conversation.id, at=at, unless_sooner=True)


def take_over(conversation: Conversation, member: Member) -> None:
    if conversation.taken_by_id is None:
        _notify_customer(conversation, "taken")
    feed.update(
        conversation,
        handed_off_at=conversation.handed_off_at or timezone.now(),
        taken_by=member,
        escalated_at=None,
        assignee=member,
        was_handed_off=True,
        was_picked_up=True,
        resolved_at=None,
    )
    if not conversation.needs_person and feed.since_last_reply(conversation).exists():
        turns.wait_for_staff(conversation)  # The agent will not answer it now.
    notices.resolve(conversation.path)


def assign(conversation: Conversation, member: Member | None, *, by: Member | None) -> None:
    """Assign the conversation. The customer is still waiting until the assignee takes it over."""
    if member and not (member.is_at_least(Role.STAFF) and member.user.is_active):
        raise Invalid(f"{member} cannot answer customers.")
    if member is None and conversation.taken_by_id:
        raise Conflict("Give it to a colleague, hand it back or resolve it.")
    feed.update(conversation, assignee=member, taken_by=conversation.taken_by and member)
    notices.resolve(conversation.path, Topic.ASSIGNED)
    if member and member != by:
        opening = f"{by} has assigned you" if by else "You have been assigned"
        title = f"{opening} a conversation with {conversation.customer or 'a visitor'}"
        notices.notify([member], Topic.ASSIGNED, title, conversation.preview, conversation.path)


def release(conversation: Conversation, member: Member) -> None:
    """Remove a member who can no longer answer. A customer who was with them waits again."""
    if conversation.assignee_id == member.id:
        feed.update(conversation, assignee=None)
    if conversation.taken_by_id == member.id:
        _clear(conversation)
        request(conversation, conversation.handoff_summary or f"It was with {member}.")


def end(conversation: Conversation) -> None:
    if conversation.handed_off_at:
        _clear(conversation)
        _notify_customer(conversation, "ended")


def resolve(conversation: Conversation) -> None:
    if conversation.resolved_at is None:
        _clear(conversation)
        feed.update(conversation, resolved_at=timezone.now())
        _notify_customer(conversation, "resolved")
        send_webhook("conversation.resolved", conversation)


def hide(conversation: Conversation) -> None:
    """Take a blocked sender's conversation out of the inbox, without telling them."""
    if not conversation.is_blocked:
        _clear(conversation)
        feed.update(conversation, is_blocked=True)


def leave_to_helpdesk(conversation: Conversation) -> None:
    """End the hand-off of a closing conversation that the external helpdesk has."""
    if conversation.handed_off_at:
        _clear(conversation)


def is_with_helpdesk(conversation: Conversation) -> bool:
    return bool(conversation.forwarded_seq and conversation.email and not conversation.taken_by_id)


def schedule_escalation(conversation: Conversation) -> None:
    if conversation.handed_off_at:
        at = _overdue_at(timezone.now())
        queue.schedule(ESCALATE, conversation.id, at=at, unless_sooner=True)


def escalate(lease: Lease) -> None:
    """Notify the admins if nobody has taken over or replied, and again each working day."""
    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        lease.verify()
        if conversation.snoozed_until:  # Waking it schedules this again.
            return
        now, hours = timezone.now(), BusinessHours.from_profile(tenants.current_profile())
        if conversation.taken_by_id:
            if (waiting := feed.since_last_reply(conversation).first()) is None:
                return
            if (due := _overdue_at(waiting.created_at)) > now:
                queue.schedule(ESCALATE, conversation.id, at=due)
                return
        elif not Conversation.objects.filter(UNCLAIMED, pk=conversation.id).exists():
            return
        elif conversation.escalated_at is None:
            _notify_customer(conversation, "delayed", **availability())
        feed.update(conversation, escalated_at=now)
        notices.resolve(conversation.path, Topic.OVERDUE)
        notices.notify(
            [*members.with_min_role(Role.ADMIN), *filter(None, [conversation.assignee])],
            Topic.OVERDUE,
            f"{conversation.who} is still waiting for a person",
            conversation.handoff_summary,
            conversation.path,
        )
        queue.schedule(ESCALATE, conversation.id, at=hours.working_days_after(now, 1))


def send_webhook(event: str, conversation: Conversation, **more: object) -> None:
    if conversation.mode == Mode.LIVE:
        email = conversation.customer.email if conversation.customer else None
        webhooks.publish(event, {"id": conversation.id, "customer_email": email, **more})


def _extend_guest_session(conversation: Conversation) -> None:
    """With no email, a guest's open tab is the only way to get the reply."""
    if conversation.visitor_id and not conversation.email:
        guest, now = (
            Visitor.objects.filter(pk=conversation.visitor_id, customer=None),
            timezone.now(),
        )
        guest.filter(expires_at__gt=now).update(expires_at=now + GUEST_WAITING)


def _overdue_at(since: datetime) -> datetime:
    profile = tenants.current_profile()
    return BusinessHours.from_profile(profile).add_business_time(
        since, timedelta(minutes=profile.escalate_minutes)
    )


def _wait_for_staff(conversation: Conversation) -> None:
    if conversation.snoozed_until:
        schedule_escalation(conversation)
    turns.wait_for_staff(conversation)


def _clear(conversation: Conversation) -> None:
    ended = dict.fromkeys(("handed_off_at", "taken_by", "escalated_at", "snoozed_until"))
    feed.update(conversation, **ended, forwarded_seq=0, needs_person=False)
    notices.resolve(conversation.path)


def _notify_customer(conversation: Conversation, status: str, **more: str) -> None:
    feed.append(conversation, EventType.HANDOFF, {"status": status, **more})
