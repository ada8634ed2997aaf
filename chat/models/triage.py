from django.db import models

from accounts.models import Member, TenantModel
from chat.models.customers import Visitor


class BlockedSender(TenantModel):
    """An email address, or else a widget's visitor, whose messages nobody is to see or answer."""

    email = models.EmailField(blank=True)
    visitor = models.OneToOneField(Visitor, models.CASCADE, null=True, related_name="+")
    by = models.ForeignKey(Member, models.PROTECT, related_name="+")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=("tenant", "email"), condition=~models.Q(email=""), name="one_block_an_email"
            ),
            models.CheckConstraint(
                condition=models.Q(email="", visitor__isnull=False)
                | (~models.Q(email="") & models.Q(visitor=None)),
                name="blocks_email_or_visitor",
            ),
        )
        indexes = (models.Index(fields=("tenant", "-created_at"), name="blocks_by_time"),)
