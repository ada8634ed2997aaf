import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0008_reply_modes"),
        ("jobs", "0004_failed_jobs"),
    ]

    operations = [
        migrations.AddField(
            model_name="email",
            name="attachments",
            field=models.JSONField(db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="email",
            name="headers",
            field=models.JSONField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="email",
            name="to_customer",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AlterField(
            model_name="notice",
            name="topic",
            field=models.CharField(
                choices=[
                    ("approval", "A request needs a person"),
                    ("handoff", "A customer asks for a person"),
                    ("assigned", "A conversation is assigned to me"),
                    ("reply", "A customer replies in my conversation"),
                    ("overdue", "Something has waited too long"),
                    ("delivery", "Email, Slack or a webhook has stopped working"),
                    ("billing", "A limit is near, or a payment has failed"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="EmailAccount",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("address", models.EmailField(max_length=254)),
                ("received_at", models.DateTimeField(null=True)),
                ("test_code", models.CharField(blank=True, max_length=16)),
                ("test_started_at", models.DateTimeField(null=True)),
                ("test_arrived_at", models.DateTimeField(null=True)),
                ("test_is_unsent", models.BooleanField(default=False)),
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
                    models.UniqueConstraint(fields=("tenant",), name="one_email_account")
                ],
            },
        ),
        migrations.CreateModel(
            name="MailServer",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "protocol",
                    models.CharField(choices=[("imap", "IMAP"), ("smtp", "SMTP")], max_length=4),
                ),
                ("host", models.CharField(max_length=253)),
                ("port", models.PositiveIntegerField()),
                (
                    "security",
                    models.CharField(
                        choices=[("tls", "SSL/TLS"), ("starttls", "STARTTLS")], max_length=8
                    ),
                ),
                ("username", models.CharField(max_length=254)),
                ("worked_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("failing_since", models.DateTimeField(null=True)),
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
                    models.UniqueConstraint(
                        fields=("tenant", "protocol"), name="one_server_a_protocol"
                    )
                ],
            },
        ),
    ]
