from ninja import Router

from accounts.models import Role
from agents import versions
from agents.models import Agent
from approvals import mandates, pauses
from stores.spelling import Id
from web.api.auth import KeyRequest, acting
from web.jsonapi import Body
from web.policy import WrittenPolicy

router = Router(tags=["policy"])


class Pause(Body):
    paused: bool
    agent: Id | None = None


@router.get("/agents/{slug}/policy", response=WrittenPolicy)
def get_policy(request: KeyRequest, slug: str) -> WrittenPolicy:
    with acting(request, Role.VIEWER):
        return WrittenPolicy.of(
            mandates.rules_of(mandates.present(Agent.find(slug=slug).mandate_id))
        )


@router.put("/agents/{slug}/policy", response=WrittenPolicy)
def put_policy(request: KeyRequest, slug: str, body: WrittenPolicy) -> WrittenPolicy:
    """Replace the whole policy. A field that is left out takes its default."""
    with acting(request, Role.ADMIN) as member:
        versions.grant(Agent.find(slug=slug), body.rules, by=member)
    return WrittenPolicy.of(body.rules)


@router.put("/pause", response=Pause)
def pause(request: KeyRequest, body: Pause) -> Pause:
    """Stop or restart new actions, for the tenant or one agent. Restarting needs an admin."""
    with acting(request, Role.STAFF) as member:
        mandate_id = Agent.find(slug=body.agent).mandate_id if body.agent else None
        pauses.switch(paused=body.paused, by=member, mandate_id=mandate_id)
    return body
