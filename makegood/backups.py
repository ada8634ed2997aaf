"""A backup is a ZIP file: the database as SQL, the uploads, and the data folder's own keys."""

import os
import subprocess
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from shutil import copyfileobj

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from accounts import isolation, secrets, uploads
from makegood import home
from makegood.local import programs

DATABASE, PROOF, UPLOADS = "database.sql", "encrypted-sample", "uploads/"
KEYS = {"MAKEGOOD_SECRET_KEY": "secret-key", "MAKEGOOD_ENCRYPTION_KEY": "encryption-key"}
# Part of the dump, so that no way of loading it, and no crash, leaves payments free to repeat.
HOLD = b"\nUPDATE public.accounts_tenant SET restored_at = now();\n"

Say = Callable[[str], None]


def write(path: Path, say: Say) -> None:
    if path.exists():
        raise CommandError(f"{path} exists already. Name a new file.")
    # Made aside, so that a file of that name is always whole.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        dump, draft = Path(folder, DATABASE), Path(folder, "backup")
        options = ["--no-owner", "--no-privileges", "--no-comments", "--file", str(dump)]
        _run("pg_dump", _reader(), options, say)
        with dump.open("ab") as sql:
            sql.write(HOLD)
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(dump, DATABASE)
            archive.writestr(PROOF, secrets.encrypt("Makegood"))
            for name in _own_keys():
                archive.write(home.DATA / name, name)
            for name in uploads.names_under(""):
                with (
                    suppress(FileNotFoundError),  # It was erased since it was listed.
                    default_storage.open(name) as file,
                    archive.open(UPLOADS + name, "w", force_zip64=True) as entry,
                ):
                    copyfileobj(file, entry)
        draft.rename(path)


def load(path: Path, say: Say) -> None:
    """Into an empty database only, so that it can destroy nothing."""
    isolation.require_a_bound_role()
    if connection.introspection.table_names():
        raise CommandError(
            "The database is not empty. Restore into a new one, or with a new MAKEGOOD_DATA_DIR."
        )
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        if archive.testzip() or not {DATABASE, PROOF} <= set(archive.namelist()):
            raise zipfile.BadZipFile
        keys = {name: archive.read(name) for name in _own_keys() if name in archive.namelist()}
        _require_key(keys.get("encryption-key", b"").split(), archive.read(PROOF))
        for name in archive.namelist():
            if name.startswith(UPLOADS):
                default_storage.delete(kept := name.removeprefix(UPLOADS))
                with archive.open(name) as entry:
                    default_storage.save(kept, File(entry))
        for name, key in keys.items():
            (home.DATA / name).write_bytes(key)
        options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set", "ON_ERROR_STOP=1"]
        _run("psql", _address(), [*options, "--file", archive.extract(DATABASE, folder)], say)


def _own_keys() -> list[str]:
    """A key that is given in the environment is the operator's to keep."""
    return [name for variable, name in KEYS.items() if not os.environ.get(variable)]


def _require_key(from_backup: list[bytes], sample: bytes) -> None:
    try:
        MultiFernet([Fernet(key) for key in from_backup or settings.ENCRYPTION_KEYS]).decrypt(
            sample
        )
    except InvalidToken:
        raise CommandError(
            "Its secrets need another key. Set MAKEGOOD_ENCRYPTION_KEY as it was at the backup."
        ) from None


def _address() -> str:
    given = connection.get_connection_params()
    return make_conninfo("", **{k: v for k, v in given.items() if isinstance(v, str | int)})


def _reader() -> str:
    """Row-level security would hide every tenant's rows from Makegood's own role."""
    if not os.environ.get("DATABASE_URL"):
        return make_conninfo(_address(), user="postgres")
    if address := os.environ.get("MAKEGOOD_BACKUP_DATABASE_URL"):
        return address
    raise CommandError(
        "Set MAKEGOOD_BACKUP_DATABASE_URL to the same database, with a role that reads every row:\n"
        "  CREATE ROLE makegood_backup LOGIN BYPASSRLS PASSWORD '…' IN ROLE pg_read_all_data;"
    )


def _run(program: str, address: str, options: list[str], say: Say) -> None:
    parts = {name: str(value) for name, value in conninfo_to_dict(address).items()}
    hidden = {"PGPASSWORD": parts.pop("password", "")}  # Any user can read a command's arguments.
    command = [str(programs.ensure(say) / program), "--dbname", make_conninfo(**parts), *options]
    done = subprocess.run(command, env=os.environ | hidden, capture_output=True, text=True)
    if done.returncode:
        raise CommandError(f"{program} failed:\n{done.stderr[-1000:]}")
