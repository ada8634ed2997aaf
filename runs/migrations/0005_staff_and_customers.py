from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_daily_reports"),
    ]

    operations = [
        migrations.AlterField(
            model_name="run",
            name="trigger",
            field=models.CharField(
                choices=[
                    ("message", "Customer's message"),
                    ("sign_in", "Customer signed in"),
                    ("outcome", "Outcome of a request"),
                    ("staff", "Request by staff"),
                ],
                max_length=10,
            ),
        ),
    ]
