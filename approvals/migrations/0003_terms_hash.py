from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

import approvals.models


def part_hash_from_digest(apps: StateApps, _editor: BaseDatabaseSchemaEditor) -> None:
    actions = apps.get_model("approvals", "Action").objects
    actions.update(terms_hash=models.F("digest"))
    # These came back to staff under a digest that had approved them already.
    for action in actions.filter(state="awaiting_staff", history__source="approved").distinct():
        action.digest = approvals.models.new_digest()
        action.save(update_fields=["digest"])


class Migration(migrations.Migration):
    dependencies = [("approvals", "0002_other_goes_to_staff")]

    operations = [
        migrations.AddField(
            model_name="action",
            name="terms_hash",
            field=models.CharField(default="", max_length=64),
            preserve_default=False,
        ),
        migrations.AlterField(
            model_name="action",
            name="digest",
            field=models.CharField(default=approvals.models.new_digest, max_length=64),
        ),
        migrations.RunPython(part_hash_from_digest),
    ]
