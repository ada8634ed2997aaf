from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("approvals", "0005_unpaid_stays_in_the_inbox")]

    operations = [
        migrations.AddField(
            model_name="leg", name="order_total", field=models.BigIntegerField(null=True)
        ),
    ]
