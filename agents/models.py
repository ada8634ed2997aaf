from django.db import models

from accounts.models import Member, TenantModel
from approvals.models import Mandate
from chat.models import Conversation, Customer


class Audience(models.TextChoices):
    CUSTOMERS = "customers"
    STAFF = "staff"


class Agent(TenantModel):
    slug = models.SlugField(db_index=False)
    audience = models.CharField(max_length=10, choices=Audience, default=Audience.CUSTOMERS)
    mandate = models.OneToOneField(Mandate, models.PROTECT, related_name="+")
    draft = models.JSONField()
    # Null if it has not been published, or has been taken offline.
    live = models.ForeignKey("AgentVersion", models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant", "slug"), name="one_agent_a_slug"),)


class AgentVersion(TenantModel):
    append_only = True

    agent = models.ForeignKey(Agent, models.PROTECT, related_name="versions", db_index=False)
    number = models.PositiveIntegerField(null=True)  # Null for a snapshot of a draft.
    spec = models.JSONField()
    by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")

    class Meta:
        verbose_name = "version"
        constraints = (models.UniqueConstraint(fields=("agent", "number"), name="one_version"),)

    @property
    def note(self) -> str:
        return self.version_note.text if hasattr(self, "version_note") else ""


class VersionNote(TenantModel):
    """Stored separately so that it can be erased: `AgentVersion` is append-only."""

    version = models.OneToOneField(AgentVersion, models.PROTECT, related_name="version_note")
    text = models.TextField()


class Provider(models.TextChoices):
    ANTHROPIC = "anthropic", "Anthropic"
    OPENAI = "openai", "OpenAI"
    GOOGLE = "google", "Google"
    COMPATIBLE = "compatible", "OpenAI-compatible"


class OwnModel(TenantModel):
    """A language model on the tenant's own API key. The key is stored as a `Secret`.

    A different provider, model or URL is always a new row.
    """

    name = models.TextField()  # The value that `Spec.model` refers to it by.
    provider = models.CharField(max_length=20, choices=Provider)
    model = models.TextField()
    address = models.TextField(blank=True)
    last_four = models.CharField(max_length=4, blank=True)
    # US dollars per million tokens.
    input_price = models.DecimalField(max_digits=10, decimal_places=4, null=True)
    output_price = models.DecimalField(max_digits=10, decimal_places=4, null=True)
    tested_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    class Meta:
        verbose_name = "model"
        constraints = (models.UniqueConstraint(fields=("tenant", "name"), name="one_own_model"),)

    def __str__(self) -> str:
        return f"{self.model} ({self.address or self.get_provider_display()})"


class Memory(TenantModel):
    customer = models.OneToOneField(Customer, models.CASCADE, related_name="memory")
    notes = models.JSONField(default=dict)
    summary = models.TextField(blank=True)
    version = models.PositiveIntegerField(default=0)
    # The length of the start of `summary` that staff wrote, which is never regenerated.
    fixed = models.PositiveSmallIntegerField(default=0)
    # The length of the sentences after that which no model wrote. Newer ones replace them.
    generated = models.PositiveSmallIntegerField(default=0)
    edited_at = models.DateTimeField(null=True)  # By staff.


class Crawl(TenantModel):
    url = models.TextField()
    is_running = models.BooleanField(default=True)
    found = models.PositiveIntegerField(default=0)
    read = models.PositiveIntegerField(default=0)
    problem = models.TextField(blank=True)
    synced_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "site"
        constraints = (models.UniqueConstraint(fields=("tenant", "url"), name="one_crawl"),)


class Article(TenantModel):
    class Stage(models.TextChoices):
        READING = "reading", "Reading"
        INDEXING = "indexing", "Indexing"
        READY = "done", "Ready"
        FAILED = "failed", "Not read"

    title = models.TextField()
    text = models.TextField(blank=True)  # Markdown.
    language = models.TextField(default="english")  # One of `knowledge.languages.ALL`.
    version = models.PositiveIntegerField(default=1)
    changed_at = models.DateTimeField()
    stage = models.CharField(max_length=10, choices=Stage)
    problem = models.TextField(blank=True)
    file_name = models.TextField(blank=True)
    url = models.TextField(blank=True)
    crawl = models.ForeignKey(Crawl, models.CASCADE, null=True, related_name="articles")

    class Meta:
        indexes = (models.Index(fields=("tenant", "-changed_at"), name="articles_by_time"),)

    @property
    def path(self) -> str:
        return f"{self.tenant_id}/knowledge/{self.id}"


class Passage(TenantModel):
    """Where pgvector is installed, `knowledge.vectors` adds `embedding` and `sentences`."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="passages")
    version = models.PositiveIntegerField()
    position = models.PositiveIntegerField()
    heading = models.TextField()
    text = models.TextField()
    embedded_by = models.TextField(default="", db_collation="C")  # Empty until it is embedded.

    class Meta:
        indexes = (models.Index(fields=("tenant", "embedded_by"), name="passages_by_model"),)


class Keyword(TenantModel):
    """One word by which a passage can be found, as `german:rucksend`."""

    pk = models.CompositePrimaryKey("passage", "word")
    id = created_at = None  # type: ignore[assignment]  # There are millions, so rows stay narrow.
    # `accounts.isolation` adds the constraint that includes the tenant, and one is enough.
    passage = models.ForeignKey(
        Passage, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    word = models.TextField(db_collation="C")

    class Meta:
        indexes = (models.Index(fields=("tenant", "word", "passage"), name="keywords_by_word"),)


class Gap(TenantModel):
    """A customer's question that no article answered."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="gaps")
    question = models.TextField()

    class Meta:
        indexes = (models.Index(fields=("tenant", "created_at"), name="gaps_by_time"),)
