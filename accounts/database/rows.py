"""Reading and writing whole rows with ready-made SQL.

The ORM takes longer to build a simple query than PostgreSQL takes to run it, and every turn of a
conversation or step of an action makes dozens. Anything that is not on those paths uses the ORM.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from django.core.exceptions import ObjectDoesNotExist
from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.fields.related_descriptors import ForwardManyToOneDescriptor

Row = TypeVar("Row", bound=models.Model)


def later(sql: str, *params: object) -> None:
    """Run a statement that has no result, along with this transaction's next."""
    connection.later(sql, params)  # type: ignore[attr-defined]


def fetch(sql: str, *params: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


def fetch_one(sql: str, **params: Any) -> tuple[Any, ...]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return tuple(cursor.fetchone())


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


def matching(model: type[Row], equal: Mapping[str, object], ending: str = "") -> list[Row]:
    """The rows whose own fields have these values, in the model's order."""
    fields, database = _named(model), connections[DEFAULT_DB_ALIAS]
    tests, params = [], []
    for name, value in equal.items():
        field = fields[name]
        tests.append(f'"{field.column}" {"IS" if value is None else "="} %s')
        given = value.pk if isinstance(value, models.Model) else value
        params.append(field.get_db_prep_value(given, database))
    order = ", ".join(map(str, model._meta.ordering or ()))
    return select(model, f"{' AND '.join(tests)} {order and f'ORDER BY {order}'} {ending}", *params)


class Link(ForwardManyToOneDescriptor):  # type: ignore[type-arg]
    """Follows a foreign key."""

    def get_object(self, instance: models.Model) -> models.Model:
        model: type[models.Model] = self.field.related_model
        for row in matching(model, {"pk": getattr(instance, self.field.attname)}):
            return row
        raise ObjectDoesNotExist(f"{self.field} points at no row that this scope can see.")


def write(row: models.Model, names: Sequence[str] | None) -> None:
    """Insert a new row, or update these fields of a stored one (with no names, all of them)."""
    sql, fields = _statement(type(row), row._state.adding, tuple(names or ()))
    database = connections[DEFAULT_DB_ALIAS]
    later(sql, *(f.get_db_prep_save(getattr(row, f.attname), database) for f in fields))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _fields(model: type[models.Model]) -> "list[models.Field[Any, Any]]":
    return list(model._meta.fields)


@cache
def _named(model: type[models.Model]) -> "dict[str, models.Field[Any, Any]]":
    named = {name: field for field in _fields(model) for name in (field.name, field.attname)}
    return named | {"pk": model._meta.pk}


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
    named = _named(model)
    fields = [named[name] for name in names] or [f for f in fields if not f.primary_key]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {table} SET {changes} WHERE id = %s", [*fields, named["id"]]
