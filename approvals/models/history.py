from django.db import models

from accounts.models import Member, TenantModel
from approvals.models.actions import Action
from approvals.states import State
from chat.languages.storage import TextListField
from chat.languages.texts import Text
from chat.models import Conversation


class Party(models.TextChoices):
    AGENT = "agent", "The agent"
    CUSTOMER = "customer", "The customer"
    STAFF = "staff", "Staff"
    SYSTEM = "system", "Makegood"


class HistoryEvent(models.TextChoices):
    """An entry in the history that changes no state."""

    PHOTO_ASKED = "photo_asked", "Asked for a photo"
    PHOTO_RECEIVED = "photo_received", "Photo received"
    OFFER_APPROVED = "offer_approved", "Approved, if the customer accepts"


class Transition(TenantModel):
    """One entry in an action's history. Its free text is in `Remark`, which can be erased."""

    append_only = True

    action = models.ForeignKey(Action, models.PROTECT, related_name="history")
    source = models.CharField(max_length=20, choices=State, blank=True)
    target = models.CharField(max_length=20, choices=State)
    event = models.CharField(
        max_length=20, choices=HistoryEvent, blank=True, default="", db_default=""
    )
    party = models.CharField(max_length=10, choices=Party)
    member = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ("created_at",)
        indexes = (
            models.Index(
                fields=("tenant", "created_at"),
                condition=models.Q(source=State.AWAITING_STAFF),
                name="decisions_by_time",
            ),
        )

    @property
    def wait_ended(self) -> str:
        """How a promise stopped waiting, if it did here. That is no approval: it had one."""
        if (self.source, self.target) != (State.SCHEDULED, State.APPROVED):
            return ""
        return "Brought forward" if self.member_id else "Due"

    @property
    def reasons(self) -> list[Text]:
        return list(self.remark.reasons) if hasattr(self, "remark") else []

    @property
    def note(self) -> str:
        return self.remark.text if hasattr(self, "remark") else ""


class Remark(TenantModel):
    transition = models.OneToOneField(Transition, models.PROTECT, related_name="remark")
    # The customer's reason or a colleague's note. The customer never sees a note.
    text = models.TextField(blank=True)
    reasons = TextListField(default=list)  # They can quote an order, a store or a tool.


class Showing(TenantModel):
    """An action's card is in this conversation, and is kept up to date there."""

    action = models.ForeignKey(Action, models.PROTECT, related_name="showings", db_index=False)
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+")

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("action", "conversation"), name="one_showing"),
        )
