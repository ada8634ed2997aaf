import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0009_shop_customer_words"),
        ("chat", "0013_attachments"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="started_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="accounts.member",
            ),
        ),
        migrations.AlterField(
            model_name="conversation",
            name="proof",
            field=models.CharField(
                blank=True,
                choices=[
                    ("shop", "Signed in at the shop"),
                    ("code", "Verified by email code"),
                    ("api", "Vouched for through the API"),
                    ("sender", "Wrote from this address, which is not verified"),
                    ("link", "Verified by an emailed link"),
                    ("staff", "Named by staff"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="visitor",
            name="proof",
            field=models.CharField(
                blank=True,
                choices=[
                    ("shop", "Signed in at the shop"),
                    ("code", "Verified by email code"),
                    ("api", "Vouched for through the API"),
                    ("sender", "Wrote from this address, which is not verified"),
                    ("link", "Verified by an emailed link"),
                    ("staff", "Named by staff"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="CustomerLink",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "conversation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="chat.conversation",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="chat.customer",
                    ),
                ),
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
            options={
                "abstract": False,
            },
        ),
    ]
