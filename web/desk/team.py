import re
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import members
from accounts.models import Member, Role
from stores import spelling
from stores.money import Money
from web.desk import pages
from web.desk.access import desk

LIMIT = re.compile(r"\s*(\d{1,12}(?:\.\d+)?)\s*([A-Za-z]{3})\s*")


@desk(Role.ADMIN)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return _show(request, member)


@desk(Role.ADMIN, "POST")
def set_limits(request: HttpRequest, member: Member, member_id: UUID) -> HttpResponse:
    colleague, typed = Member.find(pk=member_id), request.POST.get("limits", "")
    try:
        limits = _read(typed)
    except ValueError as error:
        return _show(request, member, status=422, failed=colleague, typed=typed, error=f"{error}.")
    members.set_limits(colleague, limits, by=member)
    messages.success(request, f"The limit of {colleague} is saved.")
    return redirect("team", member.tenant.slug)


def _read(typed: str) -> dict[str, int]:
    limits = {}
    # Not at a comma between digits: "1,000 USD" would become a limit of nothing.
    for part in filter(str.strip, re.split(r"(?<=[A-Za-z])\s*[,;]", typed)):
        if not (found := LIMIT.fullmatch(part)):
            raise ValueError("Write each as a plain amount and a currency: 200 USD, 150 EUR")
        money = Money.of(Decimal(found[1]), spelling.currency(found[2]))
        limits[money.currency] = money.minor
    return limits


def _show(request: HttpRequest, member: Member, **context: Any) -> HttpResponse:
    team = [
        (
            colleague,
            ", ".join(f"{Money(n, code).decimal} {code}" for code, n in colleague.limits.items()),
            members.may_manage(member, colleague),
        )
        for colleague in members.at_least(Role.VIEWER)
    ]
    return pages.show(request, member, "team", team=team, **context)
