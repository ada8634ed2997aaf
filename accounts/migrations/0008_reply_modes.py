from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0007_audit_area_indexes"),
    ]

    operations = [
        migrations.AddField(
            model_name="profile",
            name="reply_modes",
            field=models.JSONField(default=dict),
        ),
    ]
