import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("stores", "0001_initial")]

    operations = [
        migrations.CreateModel(
            name="FormerConnection",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("service", models.CharField(max_length=20)),
                ("address", models.TextField(blank=True)),
                ("last_four", models.CharField(max_length=4)),
                ("watch_until", models.DateTimeField()),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.tenant",
                    ),
                ),
            ],
            options={"ordering": ("created_at",)},
        ),
    ]
