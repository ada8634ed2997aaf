from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from accounts.models import Member, Role
from accounts.refusals import Conflict, Invalid
from agents import versions
from agents.models import Agent
from approvals import mandates, pauses
from approvals.policy import Rules
from stores import connections, spelling
from web.desk import pages
from web.desk.access import desk
from web.desk.policy_form import PolicyForm


@desk(Role.STAFF)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return _policy(request, member, _form(request))


@desk(Role.ADMIN, "POST")
def save(request: HttpRequest, member: Member) -> HttpResponse:
    if not (form := _form(request)).is_valid():
        return _policy(request, member, form, status=422)
    try:
        after = request.POST.get("revision", "")
        versions.grant(
            _agent(), form.rules, after=int(after) if after.isdecimal() else 0, by=member
        )
    except Conflict as conflict:
        return _policy(request, member, form, status=409, conflict=str(conflict))
    messages.success(request, "The policy is saved, and applies from now.")
    return redirect(reverse("policy", args=[member.tenant.slug], query={"currency": form.currency}))


@desk(Role.STAFF, "POST")
def pause(request: HttpRequest, member: Member) -> HttpResponse:
    slug = request.POST.get("agent", "").replace("\0", "")
    mandate_id = Agent.find(slug=slug).mandate_id if slug else None
    pauses.switch(paused=request.POST.get("paused") != "no", by=member, mandate_id=mandate_id)
    return redirect("policy", member.tenant.slug)


def _agent() -> Agent:
    return Agent.find(slug=versions.DEFAULT_AGENT)


def _rules() -> Rules:
    return mandates.rules_of(mandates.present(_agent().mandate_id))


def _form(request: HttpRequest) -> PolicyForm:
    rules = _rules()
    try:
        currency = spelling.currency(request.GET.get("currency") or next(iter(rules.limits), "USD"))
    except ValueError as error:
        raise Invalid(f"{error}.") from None
    return PolicyForm(request.POST if request.method == "POST" else None, rules, currency)


def _policy(request: HttpRequest, member: Member, form: PolicyForm, **context: Any) -> HttpResponse:
    return pages.show(
        request,
        member,
        "policy",
        form=form,
        revision=mandates.present(_agent().mandate_id),
        currencies=sorted({*_rules().limits, form.currency}),
        abilities=connections.present().abilities,
        agents=Agent.objects.select_related("mandate", "live").order_by("created_at"),
        **context,
    )
