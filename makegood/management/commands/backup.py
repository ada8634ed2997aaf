from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from makegood import backups
from makegood.management.base import DataCommand


class Command(DataCommand):
    help = "Write the database and the uploads to one file, while Makegood runs."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_django: Any) -> None:
        try:
            backups.write(file, self.stdout.write)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(f"Wrote {file}. It holds every tenant's data, so keep it private.")
