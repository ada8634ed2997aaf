"""Reading and writing whole rows with ready-made SQL.

The ORM takes longer to build a simple query than PostgreSQL takes to run it, and every turn of a
conversation makes dozens. Anything that is not on that path uses the ORM.
"""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

Row = TypeVar("Row", bound=models.Model)


def later(sql: str, *params: object) -> None:
    """Run a statement that has no result, along with this transaction's next."""
    connection.later(sql, params)  # type: ignore[attr-defined]


def fetch(sql: str, *params: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def select(model: type[Row], where: str, *params: object) -> list[Row]:
    head, names, is_json = _selection(model)
    return [
        model.from_db(
            DEFAULT_DB_ALIAS,
            names,
            [json.loads(v) if j and v else v for v, j in zip(values, is_json, strict=True)],
        )
        for values in fetch(f"{head} WHERE {where}", *params)
    ]


def write(row: models.Model, names: Sequence[str] | None) -> None:
    """Insert a new row, or update these fields of a stored one (with no names, all of them)."""
    sql, fields = _statement(type(row), row._state.adding, tuple(names or ()))
    database = connections[DEFAULT_DB_ALIAS]
    later(sql, *(f.get_db_prep_save(getattr(row, f.attname), database) for f in fields))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _fields(model: type[models.Model]) -> "list[models.Field[Any, Any]]":
    return list(model._meta.fields)


@cache
def _selection(model: type[models.Model]) -> tuple[str, list[str], list[bool]]:
    fields = _fields(model)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    return (
        f"SELECT {columns} FROM {model._meta.db_table}",
        [field.attname for field in fields],
        [isinstance(field, models.JSONField) for field in fields],
    )


@cache
def _statement(
    model: type[models.Model], is_new: bool, names: tuple[str, ...]
) -> "tuple[str, list[models.Field[Any, Any]]]":
    table, fields = model._meta.db_table, _fields(model)
    if is_new:
        columns = ", ".join(f'"{field.column}"' for field in fields)
        return f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})", fields
    named = {name: field for field in fields for name in (field.name, field.attname)}
    fields = [named[name] for name in names] or [f for f in fields if not f.primary_key]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {table} SET {changes} WHERE id = %s", [*fields, named["id"]]
