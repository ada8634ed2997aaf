import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("agents", "0001_initial"),
        ("chat", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("message", "Customer's message"),
                            ("sign_in", "Customer signed in"),
                            ("outcome", "Outcome of a request"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("completed", "Completed"),
                            ("superseded", "Superseded"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                (
                    "stop_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("answered", "It answered"),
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
                ("request_key", models.TextField(blank=True)),
                ("request_hash", models.CharField(blank=True, max_length=64)),
                ("model", models.TextField(blank=True)),
                ("through_seq", models.PositiveIntegerField(null=True)),
                ("shown", models.JSONField(default=list)),
                ("reply", models.TextField(blank=True)),
                ("exchange", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="chat.conversation",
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
                (
                    "version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="agents.agentversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("key", models.CharField(max_length=30)),
                (
                    "kind",
                    models.CharField(
                        choices=[("model", "Model"), ("tool", "Tool"), ("check", "Check")],
                        max_length=10,
                    ),
                ),
                ("name", models.TextField()),
                ("input", models.TextField()),
                ("output", models.TextField()),
                ("failed", models.BooleanField(default=False)),
                ("identities", models.JSONField(default=dict)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("cost_micros", models.PositiveBigIntegerField(null=True)),
                ("milliseconds", models.PositiveIntegerField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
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
                "ordering": ("created_at",),
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["tenant", "-created_at"], name="runs_by_time"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("queued", "running"))),
                fields=("conversation",),
                name="one_run_at_a_time",
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(("request_key", ""), _negated=True),
                fields=("tenant", "request_key"),
                name="one_run_a_request",
            ),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("run", "key"), name="one_step_a_key"),
        ),
    ]
