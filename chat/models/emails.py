from django.db import models

from accounts.models import TenantModel
from chat.models.conversations import Conversation


class EmailKind(models.TextChoices):
    CUSTOMER = "customer"
    AUTOMATIC_REPLY = "automatic_reply"  # Ours, with nothing that staff wrote or sent.
    STAFF_REPLY = "staff_reply"
    # Mail that is set aside: it is kept for staff, and nothing answers it.
    OUT_OF_OFFICE = "out_of_office", "An automatic reply"
    BOUNCE = "bounce", "A bounce"
    LIST = "list", "From a mailing list"
    SPAM = "spam", "Marked as spam"
    NOTIFICATION = "notification", "Sent by a machine"
    OWN = "own", "Your own mail"
    BLOCKED = "blocked", "From a blocked sender"
    NO_SENDER = "no_sender", "No address to reply to"


SENT = (EmailKind.AUTOMATIC_REPLY, EmailKind.STAFF_REPLY)
SET_ASIDE = tuple(kind for kind in EmailKind if kind not in (EmailKind.CUSTOMER, *SENT))


class EmailMessage(TenantModel):
    """A mail that was received, or sent to a customer.

    Erasure empties the row and keeps it, so that a mailbox cannot deliver the same mail again.
    """

    key = models.CharField(max_length=64)  # A hash of its Message-ID.
    kind = models.CharField(max_length=20, choices=EmailKind)
    conversation = models.ForeignKey(
        Conversation, models.SET_NULL, null=True, related_name="emails"
    )
    message_id = models.TextField(default="")
    address = models.TextField(default="")  # Who it came from, or went to.
    sender_name = models.TextField(default="")
    subject = models.TextField(default="")
    text = models.TextField(default="")
    quoted = models.TextField(default="")  # The history and the signature.
    html = models.TextField(default="")  # The whole original, made safe.

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant", "key"), name="one_email_an_id"),)
        indexes = (
            models.Index(fields=("tenant", "address", "-created_at"), name="emails_by_address"),
            models.Index(
                fields=("tenant", "-created_at"),
                condition=models.Q(kind__in=SET_ASIDE) & ~models.Q(message_id=""),
                name="emails_set_aside",
            ),
        )


class Bounce(TenantModel):
    """A mail to the customer was not delivered. Like a note, it is only for staff."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="bounces")
    address = models.TextField()
    is_permanent = models.BooleanField()
    reason = models.TextField(blank=True)  # In the mail server's words.
