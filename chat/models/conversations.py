from uuid import UUID

from django.db import models
from django.utils import timezone

from accounts.models import Member, TenantModel
from chat.models.customers import Customer, Proof, Visitor


class Mode(models.TextChoices):
    LIVE = "live"
    PLAYGROUND = "playground"
    EVAL = "eval"
    DESK = "desk"  # A member's chat with a staff-facing agent.


class Channel(models.TextChoices):
    """Where the customer last wrote. Playgrounds and tests count as the API."""

    WIDGET = "widget"
    EMAIL = "email"
    API = "api"


class ConversationTopic(models.TextChoices):
    DELIVERY = "delivery", "Delivery"
    REFUND = "refund", "Refund or faulty item"
    RETURN = "return", "Return"
    EXCHANGE = "exchange", "Exchange"
    CANCELLATION = "cancellation", "Cancellation"
    ORDER_CHANGE = "order_change", "Order change"
    FOLLOW_UP = "follow_up", "Earlier request"
    QUESTION = "question", "Question"
    OTHER = "other", "Other"


class Priority(models.IntegerChoices):
    """In the order in which they are answered."""

    URGENT = 1
    HIGH = 2
    NORMAL = 3
    LOW = 4


def _latest_first(name: str, field: str, **condition: object) -> models.Index:
    return models.Index(
        name=name, fields=(field, "-last_message_at"), condition=models.Q(**condition)
    )


def _filtered_by(field: str, condition: models.Q | None = None) -> models.Index:
    fields = ("tenant", field, "-last_message_at")
    return models.Index(name=f"conversations_by_{field}", fields=fields, condition=condition)


class Conversation(TenantModel):
    agent_id = models.UUIDField()
    version_id = models.UUIDField(null=True)  # Empty: whichever is live.
    mode = models.CharField(max_length=10, choices=Mode, default=Mode.LIVE)
    channel = models.CharField(max_length=10, choices=Channel, default=Channel.API)
    member = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")  # If not live.
    # Set by an eval case, to replace the agent's policy and the tenant's knowledge.
    mandate_id = models.UUIDField(null=True)
    articles = models.JSONField(default=list)
    visitor = models.ForeignKey(Visitor, models.PROTECT, null=True, related_name="+")
    customer = models.ForeignKey(
        Customer, models.PROTECT, null=True, related_name="+", db_index=False
    )
    proof = models.CharField(max_length=10, choices=Proof, blank=True)
    # Empty unless staff began it, as after a phone call.
    started_by = models.ForeignKey(
        Member, models.PROTECT, null=True, related_name="+", db_index=False
    )

    last_seq = models.PositiveIntegerField(default=0)
    answered_seq = models.PositiveIntegerField(default=0)
    last_message_at = models.DateTimeField(null=True)
    preview = models.CharField(max_length=120, blank=True)
    preview_author = models.CharField(max_length=10, blank=True)
    customer_seq = models.PositiveIntegerField(default=0)  # Their latest message or photo.
    topic = models.CharField(max_length=20, choices=ConversationTopic, blank=True)
    triaged_seq = models.PositiveIntegerField(default=0)  # The last one read for topic and urgency.
    closed_at = models.DateTimeField(null=True)
    erased_at = models.DateTimeField(null=True)
    was_helpful = models.BooleanField(null=True)  # The customer's rating.
    rated_at = models.DateTimeField(null=True)
    summary = models.TextField(blank=True)
    summary_seq = models.PositiveIntegerField(default=0)  # The last event that it covers.

    locale = models.CharField(max_length=20, default="en_US")
    consented_at = models.DateTimeField(null=True)
    contact_email = models.EmailField(blank=True)  # Typed by a guest, and not verified.
    chat_path = models.TextField(blank=True)  # The widget's own page, for links in emails.
    seen_seq = models.PositiveIntegerField(default=0)  # The last event on the customer's screen.
    mailed_seq = models.PositiveIntegerField(default=0)
    unverified_seq = models.PositiveIntegerField(default=0)  # The last message that came by mail.

    # The hand-off that is open, if one is.
    handed_off_at = models.DateTimeField(null=True)
    handoff_summary = models.TextField(blank=True)
    escalated_at = models.DateTimeField(null=True)
    forwarded_seq = models.PositiveIntegerField(default=0)  # The last event sent to the helpdesk.
    taken_by = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")

    assignee = models.ForeignKey(
        Member, models.PROTECT, null=True, related_name="+", db_index=False
    )
    was_handed_off = models.BooleanField(default=False)
    was_picked_up = models.BooleanField(default=False)
    resolved_at = models.DateTimeField(null=True)  # Until the customer writes again.

    # Its place in staff's queue.
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NORMAL)
    needs_person = models.BooleanField(default=False)  # It is staff's turn.
    waiting_since = models.DateTimeField(default=timezone.now)  # When it last became their turn.
    snoozed_until = models.DateTimeField(null=True)
    is_blocked = models.BooleanField(default=False)

    class Meta:
        constraints = (
            models.CheckConstraint(
                condition=models.Q(customer=None, proof="")
                | (models.Q(customer__isnull=False) & ~models.Q(proof="")),
                name="customer_has_proof",
            ),
        )
        indexes = (
            models.Index(fields=("tenant", "-last_message_at"), name="conversations_by_time"),
            # One for each filter of the inbox that few conversations pass.
            _latest_first("conversations_open", "tenant", closed_at=None),
            _latest_first("conversations_resolved", "tenant", resolved_at__isnull=False),
            _latest_first("conversations_unhelpful", "tenant", was_helpful=False),
            _latest_first("conversations_by_assignee", "assignee", assignee__isnull=False),
            _latest_first("conversations_by_customer", "customer", customer__isnull=False),
            _latest_first("conversations_blocked", "tenant", is_blocked=True),
            _filtered_by("channel"),
            _filtered_by("topic", ~models.Q(topic="")),
            _filtered_by("priority", ~models.Q(priority=Priority.NORMAL.value)),
            models.Index(
                fields=("tenant", "priority", "waiting_since"),
                condition=models.Q(needs_person=True, snoozed_until=None),
                name="conversations_waiting",
            ),
            models.Index(
                fields=("assignee", "-needs_person", "priority", "waiting_since"),
                condition=models.Q(assignee__isnull=False, resolved_at=None, closed_at=None),
                name="conversations_assigned",
            ),
            models.Index(
                fields=("tenant", "snoozed_until"),
                condition=models.Q(snoozed_until__isnull=False),
                name="conversations_snoozed",
            ),
            models.Index(fields=("tenant", "created_at"), name="conversations_by_start"),
            models.Index(
                fields=("tenant",),
                condition=models.Q(handed_off_at__isnull=False),
                name="conversations_handed_off",
            ),
        )

    @property
    def trial_id(self) -> UUID | None:
        """The id of its scratch store, or None for a live conversation, which uses the real
        store."""
        return None if self.mode == Mode.LIVE else self.id

    @property
    def email(self) -> str:
        """The customer's email, or else the guest's contact email. It may be empty."""
        return self.customer.email if self.customer else self.contact_email

    @property
    def who(self) -> str:
        return str(self.customer or "A visitor")

    @property
    def path(self) -> str:
        return f"conversations/{self.id}/"
