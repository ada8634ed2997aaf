from django.db import models

from accounts.models import Member, TenantModel


class Job(TenantModel):
    """A task to run for one subject, such as a run or an action. It is deleted once it is done."""

    in_directory = True

    task = models.CharField(max_length=50)
    subject = models.UUIDField()
    # Empty once a worker has claimed the job, unless it has been scheduled again since.
    # With no lease either, the job is parked.
    due_at = models.DateTimeField(null=True, db_index=True)
    woken_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True, db_index=True)
    fence = models.PositiveIntegerField(default=0)
    attempts = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(db_default=0)  # Errors that were not outages.
    crashes = models.PositiveIntegerField(db_default=0)  # Leases in a row that expired.
    cause = models.TextField(db_default="")
    failed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("subject", "task"), name="one_job_a_subject"),
        )
        indexes = (
            models.Index(
                fields=("task",), condition=models.Q(failed_at__isnull=False), name="failed_jobs"
            ),
        )


class Email(TenantModel):
    to = models.EmailField()
    reply_to = models.EmailField(blank=True)
    subject = models.TextField()
    body = models.TextField()
    html = models.TextField()
    give_up_at = models.DateTimeField()
    if_lost = models.JSONField(null=True)  # A [task, subject] to schedule if delivery fails.
    headers = models.JSONField(default=dict, db_default={})
    # Each is [name in storage, name shown, content type].
    attachments = models.JSONField(default=list, db_default=[])
    to_customer = models.BooleanField(db_default=False)


class EmailAccount(TenantModel):
    """The shop's support address. `chat.channels.email.accounts` changes it."""

    address = models.EmailField()
    received_at = models.DateTimeField(null=True)  # When mail last arrived, by any route.
    # The latest test email, whose subject holds the code.
    test_code = models.CharField(max_length=16, blank=True)
    test_started_at = models.DateTimeField(null=True)
    test_arrived_at = models.DateTimeField(null=True)
    test_is_unsent = models.BooleanField(default=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("tenant",), name="one_email_account"),)


class MailServer(TenantModel):
    """The shop's own IMAP or SMTP server. Its password is in `accounts.secrets`."""

    class Protocol(models.TextChoices):
        IMAP = "imap", "IMAP"
        SMTP = "smtp", "SMTP"

    class Security(models.TextChoices):
        TLS = "tls", "SSL/TLS"
        STARTTLS = "starttls", "STARTTLS"

    protocol = models.CharField(max_length=4, choices=Protocol)
    host = models.CharField(max_length=253)
    port = models.PositiveIntegerField()
    security = models.CharField(max_length=8, choices=Security)
    username = models.CharField(max_length=254)
    worked_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)  # In our own words, never the server's.
    failing_since = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("tenant", "protocol"), name="one_server_a_protocol"),
        )


class Topic(models.TextChoices):
    APPROVAL = "approval", "A request needs a person"
    HANDOFF = "handoff", "A customer asks for a person"
    ASSIGNED = "assigned", "A conversation is assigned to me"
    REPLY = "reply", "A customer replies in my conversation"
    MENTION = "mention", "A colleague mentions me in a note"
    OVERDUE = "overdue", "Something has waited too long"
    DELIVERY = "delivery", "Email, Slack or a webhook has stopped working"
    BILLING = "billing", "A limit is near, or a payment has failed"


class Notice(TenantModel):
    """A notification to one member. It is not repeated until it has been resolved (`is_over`)."""

    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    topic = models.CharField(max_length=10, choices=Topic)
    title = models.TextField()
    detail = models.TextField(blank=True)
    path = models.TextField()  # Relative to the tenant's desk.
    is_in_app = models.BooleanField()
    is_read = models.BooleanField(default=False)
    is_over = models.BooleanField(default=False)

    class Meta:
        indexes = (
            models.Index(fields=("member", "-created_at"), name="notices_by_member"),
            models.Index(
                fields=("member", "is_read", "-created_at"),
                condition=models.Q(is_in_app=True),
                name="notices_in_app",
            ),
            models.Index(
                fields=("tenant", "path"), condition=models.Q(is_over=False), name="open_notices"
            ),
        )


class Webhook(TenantModel):
    url = models.TextField()
    events = models.JSONField()
    problem = models.TextField(blank=True)  # Why it is switched off, if it is.
    quiet_until = models.DateTimeField(null=True)  # From the receiver's `Retry-After`.
    old_secrets_until = models.DateTimeField(null=True)  # Rotated secrets still sign until then.


class Delivery(TenantModel):
    """One event for one webhook. Its id is the `webhook-id` of every attempt."""

    class State(models.TextChoices):
        QUEUED = "queued", "Sending"
        DONE = "done", "Delivered"
        FAILED = "failed", "Failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    event = models.CharField(max_length=40)
    body = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    tries = models.JSONField(default=list)  # The time and outcome of each attempt.
    next_try_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = (models.Index(fields=("webhook", "-created_at"), name="deliveries_by_time"),)
