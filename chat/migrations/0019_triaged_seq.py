from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0018_mailboxes"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="triaged_seq",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
