"""How a customer is reached. No code above this asks which channel a conversation has."""

from typing import assert_never

from accounts import tenants
from chat.channels.email import replies
from chat.channels.widget import missed_messages
from chat.models import Channel, Conversation

# On these channels, customers are told of a reply even after the conversation has closed.
REACHABLE_WHEN_CLOSED = (Channel.WIDGET, Channel.EMAIL)


def switch(
    conversation: Conversation, channel: Channel, proof: str, agent: str, locale: str
) -> None:
    """The customer writes on this channel, so replies go there from now on."""
    conversation.assert_locked()
    if channel == Channel.EMAIL != conversation.channel:
        missed_messages.send_unseen(conversation)
        conversation.mailed_seq = conversation.last_seq  # They have read the rest elsewhere.
        conversation.save(update_fields=["mailed_seq"])
    fields = {"channel": channel, "proof": proof, "locale": locale}
    if not conversation.chat_path or any(getattr(conversation, k) != v for k, v in fields.items()):
        fields["chat_path"] = f"/chat/{tenants.current_tenant().widget_key}/?agent={agent}"
        vars(conversation).update(fields)
        conversation.save(update_fields=fields)


def deliver(conversation: Conversation) -> None:
    """Make sure that the customer hears of a staff reply or an action's outcome."""
    match channel := Channel(conversation.channel):
        case Channel.WIDGET:
            missed_messages.schedule_email(conversation)
        case Channel.EMAIL:
            replies.schedule(conversation)
        case Channel.API:
            pass  # The API client reads the feed, and shows it to the customer.
        case _:
            assert_never(channel)


def deliver_answer(conversation: Conversation) -> None:
    """A run has ended. On the other channels, the customer is there to read its reply."""
    if conversation.channel == Channel.EMAIL:
        replies.schedule(conversation)


def is_verified(conversation: Conversation) -> bool:
    """False if the latest message, or any that awaits an answer, may have a forged sender."""
    is_mail_answered = conversation.answered_seq >= conversation.unverified_seq
    return conversation.channel != Channel.EMAIL and is_mail_answered
