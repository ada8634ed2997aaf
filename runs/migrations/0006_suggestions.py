import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0010_round_robin"),
        ("chat", "0016_fill_queue"),
        ("runs", "0005_staff_and_customers"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="is_verified",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="run",
            name="only_suggests",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="run",
            name="stop_reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("answered", "It answered"),
                    ("suggested", "It suggested a reply"),
                    ("no_suggestion", "It had nothing to suggest"),
                    ("newer_message", "The customer wrote again"),
                    ("signed_in", "The customer signed in"),
                    ("with_staff", "A person has the conversation"),
                    ("cancelled", "It was cancelled"),
                    ("step_budget", "It used up its steps"),
                    ("token_budget", "It used up its tokens"),
                    ("cost_budget", "It reached its cost limit"),
                    ("time_budget", "It ran out of time"),
                    ("model_error", "The model failed"),
                    ("crashed", "It kept crashing"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="trigger",
            field=models.CharField(
                choices=[
                    ("message", "Customer's message"),
                    ("sign_in", "Customer signed in"),
                    ("outcome", "Outcome of a request"),
                    ("staff", "Request by staff"),
                    ("suggestion", "Staff asked for a suggestion"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Waiting for staff"),
                            ("sent", "Sent as it was"),
                            ("edited", "Edited and sent"),
                            ("discarded", "Discarded"),
                            ("replaced", "Replaced by a newer one"),
                            ("none", "Guided mode had no answer"),
                            ("failed", "The run failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("sources", models.JSONField(default=list)),
                ("proposals", models.JSONField(default=list)),
                ("note", models.TextField(blank=True)),
                ("asks_sign_in", models.BooleanField(default=False)),
                ("sent_text", models.TextField(blank=True)),
                ("unticked", models.PositiveSmallIntegerField(default=0)),
                ("decided_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to="chat.conversation",
                    ),
                ),
                (
                    "decided_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestion",
                        to="runs.run",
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
                "indexes": [
                    models.Index(fields=["conversation", "-created_at"], name="suggestions_by_time")
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "pending")),
                        fields=("conversation",),
                        name="one_pending_suggestion",
                    )
                ],
            },
        ),
    ]
