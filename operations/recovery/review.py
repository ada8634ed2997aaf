"""Finishing a review. Access is removed in the same transaction that reopens the tenant."""

from collections.abc import Mapping
from typing import assert_never
from uuid import UUID

from accounts import audit, invitations, members, scope, secrets, tenants
from accounts.errors import Conflict
from accounts.models import Invitation, Member, Profile, Role, Tenant
from approvals import ledger
from approvals.execution import pauses
from approvals.models import Action
from approvals.states import State
from chat.channels.email import inbound_webhooks, mailboxes
from jobs import broadcast, mail_servers, notices, outbox, queue, restore_holds, webhooks
from jobs.models import Email, MailServer
from operations import credentials, team
from operations.recovery import access, lockout
from operations.recovery.access import AccessItem, AccessKind


def finish(
    keep: Mapping[str, bool],
    roles: Mapping[UUID, Role],
    *,
    by: Member,
    pause: bool = False,
    by_operator: bool = False,
) -> None:
    """`keep` must hold a decision for every item, by name. `roles` are for members who stay."""
    scope.lock(members.TEAM_LOCK)
    members.require_role(Member.find(pk=by.id), Role.OWNER)
    require_open_review(tenants.current_tenant())
    items, owners = access.items(), list(members.with_min_role(Role.OWNER))
    if any(item.name not in keep for item in items):
        raise Conflict("An item was added during the review. Keep or remove that one too.")
    removed = [item for item in items if not keep[item.name]]
    leaving = {item.id for item in removed if item.kind == AccessKind.MEMBER}
    if by.id in leaving or roles.get(by.id, Role.OWNER) != Role.OWNER:
        raise Conflict("The owner who ends the review stays an owner. Change that afterwards.")
    for item in reversed(removed):  # Members last, since their keys and invitations go with them.
        _remove(item, by)
    for member in members.with_min_role(Role.VIEWER):
        if (role := roles.get(member.id)) and role != member.role:
            team.change_role(member.id, role, by=by)
    for item in items:
        if (
            item.kind == AccessKind.INVITATION
            and not Invitation.objects.filter(pk=item.id).exists()
        ):
            _cancel_emails_to(item.label)
    if pause:
        pauses.set_paused(paused=True, by=by)
    Tenant.objects.filter(pk=by.tenant_id).update(unreviewed_since=None)
    names = [item.name for item in removed]
    audit.record("restore.reviewed", by, by_operator=by_operator, removed=names)
    _release_held_work()
    _notify_team(owners, "The operator" if by_operator else by.user.email)


def require_open_review(tenant: Tenant) -> None:
    if tenant.is_newly_restored:
        raise Conflict("The restore is not complete. The operator has to run `makegood prepare`.")
    if not tenant.awaits_review:
        raise Conflict(f"{tenant} is not waiting for a review.")


def _remove(item: AccessItem, by: Member) -> None:
    match item.kind:
        case AccessKind.MEMBER:
            member = team.change_role(item.id, None, by=by)
            secrets.delete(notices.slack_secret_name(member))
            _cancel_emails_to(member.user.email)
        case AccessKind.KEY:
            credentials.revoke_key(item.id, by=by)
        case AccessKind.INVITATION:
            invitations.revoke(item.id, by=by)
        case AccessKind.WEBHOOK:
            webhooks.remove(item.id, by=by)
        case AccessKind.SLACK:
            secrets.delete(notices.slack_secret_name(Member.find(pk=item.id)))
        case AccessKind.HELPDESK:
            _cancel_emails_to(tenants.current_profile().helpdesk_email)
            Profile.objects.update(helpdesk_email="")
        case AccessKind.MAIL_SERVER:
            _disconnect(MailServer.find(pk=item.id), by)
        case AccessKind.INBOUND_WEBHOOK:
            inbound_webhooks.remove(by=by)
        case AccessKind.IDENTITY:
            credentials.replace_identity_secret(by=by)
        case _:
            assert_never(item.kind)


def _disconnect(server: MailServer, by: Member) -> None:
    if server.protocol == MailServer.Protocol.IMAP:
        mailboxes.disconnect(by=by)
    else:
        mail_servers.remove(MailServer.Protocol.SMTP, by=by)


def _cancel_emails_to(address: str) -> None:
    for email in Email.objects.filter(to=address):
        if email.if_lost:
            queue.schedule(email.if_lost[0], UUID(email.if_lost[1]))
        email.delete()


def _release_held_work() -> None:
    restore_holds.release()
    for action_id in Action.objects.filter(state=State.APPROVED).values_list("id", flat=True):
        queue.schedule(ledger.ADVANCE, action_id)
    broadcast.access_changed(scope.current())


def _notify_team(owners: list[Member], reviewer: str) -> None:
    """Removed owners are told too, since the reviewer may have lost their role after the backup."""
    tenant, restore = tenants.current_tenant(), lockout.last_restore()
    assert restore is not None
    since = lockout.backup_time(restore)
    for member in {*owners, *members.with_min_role(Role.VIEWER)}:
        summary = (
            f"Makegood was restored from a backup of {since}. {reviewer} has now reviewed who has "
            f"access to {tenant}."
        )
        advice = (
            "Your password and two-factor sign-in are as they were at the backup. If you changed "
            "either since then, change it again."
        )
        warning = "If they should not have done this review, tell whoever runs Makegood for you."
        content = outbox.EmailContent(
            f"Access to {tenant} has been reviewed",
            [summary, advice, *[warning] * (member in owners)],
            link=("Open the desk", notices.desk_url(tenant, "")),
        )
        outbox.queue_email(member.user.email, content, expires_in=lockout.EMAIL_TTL)
