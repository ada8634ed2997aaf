import uuid
from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Plan",
            fields=[
                ("slug", models.SlugField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=50)),
                (
                    "price",
                    models.DecimalField(
                        decimal_places=2,
                        help_text="US dollars a month.",
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(Decimal("0.50"))],
                    ),
                ),
                (
                    "seats",
                    models.PositiveSmallIntegerField(
                        validators=[django.core.validators.MinValueValidator(1)]
                    ),
                ),
                (
                    "included_runs",
                    models.PositiveIntegerField(
                        validators=[django.core.validators.MinValueValidator(1)]
                    ),
                ),
                (
                    "overage_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=4,
                        help_text="US dollars for each further run. Empty: runs stop at those included.",
                        max_digits=8,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "trial_days",
                    models.PositiveSmallIntegerField(
                        default=0,
                        help_text="A new shop tries the cheapest plan on offer that has any.",
                    ),
                ),
                (
                    "trial_model_cost",
                    models.DecimalField(
                        decimal_places=2,
                        default=5,
                        help_text="The most US dollars that a trial may use on your model key.",
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                ("is_offered", models.BooleanField(default=True)),
                ("prices", models.JSONField(default=dict, editable=False)),
            ],
            options={
                "ordering": ("price",),
            },
        ),
        migrations.CreateModel(
            name="Unreported",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "meter",
                    models.CharField(
                        choices=[("run", "Run"), ("model_call", "Model Call")], max_length=20
                    ),
                ),
                ("value", models.PositiveBigIntegerField()),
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
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("run_id", models.UUIDField()),
                (
                    "meter",
                    models.CharField(
                        choices=[("run", "Run"), ("model_call", "Model Call")], max_length=20
                    ),
                ),
                ("micros", models.PositiveBigIntegerField(default=0)),
                ("is_on_operators_key", models.BooleanField(default=False)),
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
                "constraints": [
                    models.UniqueConstraint(fields=("run_id", "meter"), name="one_hold")
                ],
            },
        ),
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("trial_ends_at", models.DateTimeField(null=True)),
                ("spend_cap", models.DecimalField(decimal_places=2, max_digits=10, null=True)),
                ("warned", models.JSONField(default=list)),
                ("refused", models.JSONField(default=list)),
                ("customer_id", models.TextField(blank=True, db_index=True)),
                ("subscription_id", models.TextField(blank=True)),
                ("status", models.TextField(blank=True)),
                ("period_start", models.DateTimeField(null=True)),
                ("period_end", models.DateTimeField(null=True)),
                ("cancel_at", models.DateTimeField(null=True)),
                ("unpaid_since", models.DateTimeField(null=True)),
                ("invoices", models.JSONField(default=list)),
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
                    "plan",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="billing.plan",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("tenant",), name="one_account")],
            },
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "meter",
                    models.CharField(
                        choices=[("run", "Run"), ("model_call", "Model Call")], max_length=20
                    ),
                ),
                ("value", models.PositiveBigIntegerField()),
                ("first_sent_at", models.DateTimeField(null=True)),
                ("accepted_at", models.DateTimeField(null=True)),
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
                "indexes": [models.Index(fields=["tenant", "created_at"], name="reports_by_time")],
            },
        ),
        migrations.CreateModel(
            name="StripeNotice",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("event_id", models.TextField()),
                ("type", models.TextField()),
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
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "event_id"), name="one_notice")
                ],
            },
        ),
        migrations.CreateModel(
            name="UsageRecord",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "meter",
                    models.CharField(
                        choices=[("run", "Run"), ("model_call", "Model Call")], max_length=20
                    ),
                ),
                ("run_id", models.UUIDField()),
                ("step", models.CharField(blank=True, max_length=30)),
                ("model", models.TextField(blank=True)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("cost_micros", models.PositiveBigIntegerField(null=True)),
                ("is_billed", models.BooleanField(default=False)),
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
                "indexes": [models.Index(fields=["tenant", "created_at"], name="usage_by_time")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("run_id", "meter", "step"), name="usage_counted_once"
                    )
                ],
            },
        ),
    ]
