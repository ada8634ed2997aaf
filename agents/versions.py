from dataclasses import dataclass
from functools import lru_cache
from uuid import UUID

from django.db.models import Max

from accounts import audit, members
from accounts.models import Member, Role
from agents.models import Agent, AgentVersion
from agents.spec import Spec
from approvals import mandates
from approvals.policy import Rules

DEFAULT_AGENT = "support"


def create_agent(owner: Member, spec: Spec, slug: str = DEFAULT_AGENT) -> Agent:
    """A new agent only drafts, until its mandate is revised."""
    agent = Agent.objects.create(slug=slug, mandate=mandates.create(owner))
    publish(agent, spec, by=None)
    return agent


def publish(agent: Agent, spec: Spec, *, by: Member | None) -> AgentVersion:
    Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)
    number = agent.versions.aggregate(last=Max("number", default=0))["last"] + 1
    version = AgentVersion.objects.create(
        agent=agent, number=number, spec=spec.model_dump(mode="json")
    )
    agent.live = version
    agent.save(update_fields=["live"])
    audit.record("agent.published", by, agent=agent.slug, version=number)
    return version


def grant(agent: Agent, rules: Rules, *, by: Member, after: int | None = None) -> None:
    """Its automatic actions hold for the model that the agent is on now."""
    members.require(by, Role.ADMIN)
    model = spec_of(agent.live).model_name
    mandates.revise(agent.mandate_id, rules, granted_model=model, by=by, after=after)


def spec_of(version: AgentVersion | None) -> Spec:
    assert version is not None, "An agent is created with a live version."
    return Spec.model_validate(version.spec)


@dataclass(frozen=True)
class Pinned:
    spec: Spec
    mandate_id: UUID


@lru_cache(maxsize=1024)
def pinned(version_id: UUID) -> Pinned:
    """A version never changes, so a process reads it once."""
    version = AgentVersion.objects.select_related("agent").get(pk=version_id)
    return Pinned(spec_of(version), version.agent.mandate_id)
