import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("chat", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ServicePause",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Mandate",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("paused", models.BooleanField(default=False)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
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
        migrations.CreateModel(
            name="PolicyRevision",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("number", models.PositiveIntegerField()),
                ("rules", models.JSONField()),
                ("granted_model", models.TextField(blank=True)),
                (
                    "mandate",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="revisions",
                        to="approvals.mandate",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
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
        ),
        migrations.CreateModel(
            name="Action",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("run_id", models.UUIDField()),
                ("step", models.CharField(max_length=60)),
                ("kind", models.CharField(max_length=30)),
                ("request", models.JSONField()),
                ("store", models.TextField()),
                ("trial_id", models.UUIDField(null=True)),
                ("order_number", models.TextField(blank=True)),
                ("order_key", models.TextField()),
                ("effect", models.JSONField()),
                ("effect_key", models.CharField(max_length=64)),
                ("amount", models.BigIntegerField()),
                ("value", models.BigIntegerField()),
                ("currency", models.CharField(max_length=3)),
                ("valid_until", models.DateTimeField()),
                ("digest", models.CharField(max_length=64)),
                (
                    "proof",
                    models.CharField(
                        choices=[
                            ("shop", "Signed in at the shop"),
                            ("code", "Verified by email code"),
                            ("api", "Vouched for through the API"),
                        ],
                        max_length=10,
                    ),
                ),
                ("agent_version_id", models.UUIDField()),
                ("model", models.TextField()),
                ("credential", models.TextField(blank=True)),
                ("overridden", models.JSONField(default=list)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("awaiting_customer", "Waiting for the customer"),
                            ("awaiting_staff", "Needs a decision"),
                            ("approved", "Approved"),
                            ("executing", "Under way"),
                            ("pending", "Processing"),
                            ("unknown", "Outcome unclear"),
                            ("awaiting_shop", "Yours to do"),
                            ("verified", "Done"),
                            ("failed", "Failed"),
                            ("sent", "Sent"),
                            ("denied", "Not allowed"),
                            ("declined", "Declined by the customer"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=20,
                    ),
                ),
                ("reasons", models.JSONField(default=list)),
                ("hearing", models.JSONField(null=True)),
                ("expires_at", models.DateTimeField()),
                ("changed_at", models.DateTimeField()),
                ("reserved_at", models.DateTimeField(null=True)),
                ("reminders", models.PositiveSmallIntegerField(default=0)),
                ("needs_two", models.BooleanField(default=False)),
                ("handled", models.BooleanField(default=False)),
                ("refunded_outside", models.BigIntegerField(default=0)),
                ("refunds_elsewhere", models.PositiveSmallIntegerField(default=0)),
                ("disputed", models.BooleanField(default=False)),
                ("flagged", models.BooleanField(default=False)),
                ("erased_at", models.DateTimeField(null=True)),
                (
                    "approver",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="actions",
                        to="chat.conversation",
                    ),
                ),
                (
                    "customer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="actions",
                        to="chat.customer",
                    ),
                ),
                (
                    "drafted_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "overrider",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "second_approver",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "successor",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="predecessor",
                        to="approvals.action",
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
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="approvals.policyrevision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReturnUnit",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("position", models.PositiveSmallIntegerField()),
                ("item_id", models.TextField()),
                ("label", models.TextField()),
                ("new_label", models.TextField(blank=True)),
                ("amount", models.BigIntegerField()),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[("received", "Received"), ("cancelled", "Cancelled")],
                        max_length=10,
                    ),
                ),
                (
                    "action",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="units",
                        to="approvals.action",
                    ),
                ),
                (
                    "payout",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="approvals.action",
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
                "ordering": ("position",),
            },
        ),
        migrations.CreateModel(
            name="Showing",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "action",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="showings",
                        to="approvals.action",
                    ),
                ),
                (
                    "conversation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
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
            ],
        ),
        migrations.CreateModel(
            name="Transition",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "source",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("awaiting_customer", "Waiting for the customer"),
                            ("awaiting_staff", "Needs a decision"),
                            ("approved", "Approved"),
                            ("executing", "Under way"),
                            ("pending", "Processing"),
                            ("unknown", "Outcome unclear"),
                            ("awaiting_shop", "Yours to do"),
                            ("verified", "Done"),
                            ("failed", "Failed"),
                            ("sent", "Sent"),
                            ("denied", "Not allowed"),
                            ("declined", "Declined by the customer"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "target",
                    models.CharField(
                        choices=[
                            ("awaiting_customer", "Waiting for the customer"),
                            ("awaiting_staff", "Needs a decision"),
                            ("approved", "Approved"),
                            ("executing", "Under way"),
                            ("pending", "Processing"),
                            ("unknown", "Outcome unclear"),
                            ("awaiting_shop", "Yours to do"),
                            ("verified", "Done"),
                            ("failed", "Failed"),
                            ("sent", "Sent"),
                            ("denied", "Not allowed"),
                            ("declined", "Declined by the customer"),
                            ("rejected", "Rejected"),
                            ("expired", "Expired"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "party",
                    models.CharField(
                        choices=[
                            ("agent", "The agent"),
                            ("customer", "The customer"),
                            ("staff", "Staff"),
                            ("system", "Makegood"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reasons", models.JSONField(default=list)),
                (
                    "action",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="history",
                        to="approvals.action",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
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
        migrations.CreateModel(
            name="Remark",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("text", models.TextField()),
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
                    "transition",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="remark",
                        to="approvals.transition",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Leg",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("position", models.PositiveSmallIntegerField()),
                ("payment_id", models.TextField(blank=True)),
                ("method_id", models.TextField(blank=True)),
                ("label", models.TextField(blank=True)),
                ("amount", models.BigIntegerField()),
                ("weight", models.BigIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("planned", "Not sent"),
                            ("sending", "Being sent"),
                            ("pending", "Processing"),
                            ("unknown", "Unclear"),
                            ("paid", "Done"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                        ],
                        default="planned",
                        max_length=10,
                    ),
                ),
                ("route", models.TextField(blank=True)),
                ("sends", models.PositiveSmallIntegerField(default=0)),
                ("first_sent_at", models.DateTimeField(null=True)),
                ("send_deadline", models.DateTimeField(null=True)),
                ("reference", models.TextField(blank=True)),
                ("detail", models.TextField(blank=True)),
                ("paid_by_hand", models.BooleanField(default=False)),
                ("closed_in_doubt", models.BooleanField(default=False)),
                (
                    "action",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="legs",
                        to="approvals.action",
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
                "ordering": ("position",),
                "indexes": [models.Index(fields=["tenant", "route"], name="legs_by_route")],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("action", "position"), name="one_leg_a_position"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("amount__gt", 0),
                            models.Q(("amount", 0), ("position", 0)),
                            _connector="OR",
                        ),
                        name="leg_is_a_refund_or_first",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="policyrevision",
            constraint=models.UniqueConstraint(fields=("mandate", "number"), name="one_revision"),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(fields=["tenant", "state", "-changed_at"], name="actions_by_state"),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(fields=["tenant", "-changed_at"], name="actions_by_change"),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(
                condition=models.Q(
                    ("flagged", True),
                    ("state__in", ("awaiting_staff", "awaiting_shop", "unknown")),
                    _connector="OR",
                ),
                fields=["tenant", "expires_at"],
                name="actions_in_inbox",
            ),
        ),
        migrations.AddIndex(
            model_name="action",
            index=models.Index(fields=["tenant", "order_key"], name="actions_by_order"),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.UniqueConstraint(fields=("run_id", "step"), name="one_action_a_step"),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    (
                        "state__in",
                        (
                            "awaiting_customer",
                            "awaiting_staff",
                            "approved",
                            "executing",
                            "pending",
                            "unknown",
                            "awaiting_shop",
                        ),
                    )
                ),
                fields=("tenant", "effect_key"),
                name="one_open_action_an_effect",
            ),
        ),
        migrations.AddConstraint(
            model_name="action",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "state__in",
                        [
                            "awaiting_customer",
                            "awaiting_staff",
                            "approved",
                            "executing",
                            "pending",
                            "unknown",
                            "awaiting_shop",
                            "verified",
                            "failed",
                            "sent",
                            "denied",
                            "declined",
                            "rejected",
                            "expired",
                            "withdrawn",
                        ],
                    )
                ),
                name="known_state",
            ),
        ),
        migrations.AddConstraint(
            model_name="returnunit",
            constraint=models.UniqueConstraint(fields=("action", "position"), name="one_unit"),
        ),
        migrations.AddConstraint(
            model_name="showing",
            constraint=models.UniqueConstraint(
                fields=("action", "conversation"), name="one_showing"
            ),
        ),
    ]
