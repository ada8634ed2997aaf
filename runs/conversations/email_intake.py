"""Takes a mail into its conversation, exactly once, and queues the run that answers it."""

from contextlib import suppress
from uuid import UUID

from accounts import members, scope
from accounts.errors import Conflict
from accounts.models import Member, Role
from agents import versions
from agents.knowledge import languages as detection
from agents.models import Agent
from approvals.review import photo_requests
from chat import attachments, blocking, channels, feed, handoff, identity, languages, pickers
from chat.channels import reply_modes
from chat.channels.email import caps, incoming, parsing, set_aside, threads
from chat.models import Author, Channel, Conversation, EmailKind, EmailMessage, Proof
from runs.conversations import closing, guest_merge, triage
from runs.engine import lifecycle
from runs.models import Status, StopReason
from stores import connections
from stores.interface import StoreRefused, StoreUnavailable

LANGUAGE_CODES = {name.lower(): code for code, name in languages.NAMES.items()}
FLOODING = "So much mail has come that the AI agent did not answer this one."


@scope.outside_transaction
def receive(tenant_id: UUID, raw: bytes) -> UUID | None:
    """Give the id of the mail's conversation, once it is stored. Automatic mail may have none.

    The same Message-ID again gives the same answer, and changes nothing. It raises `Invalid` or
    `TooLarge` for what can never be taken.
    """
    mail = parsing.parse(raw)
    row = incoming.row_for(mail)
    with scope.tenant(tenant_id):
        incoming.lock(mail.message_id)
        if earlier := incoming.stored(mail.message_id):
            return earlier.conversation_id
        row.kind = incoming.kind_of(mail)
        if row.kind != EmailKind.CUSTOMER:
            incoming.put_aside(row, mail)
            return row.conversation_id
    name = _name_in_store(tenant_id, mail.sender)
    files = attachments.prepare(tenant_id, mail.attachments, sender=mail.sender)
    with scope.tenant(tenant_id):
        incoming.lock(mail.message_id)
        if earlier := incoming.stored(mail.message_id):
            return earlier.conversation_id
        found = threads.conversation_for(mail.sender, mail.references, mail.subject)
        return _post(row, _lock_conversation(row, found, name), files).id


def move_to_inbox(email_id: UUID, *, by: Member) -> Conversation:
    """Staff have found that a person wrote a mail that was set aside. Its files were not kept."""
    members.require_role(by, Role.STAFF)
    incoming.lock(EmailMessage.find(pk=email_id).message_id)
    if (row := set_aside.emails().filter(pk=email_id).first()) is None:
        raise Conflict("That email is no longer set aside.")
    if not set_aside.can_be_answered(row):
        raise Conflict("Nobody would get a reply to that email.")
    if blocking.is_blocked(row.address):
        raise Conflict("Unblock its sender first.")
    row.kind = EmailKind.CUSTOMER
    return _post(row, _lock_conversation(row, row.conversation, ""), [])


def _name_in_store(tenant_id: UUID, email: str) -> str:
    """The name in a mail's From may be forged. A store that is down must not hold mail up."""
    with suppress(StoreUnavailable, StoreRefused):
        return connections.customer_name(connections.store_for(tenant_id), email)
    return ""


def _lock_conversation(row: EmailMessage, found: Conversation | None, name: str) -> Conversation:
    """A guest's conversation stays a guest's: a mail binds it to nobody."""
    if (
        found
        and (conversation := feed.lock(found.id)).email == row.address
        and not conversation.erased_at
    ):
        closing.reopen(conversation)
        if conversation.customer_id is None:
            # The guest's browser may have given anyone's address. Our mail's link still opens it.
            feed.update(conversation, visitor=None)
        return conversation
    # An erasure holds this lock, and then the address belongs to a new customer.
    guest_merge.lock_person(identity.get_or_create_customer(row.address).id)
    customer = identity.get_or_create_customer(row.address, name)
    code = LANGUAGE_CODES.get(detection.identify(f"{row.subject}\n{row.text}"), "en")
    return Conversation.objects.create(
        agent_id=Agent.find(slug=versions.DEFAULT_AGENT).id,
        channel=Channel.EMAIL,
        customer=customer,
        proof=Proof.SENDER,
        locale=languages.DEFAULT_LOCALE if code == "en" else code,
    )


def _post(
    row: EmailMessage, conversation: Conversation, files: list[attachments.PreparedFile]
) -> Conversation:
    is_flooding = caps.is_flooding(row.address)
    proof, agent = conversation.proof and Proof.SENDER, Agent.find(pk=conversation.agent_id).slug
    channels.switch(conversation, Channel.EMAIL, proof, agent, conversation.locale)
    row.conversation = conversation
    row.save()
    text = incoming.message_text(row, [one.name for one in files])
    event_data = pickers.open_offer(conversation).event_data_for(text)
    event_data["email"] = {"id": str(row.id), "subject": row.subject}
    if attachments.has_photo(listing := attachments.attach(conversation, files)):
        photo_requests.on_photo(conversation)
    message = feed.post_message(conversation, Author.CUSTOMER, text, **event_data, **listing)
    conversation.unverified_seq = message.seq
    conversation.save(update_fields=["unverified_seq"])
    handoff.handle_customer_message(conversation)
    closing.schedule_idle_check(conversation)
    triage.schedule(conversation)
    run = lifecycle.active_run(conversation)
    # Stopping a run that answers the chat would withdraw its drafts.
    if run and (run.status == Status.QUEUED or not run.is_verified):
        lifecycle.interrupt(conversation, Status.SUPERSEDED, StopReason.NEWER_MESSAGE)
    if is_flooding and not conversation.handed_off_at:
        handoff.request(conversation, FLOODING)
    if is_flooding or (conversation.taken_by_id and not reply_modes.suggests(conversation)):
        feed.mark_answered(conversation, conversation.last_seq)
    else:
        lifecycle.enqueue_if_needed(conversation)
    return conversation
