from typing import Any

from django.db import migrations, models


def skip_earlier_messages(apps: Any, _editor: Any) -> None:
    """Or a threat that was settled long ago would make the next message urgent."""
    apps.get_model("chat", "Conversation").objects.update(triaged_seq=models.F("last_seq"))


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
        migrations.RunPython(skip_earlier_messages, migrations.RunPython.noop),
    ]
