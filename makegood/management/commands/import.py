from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from accounts import audit, scope
from makegood.management.base import DataCommand, tenant_named
from stores import imports
from stores.builtin import loading


class Command(DataCommand):
    help = "Load a shop file into a tenant's built-in store. A bad row imports nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("file", type=Path)

    def handle(self, *, tenant: str, file: Path, **_django: Any) -> None:
        tenant_id = tenant_named(tenant).id
        try:
            with file.open("rb") as opened:
                shop = imports.read(opened.read(imports.MAX_BYTES + 1))
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        with scope.tenant(tenant_id):
            loaded = loading.load(shop)
            audit.record("shop.imported", None, **vars(loaded))
        self.stdout.write(
            f"Imported {loaded.orders:,} orders, {loaded.customers:,} customers "
            f"and {loaded.products:,} products."
        )
