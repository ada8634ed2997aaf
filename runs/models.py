from django.db import models

from accounts.models import Member, TenantModel
from agents.models import AgentVersion
from approvals.states import LegState
from billing.usage import Spend
from chat.models import Conversation


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    COMPLETED = "completed"
    SUPERSEDED = "superseded"
    CANCELLED = "cancelled"
    FAILED = "failed"


ACTIVE = (Status.QUEUED, Status.RUNNING)


class Trigger(models.TextChoices):
    MESSAGE = "message", "Customer's message"
    SIGN_IN = "sign_in", "Customer signed in"
    OUTCOME = "outcome", "Outcome of a request"
    STAFF = "staff", "Request by staff"
    SUGGESTION = "suggestion", "Staff asked for a suggestion"


class StopReason(models.TextChoices):
    ANSWERED = "answered", "It answered"
    SUGGESTED = "suggested", "It suggested a reply"
    NO_SUGGESTION = "no_suggestion", "It had nothing to suggest"
    NEWER_MESSAGE = "newer_message", "The customer wrote again"
    SIGNED_IN = "signed_in", "The customer signed in"
    WITH_STAFF = "with_staff", "A person has the conversation"
    CANCELLED = "cancelled", "It was cancelled"
    STEP_BUDGET = "step_budget", "It used up its steps"
    TOKEN_BUDGET = "token_budget", "It used up its tokens"
    COST_BUDGET = "cost_budget", "It reached its cost limit"
    TIME_BUDGET = "time_budget", "It ran out of time"
    MODEL_ERROR = "model_error", "The model failed"
    CRASHED = "crashed", "It kept crashing"


class Run(TenantModel):
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="runs", db_index=False
    )
    version = models.ForeignKey(AgentVersion, models.PROTECT, related_name="+", db_index=False)
    trigger = models.CharField(max_length=10, choices=Trigger)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    stop_reason = models.CharField(max_length=20, choices=StopReason, blank=True)
    only_suggests = models.BooleanField(default=False)  # What the model writes goes to staff.

    request_key = models.TextField(blank=True)
    request_hash = models.CharField(max_length=64, blank=True)

    # Pinned at the first start, so that a replay sees what the first attempt saw.
    model = models.TextField(blank=True)
    through_seq = models.PositiveIntegerField(null=True)
    is_verified = models.BooleanField(
        default=True
    )  # False if it answers mail, which can be forged.
    # What the model was shown at the start. Each tool step records what it added.
    shown = models.JSONField(default=list)

    # For analyst runs whose steps have been deleted: the ids that they read, so that erasing a
    # customer can still find them.
    ids_read = models.JSONField(default=list)

    reply = models.TextField(blank=True)
    exchange = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("conversation",),
                condition=models.Q(status__in=ACTIVE),
                name="one_run_at_a_time",
            ),
            models.UniqueConstraint(
                fields=("tenant", "request_key"),
                condition=~models.Q(request_key=""),
                name="one_run_a_request",
            ),
        )
        indexes = (
            models.Index(fields=("tenant", "-created_at"), name="runs_by_time"),
            models.Index(fields=("conversation", "-created_at"), name="runs_by_conversation"),
        )


SUMMARY_STEP_KEY = "m0.summary"  # The key of the step that shortens a long conversation.


class StepKind(models.TextChoices):
    MODEL = "model"
    TOOL = "tool"
    CHECK = "check"


class Step(TenantModel):
    """A finished model call or tool call. `created_at` is when it began."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    key = models.CharField(max_length=30)
    kind = models.CharField(max_length=10, choices=StepKind)
    name = models.TextField()
    # JSON held as text: jsonb would reorder keys and refuse U+0000.
    input = models.TextField()
    output = models.TextField()
    failed = models.BooleanField(default=False)
    identities = models.JSONField(default=dict)

    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost_micros = models.PositiveBigIntegerField(null=True)
    milliseconds = models.PositiveIntegerField()

    class Meta:
        ordering = ("created_at",)
        constraints = (models.UniqueConstraint(fields=("run", "key"), name="one_step_a_key"),)

    @property
    def spend(self) -> Spend:
        return Spend(self.input_tokens, self.output_tokens, self.cost_micros)


class SuggestionState(models.TextChoices):
    PENDING = "pending", "Waiting for staff"
    SENT = "sent", "Sent as it was"
    EDITED = "edited", "Edited and sent"
    DISCARDED = "discarded", "Discarded"
    REPLACED = "replaced", "Replaced by a newer one"
    NONE = "none", "Guided mode had no answer"
    FAILED = "failed", "The run failed"


SENT = (SuggestionState.SENT, SuggestionState.EDITED)


class Suggestion(TenantModel):
    """A reply that a run wrote for staff to send."""

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="suggestions", db_index=False
    )
    run = models.OneToOneField(Run, models.CASCADE, related_name="suggestion")
    state = models.CharField(max_length=10, choices=SuggestionState)
    text = models.TextField(blank=True)  # As it was suggested.
    sources = models.JSONField(default=list)
    proposals = models.JSONField(default=list)  # Each is an `agents.tools.proposals.Proposal`.
    note = models.TextField(blank=True)  # Why the agent wants a person to take over.
    asks_sign_in = models.BooleanField(default=False)

    sent_text = models.TextField(blank=True)
    unticked = models.PositiveSmallIntegerField(default=0)  # How many proposals were left out.
    decided_by = models.ForeignKey(
        Member, models.PROTECT, null=True, related_name="+", db_index=False
    )
    decided_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("conversation",),
                condition=models.Q(state=SuggestionState.PENDING),
                name="one_pending_suggestion",
            ),
        )
        indexes = (
            models.Index(fields=("conversation", "-created_at"), name="suggestions_by_time"),
        )


class TracedLeg(TenantModel):
    """The last state of a leg that was sent to Langfuse, which does not deduplicate spans."""

    leg_id = models.UUIDField(unique=True)
    state = models.CharField(max_length=10, choices=LegState)
    spans = models.PositiveSmallIntegerField(default=0)


class DailyReport(TenantModel):
    """A past day's figures. A migration that changes what they mean must delete these rows."""

    day = models.DateField()
    time_zone = models.TextField()
    figures = models.TextField()  # A `reporting.daily.Figures`, as JSON.

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant", "day"), name="one_report_a_day"),)


class StaleMoment(TenantModel):
    """A conversation or action from this time has changed, so its day's report is out of date.

    Triggers insert these, so that no write can be forgotten.
    """

    at = models.DateTimeField()

    class Meta:
        indexes = (models.Index(fields=("tenant", "at"), name="stale_moments_by_time"),)
