from django.db import models

from accounts.models import TenantModel


class Kind(models.IntegerChoices):
    """What a word's subject is."""

    CUSTOMER = 1
    CONVERSATION = 2
    RUN = 3
    ACTION = 4
    AUDIT_ENTRY = 5
    NOTICE = 6
    DELIVERY = 7
    SHOP_CUSTOMER = 8


class Word(TenantModel):
    """One word by which a row can be found. Both indexes hold all that their queries read."""

    pk = models.CompositePrimaryKey("subject", "tenant", "word")
    id = created_at = None  # type: ignore[assignment]  # There are millions, so rows stay narrow.
    subject = models.UUIDField()
    kind = models.SmallIntegerField(choices=Kind)
    word = models.TextField(db_collation="C")

    class Meta:
        indexes = (
            models.Index(fields=("tenant", "kind", "word", "subject"), name="words_by_word"),
        )
