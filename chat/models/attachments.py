from django.db import models

from accounts.models import Member, TenantModel
from chat.models.conversations import Conversation


class Attachment(TenantModel):
    """A file of a message, other than a customer's photo. The message's event lists it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="attachments")
    # Who uploaded it for a reply. Empty if the customer sent it.
    member = models.ForeignKey(Member, models.PROTECT, null=True, related_name="+", db_index=False)
    name = models.TextField()
    content_type = models.CharField(max_length=120)  # By its name. Its content is not examined.
    size = models.PositiveIntegerField()
    is_sent = models.BooleanField(default=True)  # False while its reply is being written.

    @property
    def file_name(self) -> str:
        return f"{self.tenant_id}/attachments/{self.id}"
