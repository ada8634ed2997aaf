"""Senders whose messages are stored out of sight, with no run, notice or reply."""

from accounts import emails
from chat.models import BlockedSender


def is_blocked(address: str) -> bool:
    email = emails.canonical(address)
    return bool(email) and BlockedSender.objects.filter(email=email).exists()
