from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("chat", "0009_email_channel"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="topic",
            field=models.CharField(
                blank=True,
                choices=[
                    ("delivery", "Delivery"),
                    ("refund", "Refund or faulty item"),
                    ("return", "Return"),
                    ("exchange", "Exchange"),
                    ("cancellation", "Cancellation"),
                    ("order_change", "Order change"),
                    ("follow_up", "Earlier request"),
                    ("question", "Question"),
                    ("other", "Other"),
                ],
                max_length=20,
            ),
        ),
    ]
