from django.db import models

from accounts.models import TenantModel


class Meter(models.TextChoices):
    RUN = "run"
    MODEL_CALL = "model_call"


class UsageRecord(TenantModel):
    append_only = True

    meter = models.CharField(max_length=20, choices=Meter)
    run_id = models.UUIDField()
    step = models.CharField(max_length=30, blank=True)
    model = models.TextField(blank=True)
    input_tokens = models.PositiveIntegerField(default=0)
    output_tokens = models.PositiveIntegerField(default=0)
    cost_micros = models.PositiveBigIntegerField(null=True)  # Empty: the model has no known price.

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("run_id", "meter", "step"), name="usage_counted_once"),
        )
        indexes = (models.Index(fields=("tenant", "created_at"), name="usage_by_time"),)
