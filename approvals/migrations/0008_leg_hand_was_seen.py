from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("approvals", "0007_action_in_test_mode")]

    operations = [
        migrations.AddField(
            model_name="leg", name="hand_was_seen", field=models.BooleanField(default=False)
        ),
    ]
