from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def mark_play_money(apps: StateApps, _editor: BaseDatabaseSchemaEditor) -> None:
    actions = apps.get_model("approvals", "Action").objects
    actions.filter(tenant__sandbox=True, trial_id=None).update(in_test_mode=True)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0006_leg_order_total")]

    operations = [
        migrations.AddField(
            model_name="action", name="in_test_mode", field=models.BooleanField(default=False)
        ),
        migrations.RunPython(mark_play_money),
    ]
