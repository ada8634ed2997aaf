"""What a message is about. Guided mode's classifier reads it, and blocks on the CPU."""

from agents.guided import reading
from agents.guided.intents import Intent
from chat.models import ConversationTopic

TOPICS = {
    Intent.TRACK: ConversationTopic.DELIVERY,
    Intent.NEWS: ConversationTopic.FOLLOW_UP,
    Intent.TAKE_BACK: ConversationTopic.FOLLOW_UP,
    Intent.REFUND: ConversationTopic.REFUND,
    Intent.RETURN: ConversationTopic.RETURN,
    Intent.EXCHANGE: ConversationTopic.EXCHANGE,
    Intent.CANCEL: ConversationTopic.CANCELLATION,
    Intent.ADDRESS: ConversationTopic.ORDER_CHANGE,
    Intent.DELIVERY: ConversationTopic.ORDER_CHANGE,
    Intent.PAYMENT: ConversationTopic.ORDER_CHANGE,
    Intent.QUESTION: ConversationTopic.QUESTION,
}
# People often open with a greeting or a question, and only then say what they need.
PROVISIONAL = ("", ConversationTopic.OTHER, ConversationTopic.QUESTION)


def topic_for(text: str) -> ConversationTopic:
    typed = reading.read(text)
    found = [TOPICS[one] for one in typed.intents or typed.guesses[:1] if one in TOPICS]
    return min(found, key=PROVISIONAL.__contains__, default=ConversationTopic.OTHER)
