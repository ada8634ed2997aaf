from django.contrib.auth.hashers import make_password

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
