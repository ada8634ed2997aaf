"""Where a shop's email comes from: its own mailbox, or a provider's webhook."""

from django.db import models

from accounts.models import TenantModel


class Mailbox(TenantModel):
    """How far the shop's IMAP folder has been read. Mail from before `created_at` is left alone."""

    folder = models.CharField(max_length=200, default="INBOX")
    uid_validity = models.PositiveBigIntegerField()
    last_uid = models.PositiveBigIntegerField(default=0)  # The last that has a `MailboxMessage`.
    # After the server has renumbered its messages, those up to here may be old ones.
    renumbered_until = models.PositiveBigIntegerField(default=0)

    class Meta:
        verbose_name_plural = "mailboxes"
        constraints = (models.UniqueConstraint(fields=("tenant",), name="one_mailbox"),)


class MailboxMessage(TenantModel):
    """A message in the folder. It is kept once done, to know it again under another UID."""

    class State(models.TextChoices):
        NEW = "new"  # Only its UID is known.
        WAITING = "waiting"
        DONE = "done"  # Taken, dismissed, or already there when the mailbox was connected.
        TOO_LARGE = "too_large", "It is too large."
        UNREADABLE = "unreadable", "It could not be read as an email from a customer."
        OLD = "old", "It is dated before your mailbox was connected."
        GONE = "gone", "It was moved or deleted before it could be fetched."

    mailbox = models.ForeignKey(Mailbox, models.CASCADE, related_name="messages", db_index=False)
    uid_validity = models.PositiveBigIntegerField()
    uid = models.PositiveBigIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    fingerprint = models.CharField(max_length=64, blank=True)
    sender = models.TextField(blank=True)  # So that staff can find it. Emptied once it is done.
    arrived_at = models.DateTimeField(null=True)
    tries = models.PositiveSmallIntegerField(default=0)
    tried_at = models.DateTimeField(null=True)

    class Meta:
        indexes = (
            models.Index(fields=("mailbox", "fingerprint"), name="mailbox_fingerprints"),
            models.Index(fields=("mailbox", "state"), name="mailbox_states"),
        )


class InboundWebhook(TenantModel):
    class Provider(models.TextChoices):
        POSTMARK = "postmark", "Postmark"
        MAILGUN = "mailgun", "Mailgun"
        SENDGRID = "sendgrid", "SendGrid"
        MAILJET = "mailjet", "Mailjet"

    provider = models.CharField(max_length=10, choices=Provider)
    hash = models.CharField(max_length=64)  # Of the secret in its URL.
    received_at = models.DateTimeField(null=True)
    refused_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant",), name="one_inbound_webhook"),)

    @property
    def is_refusing(self) -> bool:
        """Whether its latest post was refused."""
        return bool(self.refused_at and self.refused_at > (self.received_at or self.created_at))
