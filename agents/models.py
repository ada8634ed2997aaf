from django.db import models

from accounts.models import TenantModel
from approvals.models import Mandate


class Agent(TenantModel):
    slug = models.SlugField(db_index=False)
    mandate = models.OneToOneField(Mandate, models.PROTECT, related_name="+")
    live = models.ForeignKey("AgentVersion", models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant", "slug"), name="one_agent_a_slug"),)


class AgentVersion(TenantModel):
    append_only = True

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    spec = models.JSONField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("agent", "number"), name="one_version"),)
