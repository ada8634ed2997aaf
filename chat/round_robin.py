"""Giving each conversation that needs a person to the next member who is at the desk."""

from accounts import audit, members, scope, tenants
from accounts.models import Member, Profile, Role
from chat import feed, handoff, inbox
from jobs import presence
from jobs.leases import Lease


def set_enabled(is_enabled: bool, *, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    profile = Profile.locked(tenants.current_profile().id)
    if profile.round_robin != is_enabled:
        profile.round_robin = is_enabled
        profile.save(update_fields=["round_robin"])
        audit.record("support.changed", by, round_robin=is_enabled)


def assign_next(lease: Lease) -> None:
    """A job, because Valkey knows who is present, and no transaction may wait for it."""
    present = presence.present(lease.tenant_id)
    with scope.tenant(lease.tenant_id):
        conversation = feed.lock(lease.subject)
        lease.verify()
        if not inbox.unassigned().filter(pk=conversation.id).exists():
            return
        profile = Profile.locked(tenants.current_profile().id)
        team = list(members.with_min_role(Role.STAFF).filter(pk__in=present).order_by("id"))
        if not (profile.round_robin and team):
            return
        last = profile.round_robin_last
        member = next((one for one in team if last and one.id > last), team[0])
        handoff.assign(conversation, member, by=None)
        profile.round_robin_last = member.id
        profile.save(update_fields=["round_robin_last"])
