from typing import Any

from django.db import migrations, models


def skip_earlier_messages(apps: Any, _editor: Any) -> None:
    """Or a threat that was settled earlier would make the next message urgent.

    Closed conversations are left alone, since changing one outdates its day's stored report.
    """
    still_open = apps.get_model("chat", "Conversation").objects.filter(closed_at=None)
    still_open.update(triaged_seq=models.F("last_seq"))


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
