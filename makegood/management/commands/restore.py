import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from makegood import backups
from makegood.local import services, supervisor
from makegood.management.base import require_database


class Command(BaseCommand):
    help = "Load a backup into an empty database, while Makegood is stopped."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **_django: Any) -> None:
        if not file.is_file():
            raise CommandError(f"There is no file {file}.")
        with supervisor.alone(), services.running(self.stdout.write):
            require_database()
            try:
                backups.load(file, self.stdout.write)
            except (BadZipFile, zlib.error):
                raise CommandError(f"{file} is damaged, or is not a backup.") from None
            finally:
                connection.close_pool()  # type: ignore[attr-defined]
        self.stdout.write(
            "Restored. Now run `makegood up`, or `makegood prepare` and then each part. A tenant's "
            "payments and email wait until its open actions have been checked against its store."
        )
