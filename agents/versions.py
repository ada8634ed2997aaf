"""An agent's published versions. None ever changes, and none holds any authority."""

from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db.models import Max, QuerySet

from accounts import audit, members
from accounts.models import Member, Role
from accounts.refusals import Conflict, NotFound
from agents.models import Agent, AgentVersion, Audience
from agents.spec import Spec
from approvals import mandates
from approvals.policy import Rules

DEFAULT_AGENT = "support"


def lock(agent_id: UUID) -> Agent:
    return Agent.objects.select_for_update(no_key=True).get(pk=agent_id)


def published(agent: Agent) -> QuerySet[AgentVersion]:
    return agent.versions.filter(number__isnull=False).order_by("-number")


def publish(agent: Agent, spec: Spec, *, by: Member | None, note: str = "") -> AgentVersion:
    lock(agent.id)
    number = agent.versions.aggregate(last=Max("number", default=0))["last"] + 1
    agent.live = AgentVersion.objects.create(
        agent=agent, number=number, spec=spec.model_dump(mode="json"), note=note, by=by
    )
    agent.save(update_fields=["live"])
    audit.record("agent.published", by, agent=agent.slug, version=number)
    return agent.live


def make_live(agent: Agent, number: int | None, *, by: Member) -> None:
    """Go back to a version, at once, or with none take the agent offline. The draft is kept."""
    members.require(by, Role.ADMIN)
    lock(agent.id)
    agent.live = None if number is None else AgentVersion.find(agent=agent, number=number)
    agent.save(update_fields=["live"])
    audit.record("agent.made_live", by, agent=agent.slug, version=number)


def of_draft(agent: Agent) -> AgentVersion:
    """The draft as it is now, in a form that a run can pin."""
    same = agent.versions.filter(spec=agent.draft).first()
    return same or AgentVersion.objects.create(agent=agent, spec=agent.draft)


def grant(agent: Agent, rules: Rules, *, by: Member, after: int | None = None) -> None:
    """Its automatic actions hold for the model that the agent is on now."""
    members.require(by, Role.ADMIN)
    model = Spec.model_validate(agent.live.spec if agent.live else agent.draft).model_name
    mandates.revise(agent.mandate_id, rules, granted_model=model, by=by, after=after)


def for_widget(slug: str) -> Agent:
    """A staff agent, or one that is offline, is none of the public's business."""
    public = "slug = %s AND audience = %s AND live_id IS NOT NULL"
    for agent in Agent.where(public, slug or DEFAULT_AGENT, Audience.CUSTOMERS):
        return agent
    raise NotFound("There is no such agent.")


def live_id(agent: Agent) -> UUID:
    if agent.live_id is None:
        raise Conflict("This assistant is offline.")
    return agent.live_id


@dataclass(frozen=True)
class Pinned:
    spec: Spec
    mandate_id: UUID


@lru_cache(maxsize=1024)
def pinned(version_id: UUID) -> Pinned:
    """A version never changes, so a process reads it once."""
    version = AgentVersion.objects.select_related("agent").get(pk=version_id)
    return Pinned(Spec.model_validate(version.spec), version.agent.mandate_id)
