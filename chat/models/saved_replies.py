from django.db import models
from django.db.models.functions import Lower

from accounts.models import TenantModel


class SavedReply(TenantModel):
    """A text that the whole team can put into a reply. See `chat.saved_replies`."""

    name = models.CharField(max_length=80)
    text = models.TextField()
    version = models.PositiveIntegerField(default=1)

    class Meta:
        constraints = (
            models.UniqueConstraint("tenant", Lower("name"), name="one_saved_reply_a_name"),
        )
