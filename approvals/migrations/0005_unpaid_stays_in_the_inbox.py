from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def flag_what_is_still_owed(apps: StateApps, _editor: BaseDatabaseSchemaEditor) -> None:
    """“It was not paid” took a refund out of the inbox. One that was closed with a note stays out."""
    actions = apps.get_model("approvals", "Action").objects
    dropped = actions.filter(
        state="failed", flagged=False, trial_id=None, erased_at=None, legs__amount__gt=0
    )
    for action in dropped.distinct():
        was_closed = action.history.latest("created_at").source == "failed"
        paid_since = actions.filter(
            tenant_id=action.tenant_id,
            effect_key=action.effect_key,
            state="verified",
            created_at__gt=action.created_at,
        )
        if not (was_closed or paid_since.exists()):
            action.flagged = True
            action.save(update_fields=["flagged"])


class Migration(migrations.Migration):
    dependencies = [("approvals", "0004_leg_evidence")]

    operations = [migrations.RunPython(flag_what_is_still_owed)]
