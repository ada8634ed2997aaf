"""What every desk page shares: the sidebar's context, paging and search."""

from functools import partial
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts import directory, members, tenants
from accounts.models import Member, Role, Tenant, User
from accounts.search.queries import Search
from agents.models import Agent, Audience
from approvals import returns
from approvals.models import Mandate, ServicePause
from approvals.review import inbox
from billing import accounts
from chat.inbox import NEEDS_PERSON
from chat.models import Conversation
from jobs import notices, presence
from web.desk import paging
from web.desk.access import desk_view

Row = TypeVar("Row", bound=Model)

LIVE_HEADER = "Makegood-Live"


def render_page(
    request: HttpRequest, member: Member, template: str, *, status: int = 200, **context: Any
) -> HttpResponse:
    shell = {
        "member": member,
        "tenant": member.tenant,
        "tenants": tenants_for(member.user),
        "service_paused": ServicePause.objects.exists(),
        "paused": member.tenant.paused or Mandate.objects.filter(paused=True).exists(),
        "may_open_shops": settings.MAKEGOOD_SIGN_UP,
        # A live refresh must not consume the flash messages.
        "is_refresh": LIVE_HEADER in request.headers,
        "may_leave": not members.is_last_owner(member),
        "can_act": member.is_at_least(Role.STAFF),
        "can_configure": member.is_at_least(Role.ADMIN),
    }
    if shell["can_configure"]:
        shell["has_checklist"] = not tenants.current_profile().hides_checklist
        shell["billing_state"] = accounts.billing_state(accounts.current_account())
    if shell["can_act"]:
        for_staff = Agent.objects.filter(audience=Audience.STAFF, live__isnull=False)
        shell["analysts"] = for_staff.select_related("live").order_by("created_at")
    return render(request, template, shell | _counts(member) | context, status=status)


def other_viewers(member: Member) -> dict[UUID, str]:
    """The names of the colleagues who have each request or conversation open, by its id."""
    looking = {what: who - {member.id} for what, who in presence.viewers(member.tenant_id).items()}
    team = Member.objects.filter(pk__in=set().union(*looking.values())).select_related("user")
    names = {one.id: str(one) for one in team}
    return {
        what: ", ".join(sorted(names[one] for one in who if one in names))
        for what, who in looking.items()
        if who
    }


def mark_notices_read(request: HttpRequest, member: Member, path: str) -> None:
    """A live refresh does not count, because nobody may be looking at the page."""
    if LIVE_HEADER not in request.headers:
        notices.mark_read(member, path)


def paginate(
    request: HttpRequest, rows: QuerySet[Row], search: Search | None = None
) -> paging.Page[Row]:
    if search and (text := search_text(request)):
        return paging.page_for(
            request.GET, rows, partial(search.filter, text=text, limit=paging.PAGE_SIZE + 1)
        )
    return paging.page_for(request.GET, rows)


def search_text(request: HttpRequest) -> str:
    return request.GET.get("q", "").strip()[:200]


@desk_view(Role.VIEWER)
def home(_request: HttpRequest, member: Member) -> HttpResponse:
    is_new = member.is_at_least(Role.ADMIN) and not tenants.current_profile().hides_checklist
    return redirect("checklist" if is_new else "approvals", member.tenant.slug)


@desk_view(Role.VIEWER)
def counts(request: HttpRequest, member: Member) -> HttpResponse:
    return render(request, "desk/_counts.html", _counts(member))


def _counts(member: Member) -> dict[str, int]:
    return {
        "waiting_count": inbox.waiting().count(),
        "handoff_count": Conversation.objects.filter(NEEDS_PERSON).count(),
        "notice_count": notices.unread(member).count(),
        "overdue_count": returns.overdue().count(),
    }


def tenants_for(user: User) -> QuerySet[Tenant]:
    return Tenant.objects.filter(pk__in=directory.tenants_for(user)).order_by("name")
