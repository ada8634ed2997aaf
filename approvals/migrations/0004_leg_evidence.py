from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def part_staffs_word_from_the_providers(apps: StateApps, _editor: BaseDatabaseSchemaEditor) -> None:
    legs, amount = apps.get_model("approvals", "Leg").objects, models.F("amount")
    legs.filter(paid_by_hand=True).update(hand_reference=models.F("reference"), reference="")
    read_back = legs.filter(state__in=("paid", "pending", "failed")).exclude(reference="")
    read_back.update(provider_state=models.F("state"), provider_amount=amount)
    twice = legs.filter(paid_by_hand=True, detail__endswith="It was paid twice.")
    twice.update(provider_state="paid", provider_amount=amount)


class Migration(migrations.Migration):
    dependencies = [("approvals", "0003_terms_hash")]

    operations = [
        migrations.AddField(
            model_name="leg", name="hand_reference", field=models.TextField(blank=True)
        ),
        migrations.AddField(
            model_name="leg", name="provider_amount", field=models.BigIntegerField(default=0)
        ),
        migrations.AddField(
            model_name="leg",
            name="provider_state",
            field=models.CharField(
                blank=True,
                choices=[
                    ("planned", "Not sent"),
                    ("sending", "Being sent"),
                    ("pending", "Processing"),
                    ("unknown", "Unclear"),
                    ("paid", "Done"),
                    ("sent", "Sent"),
                    ("failed", "Failed"),
                ],
                max_length=10,
            ),
        ),
        migrations.RunPython(part_staffs_word_from_the_providers),
    ]
