from secrets import token_urlsafe
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import audit, keys, members, secrets
from accounts.models import ApiKey, Member, Role, Scope
from chat import identity
from jobs import broadcast
from web.desk import pages
from web.desk.access import desk

LONGEST_KEY_NAME = 100


@desk(Role.ADMIN)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return _setup(request, member)


@desk(Role.ADMIN, "POST")
def reveal_secret(request: HttpRequest, member: Member) -> HttpResponse:
    audit.record("identity_secret.revealed", member)
    return _setup(request, member, secret=secrets.get(secrets.IDENTITY))


@desk(Role.ADMIN, "POST")
def issue_key(request: HttpRequest, member: Member) -> HttpResponse:
    name = request.POST.get("name", "").strip()
    if not (0 < len(name) <= LONGEST_KEY_NAME and name.isprintable()):
        error = f"Give the key a name of up to {LONGEST_KEY_NAME} characters."
        return _setup(request, member, status=422, name=name, error=error)
    if not (chosen := set(request.POST.getlist("scopes")) & set(Scope.values)):
        return _setup(request, member, status=422, name=name, error="Choose what it may do.")
    return _setup(request, member, new_key=keys.issue(member, name, chosen))


@desk(Role.ADMIN, "POST")
def revoke_key(request: HttpRequest, member: Member, key_id: UUID) -> HttpResponse:
    key = ApiKey.find(pk=key_id)
    members.require(member, Role(key.member.role or Role.ADMIN))
    keys.revoke(key, by=member)
    broadcast.access_changed(member.tenant_id)
    messages.success(request, f"The key “{key.name}” no longer works.")
    return redirect("setup", member.tenant.slug)


@desk(Role.ADMIN, "POST")
def replace_secret(request: HttpRequest, member: Member) -> HttpResponse:
    secrets.put(secrets.IDENTITY, token_urlsafe(48))
    identity.end_shop_sessions()
    audit.record("identity_secret.replaced", member)
    broadcast.access_changed(member.tenant_id)
    return _setup(request, member, secret=secrets.get(secrets.IDENTITY))


def _setup(request: HttpRequest, member: Member, **context: Any) -> HttpResponse:
    return pages.show(
        request,
        member,
        "setup",
        address=settings.MAKEGOOD_URL,
        scopes=Scope.choices,
        chosen=request.POST.getlist("scopes") or [Scope.READ, Scope.CONVERSE],
        keys=keys.working().order_by("created_at"),
        **context,
    )
