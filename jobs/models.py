from django.db import models

from accounts.models import TenantModel


class Job(TenantModel):
    """A task owed to one subject. The row exists until the work is done."""

    in_directory = True

    task = models.CharField(max_length=50)
    subject = models.UUIDField()
    due_at = models.DateTimeField(null=True, db_index=True)  # Empty: nothing new since the claim.
    woken_at = models.DateTimeField(null=True)
    leased_until = models.DateTimeField(null=True, db_index=True)
    fence = models.PositiveIntegerField(default=0)
    attempts = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("subject", "task"), name="one_job_a_subject"),
        )


class Email(TenantModel):
    to = models.EmailField()
    subject = models.TextField()
    body = models.TextField()
    give_up_at = models.DateTimeField()
