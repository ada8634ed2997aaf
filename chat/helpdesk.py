"""Emails a hand-off, with its transcript, to the tenant's external helpdesk."""

from datetime import timedelta

from accounts import members, scope, tenants
from accounts.models import Role
from chat import feed, handoff, markdown
from chat.models import Author, Conversation, Event, EventType
from jobs import notices, outbox, queue
from jobs.leases import Lease
from jobs.models import Topic

MAX_EVENTS = 200
TRANSCRIPT_TYPES = (EventType.MESSAGE, EventType.PHOTO, EventType.ACTION)
EMAIL_TTL = timedelta(hours=1)  # A customer is waiting.
SPEAKERS = {Author.CUSTOMER: "Customer", Author.AGENT: "AI agent", Author.STAFF: "Staff"}


def forward(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        lease.verify()
        send_transcript(conversation)


def send_transcript(conversation: Conversation) -> None:
    conversation.assert_locked()
    helpdesk = tenants.current_profile().helpdesk_email
    is_waiting = conversation.handed_off_at and not conversation.taken_by_id
    new_events = conversation.events.filter(
        type__in=TRANSCRIPT_TYPES, seq__gt=conversation.forwarded_seq
    )
    latest = conversation.events.filter(type=EventType.HANDOFF).last()
    emailed_event = {"status": "emailed", "email": conversation.email}
    customer_knows = not conversation.email or bool(latest and latest.data == emailed_event)
    if not (helpdesk and is_waiting) or (customer_knows and not new_events.exists()):
        return
    outbox.queue_email(
        helpdesk,
        _build_email(conversation),
        expires_in=EMAIL_TTL,
        reply_to=conversation.email,
        if_lost=(handoff.BOUNCE, conversation.id),
    )
    if not customer_knows:
        feed.append(conversation, EventType.HANDOFF, emailed_event)
    conversation.forwarded_seq = conversation.last_seq
    conversation.save(update_fields=["forwarded_seq"])


def handle_bounce(lease: Lease) -> None:
    """The email to the helpdesk bounced, so return the conversation to our inbox."""
    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        lease.verify()
        conversation.forwarded_seq = 0
        conversation.save(update_fields=["forwarded_seq"])
        queue.schedule(handoff.ESCALATE, conversation.id)
        title = f"The chat with {conversation.who} could not be emailed to your helpdesk"
        notices.notify(
            members.with_min_role(Role.STAFF), Topic.HANDOFF, title, "", conversation.path
        )


def _build_email(conversation: Conversation) -> outbox.EmailContent:
    if conversation.customer and conversation.unverified_seq:
        who = f"{conversation.email} asks for a person. They wrote by email, so are NOT verified."
    elif conversation.customer:
        who = f"{conversation.customer} ({conversation.email}) asks for a person."
    elif conversation.contact_email:
        who = f"A visitor asks for a person. They gave {conversation.email}, which is NOT verified."
    else:
        who = "A visitor asks for a person. They left no email, so answer them in Makegood."
    latest = conversation.events.filter(type__in=TRANSCRIPT_TYPES).order_by("-seq")[:MAX_EVENTS]
    subject = f"Chat with {conversation.customer or 'a visitor'} [{conversation.id.hex[:8]}]"
    return outbox.EmailContent(
        f"Re: {subject}" if conversation.forwarded_seq else subject,
        [who, conversation.handoff_summary],
        quotes=[_quote_for(event) for event in reversed(latest)],
        link=("Open in Makegood", notices.desk_url(tenants.current_tenant(), conversation.path)),
    )


def _quote_for(event: Event) -> outbox.Quote:
    if event.type == EventType.PHOTO:
        return outbox.Quote("Customer", "(A photo, which is shown in Makegood.)")
    if event.type == EventType.ACTION:
        return outbox.Quote(event.data["title"], event.data["status"])
    html = markdown.render_for_email(event.data) if event.data["author"] == Author.AGENT else None
    return outbox.Quote(SPEAKERS[event.data["author"]], event.data["text"], html)
