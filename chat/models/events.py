from typing import Any

from django.db import models

from accounts.models import Member, TenantModel
from chat.languages import Translator, storage, texts
from chat.models.conversations import Conversation


class Author(models.TextChoices):
    CUSTOMER = "customer"
    AGENT = "agent"
    STAFF = "staff"


class EventType(models.TextChoices):
    MESSAGE = "message"
    ACTION = "action"
    ORDERS = "orders"
    PRODUCTS = "products"
    SIGN_IN = "sign_in"
    SIGNED_IN = "signed_in"
    HANDOFF = "handoff"
    PHOTO = "photo"
    RATED = "rated"
    RUN = "run"
    CLOSED = "closed"


class Event(TenantModel):
    """An entry in a conversation's feed. The customer can see every one."""

    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="events", db_index=False
    )
    seq = models.PositiveIntegerField()
    type = models.CharField(max_length=20, choices=EventType)
    data = models.JSONField()  # In English, as staff, the API and the model read it.
    # The translatable texts in `data`, as codes and facts, keyed by their paths.
    translatable = models.JSONField(default=dict)
    needs_answer = models.BooleanField(default=False)

    class Meta:
        ordering = ("seq",)
        constraints = (
            models.UniqueConstraint(fields=("conversation", "seq"), name="one_event_a_seq"),
        )

    @property
    def with_texts(self) -> dict[str, Any]:
        """Its data, with the facts in place of their English."""
        found = {path: texts.load(text) for path, text in self.translatable.items()}
        # A plain string there is a finished translation, which holds no facts.
        return storage.merge(self.data, {k: v for k, v in found.items() if not isinstance(v, str)})

    def translated(self, translator: Translator) -> dict[str, Any]:
        found = {
            path: texts.render(texts.load(text), translator)
            for path, text in self.translatable.items()
        }
        return storage.merge(self.data, found)


class Note(TenantModel):
    """A staff note. It is not an event, so neither the customer nor a model ever sees it."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="notes")
    member = models.ForeignKey(Member, models.PROTECT, related_name="+")
    text = models.TextField()


class Photo(TenantModel):
    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="photos")
    key = models.TextField()  # The widget's idempotency key for the upload.
    width = models.PositiveSmallIntegerField()
    height = models.PositiveSmallIntegerField()

    class Meta:
        ordering = ("created_at",)
        constraints = (models.UniqueConstraint(fields=("conversation", "key"), name="one_photo"),)

    @property
    def file_name(self) -> str:
        return f"{self.tenant_id}/photos/{self.id}.jpg"
