"""Let staff search the built-in store's customers by name."""

from typing import Any

from django.db import migrations

from stores.search import SHOP_CUSTOMER_INDEX


def fill(apps: Any, _editor: Any) -> None:
    SHOP_CUSTOMER_INDEX.build(apps)


class Migration(migrations.Migration):
    dependencies = [("operations", "0002_service_figures"), ("stores", "0004_connection_grants")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
