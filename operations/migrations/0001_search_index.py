"""Fill the search index. It uses today's code, since the words must be split as queries are."""

from typing import Any

from django.db import migrations

from operations.search_index import INDEXES


def fill(apps: Any, _editor: Any) -> None:
    for index in INDEXES:
        index.build(apps)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_words"),
        ("approvals", "0013_policy_evaluation"),
        ("chat", "0005_conversation_channel"),
        ("jobs", "0003_operations_tasks"),
        ("runs", "0003_run_ids_read"),
        ("stores", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(fill, migrations.RunPython.noop),
        migrations.RunSQL("ANALYZE accounts_word", migrations.RunSQL.noop),
    ]
