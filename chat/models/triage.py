from django.db import models

from accounts.models import Member, TenantModel
from chat.models.conversations import Conversation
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


class Tag(TenantModel):
    """One tag on one conversation. A shop's tags are those in use, so none needs deleting."""

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="tags", db_index=False
    )
    name = models.CharField(max_length=30)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("conversation", "name"), name="one_tag"),)
        indexes = (models.Index(fields=("tenant", "name", "conversation"), name="tags_by_name"),)


class ReadMark(TenantModel):
    """How far a member has read a conversation."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+", db_index=False)
    member = models.ForeignKey(Member, models.CASCADE, related_name="+", db_index=False)
    seq = models.PositiveIntegerField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("conversation", "member"), name="one_read_mark"),
        )
