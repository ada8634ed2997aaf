from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from makegood.management.base import DataCommand, tenant_named
from stores.imports import files


class Command(DataCommand):
    help = "Load a shop file or Shopify's orders export into a tenant's built-in store."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("file", type=Path)

    def handle(self, *, tenant: str, file: Path, **_django: Any) -> None:
        tenant_id = tenant_named(tenant).id
        try:
            with file.open("rb") as opened:
                loaded = files.load(opened, tenant_id, by=None)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror or error}.") from None
        for note in loaded.notes.lines():
            self.stdout.write(note)
        self.stdout.write(
            f"Imported {loaded.orders:,} orders, {loaded.customers:,} customers "
            f"and {loaded.products:,} products."
        )
