from accounts.models import AuditEntry, Member


def record(event: str, by: Member | None, **details: object) -> None:
    """Note a change of access or authority. With no member, the operator made it."""
    AuditEntry.objects.create(event=event, member=by, details=details)
