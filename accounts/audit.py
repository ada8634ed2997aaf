from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from accounts.models import AuditEntry, Member


def record(event: str, by: Member | None, **details: object) -> None:
    """Note a change of configuration, access or money. It is for good, so it names no customer."""
    AuditEntry(event=event, member=by, details=details).save()


def matching(text: str) -> QuerySet[AuditEntry]:
    """Each word must be in the event, the member or the details."""
    found = AuditEntry.objects.annotate(written=Cast("details", TextField()))
    for word in text.split()[:10]:
        found = found.filter(
            Q(event__icontains=word)
            | Q(written__icontains=word)
            | Q(member__user__email__icontains=word)
            | Q(member__user__name__icontains=word)
        )
    return found.select_related("member__user").order_by("-created_at")
