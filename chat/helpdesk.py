"""Emailing a hand-off, with its transcript, to the tenant's other helpdesk."""

from datetime import timedelta

from accounts import scope, tenants
from chat import feed
from chat.models import Author, Conversation, Event, EventType
from jobs import notices, outbox
from jobs.leases import Lease

EVENTS_QUOTED = 200
USEFUL_FOR = timedelta(days=7)
SPEAKERS = {Author.CUSTOMER: "Customer", Author.AGENT: "Agent", Author.STAFF: "Staff"}


def forward(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        conversation, helpdesk = feed.lock(lease.subject), tenants.profile().helpdesk_email
        lease.verify()
        is_waiting = conversation.handed_off_at and not conversation.taken_by_id
        if not (helpdesk and is_waiting and conversation.forwarded_seq < conversation.last_seq):
            return
        letter = _letter(conversation)
        outbox.email(helpdesk, letter, useful_for=USEFUL_FOR, reply_to=conversation.email)
        passed_on = {"status": "emailed", "email": conversation.email}
        latest = conversation.events.filter(type=EventType.HANDOFF).last()
        if conversation.email and not (latest and latest.data == passed_on):
            feed.append(conversation, EventType.HANDOFF, passed_on)
        conversation.forwarded_seq = conversation.last_seq
        conversation.save(update_fields=["forwarded_seq"])


def _letter(conversation: Conversation) -> outbox.Letter:
    if conversation.customer:
        who = f"{conversation.customer} ({conversation.email}) asks for a person."
    elif conversation.contact_email:
        who = f"A visitor asks for a person. They gave {conversation.email}, which is NOT verified."
    else:
        who = "A visitor asks for a person. They left no address, so answer them in Makegood."
    kinds = (EventType.MESSAGE, EventType.PHOTO, EventType.ACTION)
    latest = conversation.events.filter(type__in=kinds).order_by("-seq")[:EVENTS_QUOTED]
    subject = f"Chat with {conversation.customer or 'a visitor'} [{conversation.id.hex[:8]}]"
    return outbox.Letter(
        f"Re: {subject}" if conversation.forwarded_seq else subject,
        [who, conversation.handoff_summary],
        quotes=[_quoted(event) for event in reversed(latest)],
        link=("Open in Makegood", notices.address(tenants.present(), conversation.path)),
    )


def _quoted(event: Event) -> outbox.Quote:
    if event.type == EventType.PHOTO:
        return outbox.Quote("Customer", "(A photo, which is shown in Makegood.)")
    if event.type == EventType.ACTION:
        return outbox.Quote(event.data["title"], event.data["status"])
    return outbox.Quote(SPEAKERS[event.data["author"]], event.data["text"])
