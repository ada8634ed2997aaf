"""This package's personal data, which is the audit log's free text and the search index."""

from django.db.models import Q

from accounts import models
from accounts.audit import AUDIT_INDEX
from accounts.models import AuditText
from accounts.personal_data import Declarations, Fields
from accounts.search.models import Word
from accounts.submissions import Submission

FIELDS: Declarations = {
    models.User: Fields(staff="password email name shop_to_open"),
    models.Tenant: Fields(other="slug name widget_key"),
    models.Member: Fields(other="role limits channels"),
    models.Profile: Fields(
        other="time_zone hours holidays sender_name reply_to helpdesk_email title colour side "
        "origins consent privacy_url reply_modes"
    ),
    models.Invitation: Fields(staff="email", other="role hash"),
    models.ApiKey: Fields(other="name hash last_four scopes"),
    models.Secret: Fields(other="name ciphertext"),
    # Only a repeat of the same post can decrypt its outcome, which is deleted within minutes.
    Submission: Fields(other="key outcome"),
    models.AuditEntry: Fields(other="event details"),
    # A member can be a customer too, and the log still has to say who was given access.
    models.AuditText: Fields(
        personal="details", redacted_if=~Q(details__has_any_keys=["email", "helpdesk"])
    ),
    # Not redacted, but written again from the rows that were.
    Word: Fields(personal="word", verbatim="word", other="pk"),
}


def erase_audit_text(event: str, **details: str) -> None:
    texts = AuditText.objects.filter(entry__event=event, entry__details__contains=details)
    entry_ids = list(texts.values_list("entry", flat=True))
    texts.delete()
    AUDIT_INDEX.refresh(entry_ids)
