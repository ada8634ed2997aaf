from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("approvals", "0021_email_channel"),
    ]

    operations = [
        migrations.AlterField(
            model_name="action",
            name="proof",
            field=models.CharField(
                choices=[
                    ("shop", "Signed in at the shop"),
                    ("code", "Verified by email code"),
                    ("api", "Vouched for through the API"),
                    ("sender", "Wrote from this address, which is not verified"),
                    ("link", "Verified by an emailed link"),
                    ("staff", "Named by staff"),
                ],
                max_length=10,
            ),
        ),
    ]
