from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0005_email_accounts"),
    ]

    operations = [
        migrations.AlterField(
            model_name="notice",
            name="topic",
            field=models.CharField(
                choices=[
                    ("approval", "A request needs a person"),
                    ("handoff", "A customer asks for a person"),
                    ("assigned", "A conversation is assigned to me"),
                    ("reply", "A customer replies in my conversation"),
                    ("mention", "A colleague mentions me in a note"),
                    ("overdue", "Something has waited too long"),
                    ("delivery", "Email, Slack or a webhook has stopped working"),
                    ("billing", "A limit is near, or a payment has failed"),
                ],
                max_length=10,
            ),
        ),
    ]
