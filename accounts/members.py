from collections.abc import Mapping

from django.contrib.auth.hashers import make_password
from django.db.models import QuerySet

from accounts import audit, emails
from accounts.models import Member, Role, User
from accounts.refusals import Conflict, Forbidden, Invalid


def add(email: str, role: Role, name: str = "") -> Member:
    """Give someone a role here. A new user has no password until they choose one."""
    try:
        email = emails.normalise(email)
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    user, _ = User.objects.get_or_create(
        email=email, defaults={"name": name, "password": make_password(None)}
    )
    member, created = Member.objects.get_or_create(user=user, defaults={"role": role})
    if not created:
        raise Conflict(f"{email} is already a member, with the role {member.role}.")
    audit.record("member.added", None, member=str(member.id), role=role)
    return member


def require(member: Member, role: Role) -> None:
    if not member.is_at_least(role):
        raise Forbidden(f"This needs the {role} role or above, and yours is {member.role}.")


def at_least(role: Role) -> QuerySet[Member]:
    roles = Role.values[: Role.values.index(role) + 1]
    found = Member.objects.filter(role__in=roles, user__is_active=True)
    return found.select_related("user").order_by("created_at")


def may_manage(by: Member, member: Member) -> bool:
    """An admin cannot raise their own limit, or have a fellow admin raise it."""
    return by.role == Role.OWNER or (by.role == Role.ADMIN and not member.is_at_least(Role.ADMIN))


def set_limits(member: Member, limits: Mapping[str, int], *, by: Member) -> None:
    if not may_manage(by, member):
        raise Forbidden("Only an owner can change the limits of an admin or an owner.")
    member.limits = dict(limits)
    member.save(update_fields=["limits"])
    audit.record("member.limited", by, member=str(member.id), limits=member.limits)
