"""Incoming webhooks. A signature or a secret URL authenticates them, and not an API key."""

from functools import partial
from uuid import UUID

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from accounts import scope
from approvals.execution import executor
from billing import syncing
from chat.channels.email import inbound_webhooks
from runs.conversations import email_arrivals
from stores.stripe import webhooks
from web import email_bodies


@csrf_exempt
@require_POST
def stripe(request: HttpRequest, tenant_id: UUID) -> JsonResponse:
    with scope.tenant(tenant_id):
        if intent := webhooks.handle_event(
            request.body, request.headers.get("Stripe-Signature", "")
        ):
            executor.schedule_recheck(intent)
    return JsonResponse({"received": True})


@csrf_exempt
@require_POST
def billing(request: HttpRequest) -> JsonResponse:
    syncing.handle_webhook(request.body, request.headers.get("Stripe-Signature", ""))
    return JsonResponse({"received": True})


@csrf_exempt
@require_POST
def email(request: HttpRequest, tenant_id: UUID, secret: str) -> JsonResponse:
    """A provider posts again unless it gets a 2xx, which comes only once the email is stored."""
    with scope.tenant(tenant_id):
        webhook = inbound_webhooks.authenticate(secret)
    content_type = request.headers.get("Content-Type", "")
    take = partial(email_arrivals.receive_from_provider, webhook, content_type)
    email_bodies.process(request, tenant_id, take, max_bytes=inbound_webhooks.MAX_BYTES)
    return JsonResponse({"received": True})


def email_webhook_url(tenant_id: UUID, secret: str) -> str:
    """Mailgun posts the original email only to a URL that ends in "mime"."""
    return settings.MAKEGOOD_URL + reverse("email_hook", args=[tenant_id, secret])


def stripe_webhook_url(tenant_id: UUID) -> str:
    return settings.MAKEGOOD_URL + reverse("stripe_hook", args=[tenant_id])
