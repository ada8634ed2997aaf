"""How a customer is reached. No code above this asks which channel a conversation has."""

from typing import assert_never

from chat.channels.widget import missed_messages
from chat.models import Channel, Conversation

# On these channels, customers are told of a reply even after the conversation has closed.
REACHABLE_WHEN_CLOSED = (Channel.WIDGET, Channel.EMAIL)


def deliver(conversation: Conversation) -> None:
    """Make sure that the customer hears of a staff reply or an action's outcome."""
    match channel := Channel(conversation.channel):
        case Channel.WIDGET | Channel.EMAIL:
            missed_messages.schedule_email(conversation)
        case Channel.API:
            pass  # The API client reads the feed, and shows it to the customer.
        case _:
            assert_never(channel)


def is_verified(conversation: Conversation) -> bool:
    """False if the latest message, or any that awaits an answer, may have a forged sender."""
    is_mail_answered = conversation.answered_seq >= conversation.unverified_seq
    return conversation.channel != Channel.EMAIL and is_mail_answered
