from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import scope
from accounts.models import Member, Role
from accounts.refusals import Conflict, Invalid, Unavailable
from agents.models import Agent
from approvals import pauses
from stores.models import StripeConnection
from stores.stripe import connection, webhooks
from web import hooks
from web.desk import pages
from web.desk.access import desk


@desk(Role.STAFF)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    return _payments(request, member)


@desk(Role.STAFF, "POST")
def pause(request: HttpRequest, member: Member) -> HttpResponse:
    slug = request.POST.get("agent", "").replace("\0", "")
    mandate_id = Agent.find(slug=slug).mandate_id if slug else None
    pauses.switch(paused=request.POST.get("paused") != "no", by=member, mandate_id=mandate_id)
    return redirect("payments", member.tenant.slug)


@desk(Role.ADMIN, "POST", reads_store=True)
def connect_stripe(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        connection.connect(request.POST.get("api_key", ""), by=member)
    except (Invalid, Unavailable) as refusal:
        with scope.tenant(member.tenant_id):
            return _payments(request, member, status=refusal.status, key_error=str(refusal))
    messages.success(request, "Stripe is connected.")
    return redirect("payments", member.tenant.slug)


@desk(Role.ADMIN, "POST")
def set_webhook(request: HttpRequest, member: Member) -> HttpResponse:
    try:
        connection.set_webhook_secret(request.POST.get("secret", ""), by=member)
    except (Invalid, Conflict) as refusal:
        return _payments(request, member, status=refusal.status, secret_error=str(refusal))
    messages.success(request, "The signing secret is saved.")
    return redirect("payments", member.tenant.slug)


def _payments(request: HttpRequest, member: Member, **context: Any) -> HttpResponse:
    return pages.show(
        request,
        member,
        "payments",
        stripe=StripeConnection.objects.first(),
        webhook_url=hooks.stripe_address(member.tenant_id),
        events=webhooks.EVENTS,
        agents=Agent.objects.select_related("mandate", "live").order_by("created_at"),
        **context,
    )
