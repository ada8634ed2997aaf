from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def send_other_to_staff(apps: StateApps, _editor: BaseDatabaseSchemaEditor) -> None:
    """By a new revision, so that past actions keep the rules that they were judged by."""
    revisions = apps.get_model("approvals", "PolicyRevision").objects
    entries = apps.get_model("accounts", "AuditEntry").objects
    for last in revisions.order_by("mandate_id", "-number").distinct("mandate_id"):
        categories = set(last.rules["automatic_categories"])
        # Where a change of mind is automatic, as under --auto-approve, "other" widens nothing.
        if "other" in categories and "changed_mind" not in categories:
            made = revisions.create(
                tenant_id=last.tenant_id,
                mandate_id=last.mandate_id,
                number=last.number + 1,
                rules=last.rules | {"automatic_categories": sorted(categories - {"other"})},
                granted_model=last.granted_model,
                owner_id=last.owner_id,
            )
            # An eval's throwaway policy only ever has its first revision.
            if last.number > 1:
                details = {"revision": str(made.id), "granted_model": made.granted_model}
                entries.create(tenant_id=last.tenant_id, event="policy.revised", details=details)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0001_initial")]

    operations = [migrations.RunPython(send_other_to_staff)]
