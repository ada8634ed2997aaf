from ninja import Router, Schema

from accounts.models import Role
from agents.models import Agent
from approvals import pauses
from stores.models import StripeConnection
from stores.spelling import Id
from stores.stripe import connection
from web import hooks
from web.api.auth import KeyRequest, acting, permit
from web.jsonapi import Body

router = Router(tags=["payments"])


class StripeIn(Body):
    api_key: str
    webhook_secret: str | None = None


class StripeOut(Schema):
    live: bool
    restricted: bool
    has_webhooks: bool
    webhook_url: str


class Pause(Body):
    paused: bool
    agent: Id | None = None


@router.put("/connections/stripe", response=StripeOut)
def connect_stripe(request: KeyRequest, body: StripeIn) -> dict[str, object]:
    """The key is tried, encrypted, and never shown again. A restricted key is best."""
    member = permit(request, Role.ADMIN)
    secret = body.webhook_secret and connection.checked_webhook_secret(body.webhook_secret)
    connection.connect(body.api_key, by=member)
    with acting(request, Role.ADMIN):
        if secret:
            connection.set_webhook_secret(secret, by=member)
        return vars(StripeConnection.find()) | {
            "webhook_url": hooks.stripe_address(member.tenant_id)
        }


@router.put("/pause", response=Pause)
def pause(request: KeyRequest, body: Pause) -> Pause:
    """Stop or restart new payments, for the tenant or one agent. Restarting needs an admin."""
    with acting(request, Role.STAFF) as member:
        mandate_id = Agent.find(slug=body.agent).mandate_id if body.agent else None
        pauses.switch(paused=body.paused, by=member, mandate_id=mandate_id)
    return body
