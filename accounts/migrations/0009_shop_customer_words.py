from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0008_reply_modes"),
    ]

    operations = [
        migrations.AlterField(
            model_name="word",
            name="kind",
            field=models.SmallIntegerField(
                choices=[
                    (1, "Customer"),
                    (2, "Conversation"),
                    (3, "Run"),
                    (4, "Action"),
                    (5, "Audit Entry"),
                    (6, "Notice"),
                    (7, "Delivery"),
                    (8, "Shop Customer"),
                ]
            ),
        ),
    ]
