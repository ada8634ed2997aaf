"""Posting a notice to a member's Slack incoming webhook."""

from datetime import timedelta
from html import escape
from typing import Any

from django.utils import timezone

from accounts import audit, scope, secrets, tenants
from accounts.models import Member
from accounts.refusals import Invalid
from jobs import notices, outbound, queue
from jobs.leases import Lease
from jobs.models import Notice, Topic

SECONDS = 15
LONGEST_SECTION = 3000


def connect(member: Member, url: str) -> None:
    """It is kept only once a first message has arrived. Call it outside any transaction."""
    url = outbound.checked_address(url)
    with scope.tenant(member.tenant_id):
        hello = _message(f"Notifications for {member} will arrive here.", "", "notifications/")
    try:
        answer = outbound.request("POST", url, seconds=SECONDS, json=hello)
    except outbound.Failed as failure:
        raise Invalid(str(failure)) from None
    if answer.status != 200:
        raise Invalid(f"Slack refused a test message, with the status {answer.status}.")
    with scope.tenant(member.tenant_id):
        secrets.put(notices.slack_secret(member), url)
        audit.record("slack.connected", member)


def disconnect(member: Member) -> None:
    secrets.forget(notices.slack_secret(member))
    audit.record("slack.disconnected", member)


def post(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        fresh = Notice.objects.filter(created_at__gt=timezone.now() - notices.USEFUL_FOR)
        notice = fresh.filter(pk=lease.subject).first()
        if notice is None or not secrets.has(name := notices.slack_secret(notice.member)):
            return
        url, message = secrets.get(name), _message(notice.title, notice.detail, notice.path)
    answer = outbound.request("POST", url, seconds=SECONDS, json=message)
    if answer.status >= 500:
        raise outbound.Failed(f"Slack answered {answer.status}.")
    with scope.tenant(lease.tenant_id):
        if answer.status == 429:
            wait = answer.headers.get("Retry-After", "")
            seconds = min(int(wait), 3600) if wait.isdecimal() else 30
            at = timezone.now() + timedelta(seconds=seconds)
            queue.schedule(notices.POST_TO_SLACK, notice.id, at=at)
        elif answer.status != 200 and secrets.has(name) and secrets.get(name) == url:
            secrets.forget(name)
            why = f"Slack answered {answer.status}, so its address was removed. Add a new one."
            title = "Slack no longer takes your notifications"
            notices.tell([notice.member], Topic.DELIVERY, title, why, "notifications/settings/")


def _message(title: str, detail: str, path: str) -> dict[str, Any]:
    """Customers' words go as `plain_text`, in which they cannot mention a channel or link."""
    tenant = tenants.present()
    text = f"{tenant.name}: {title}\n{detail}".strip()[:LONGEST_SECTION]
    link = f"<{notices.address(tenant, path)}|Open in Makegood>"
    return {
        "text": escape(title, quote=False),
        "mrkdwn": False,
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}},
            {"type": "section", "text": {"type": "mrkdwn", "text": link}},
        ],
    }
