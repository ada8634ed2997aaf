"""What a review keeps or removes: a tenant's members, credentials and recipients of its data."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import urlsplit
from uuid import UUID

from accounts import invitations, keys, members, secrets, tenants
from accounts.models import Member, Role
from chat.models import InboundWebhook
from jobs import notices
from jobs.models import MailServer, Webhook
from stores.money import Money


class AccessKind(StrEnum):
    MEMBER = "member"
    KEY = "key"
    INVITATION = "invitation"
    WEBHOOK = "webhook"
    SLACK = "slack"
    HELPDESK = "helpdesk"
    MAIL_SERVER = "mail_server"
    INBOUND_WEBHOOK = "inbound_webhook"
    IDENTITY = "identity"


@dataclass(frozen=True)
class AccessItem:
    kind: AccessKind
    id: UUID  # For Slack, the member's id. For the helpdesk and identity secret, the tenant's.
    label: str
    detail: str
    role: str = ""  # Only for a member.

    @property
    def name(self) -> str:
        return f"{self.kind}:{self.id}"


def items() -> list[AccessItem]:
    team = list(members.with_min_role(Role.VIEWER))
    return [
        *map(_member_item, team),
        *_credential_items(),
        *_recipient_items(team),
        *_email_items(),
    ]


def _member_item(member: Member) -> AccessItem:
    limits = ", ".join(f"{Money(n, code).decimal} {code}" for code, n in member.limits.items())
    may_approve = f"Approves up to {limits}" if limits else "No approval limit"
    facts = [member.user.name, may_approve if member.is_at_least(Role.STAFF) else ""]
    detail = " · ".join(filter(None, facts))
    return AccessItem(AccessKind.MEMBER, member.id, member.user.email, detail, member.role)


def _credential_items() -> Iterator[AccessItem]:
    for key in keys.active_keys().order_by("created_at"):
        detail = f"Ends in {key.last_four} · {key.member.user.email} · {', '.join(key.scopes)}"
        yield AccessItem(AccessKind.KEY, key.id, key.name, detail)
    for one in invitations.pending().select_related("by__user"):
        yield AccessItem(
            AccessKind.INVITATION, one.id, one.email, f"Invited as {one.role} by {one.by}"
        )
    detail = "Your shop uses it to sign customers in to the chat."
    yield AccessItem(AccessKind.IDENTITY, tenants.current_tenant().id, "Identity secret", detail)


def _recipient_items(team: list[Member]) -> Iterator[AccessItem]:
    for webhook in Webhook.objects.order_by("created_at"):
        yield AccessItem(AccessKind.WEBHOOK, webhook.id, webhook.url, ", ".join(webhook.events))
    for member in team:
        if secrets.exists(name := notices.slack_secret_name(member)):
            detail = f"A channel at {urlsplit(secrets.get(name)).hostname}"
            yield AccessItem(AccessKind.SLACK, member.id, f"Slack of {member.user.email}", detail)
    if address := tenants.current_profile().helpdesk_email:
        yield AccessItem(
            AccessKind.HELPDESK,
            tenants.current_tenant().id,
            address,
            "Your helpdesk, which receives handed-off chats",
        )


def _email_items() -> Iterator[AccessItem]:
    for server in MailServer.objects.order_by("protocol"):
        label = f"{server.username} at {server.host}"
        is_mailbox = server.protocol == MailServer.Protocol.IMAP
        detail = "Your mailbox" if is_mailbox else "Your sending server"
        yield AccessItem(AccessKind.MAIL_SERVER, server.id, label, detail)
    for webhook in InboundWebhook.objects.all():
        label, detail = f"{webhook.get_provider_display()} webhook", "It posts customers' emails"
        yield AccessItem(AccessKind.INBOUND_WEBHOOK, webhook.id, label, detail)
