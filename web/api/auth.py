from collections.abc import Iterator
from contextlib import contextmanager

from django.http import HttpRequest
from ninja.security import HttpBearer

from accounts import keys, members, scope
from accounts.models import ApiKey, Member, Role


class KeyRequest(HttpRequest):
    auth: ApiKey


class KeyAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiKey:
        return keys.authenticate(token)


def permit(request: KeyRequest, role: Role) -> Member:
    members.require(request.auth.member, role)
    return request.auth.member


@contextmanager
def acting(request: KeyRequest, role: Role) -> Iterator[Member]:
    """Enter the key's tenant as its member, who needs at least `role`."""
    member = permit(request, role)
    with scope.tenant(member.tenant_id):
        yield member
