"""Limits on mail with one address, which end any loop that its headers did not give away."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.utils import timezone

from accounts import rate_limits, scope
from accounts.errors import RateLimited
from chat.models import EmailKind, EmailMessage

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
MAX_ANSWERED = {HOUR: 10, DAY: 25}  # Later mail is stored, and goes to staff with no model call.
MAX_AUTOMATIC = {HOUR: 15, DAY: 40}  # Higher, because outcomes are mailed too.
MAX_ANSWERED_FOR_SHOP = "500/hour"


def is_flooding(address: str) -> bool:
    """Counts one more mail. The shop's own limit is for a sender who keeps changing address."""
    if _reached_until(address, [EmailKind.CUSTOMER], MAX_ANSWERED):
        return True
    try:
        rate_limits.enforce("answered emails", MAX_ANSWERED_FOR_SHOP, scope.current())
    except RateLimited:
        return True
    return False


def next_automatic_reply(address: str) -> datetime | None:
    """None if one may be sent now. What staff send is never held back."""
    return _reached_until(address, [EmailKind.AUTOMATIC_REPLY], MAX_AUTOMATIC)


def _reached_until(
    address: str, kinds: Collection[str], limits: dict[timedelta, int]
) -> datetime | None:
    now = timezone.now()
    recent = EmailMessage.objects.filter(address=address, kind__in=kinds, created_at__gt=now - DAY)
    times = recent.order_by("-created_at").values_list("created_at", flat=True)
    latest = list(times[: max(limits.values())])
    ends = [latest[most - 1] + period for period, most in limits.items() if len(latest) >= most]
    return max((end for end in ends if end > now), default=None)
