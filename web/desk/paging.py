"""Pages a list by key. A page costs the same however long the list is, and nothing is counted."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import QueryDict
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

Row = TypeVar("Row", bound=Model)

PAGE_SIZE = 25


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    before: str = ""  # The cursor of the previous page, if there is one.
    after: str = ""

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def page_for(
    query: QueryDict,
    rows: QuerySet[Row],
    narrow: Callable[[QuerySet[Row]], QuerySet[Row]] = lambda rows: rows,
) -> Page[Row]:
    """`rows` are ordered by names that are never null. `narrow` is applied last, to search them.

    A cursor that is invalid, or that no longer has a page, gives the first page.
    """
    forwards = with_tiebreak(rows)
    ordering = [str(name) for name in forwards.query.order_by]

    def fetch(ordered: QuerySet[Row] | None) -> list[Row]:
        return [] if ordered is None else list(narrow(ordered)[: PAGE_SIZE + 1])

    def cursor(row: Row) -> str:
        key = [getattr(row, name.lstrip("-")) for name in ordering]
        return urlsafe_base64_encode(json.dumps(key, default=str).encode())

    backwards = rows.order_by(*(n[1:] if n.startswith("-") else f"-{n}" for n in ordering))
    if len(found := fetch(_past(backwards, query.get("before")))) > PAGE_SIZE:
        shown = found[:PAGE_SIZE][::-1]
        return Page(shown, cursor(shown[0]), cursor(shown[-1]))
    later = fetch(_past(forwards, query.get("after")))
    found = later or fetch(forwards)
    shown = found[:PAGE_SIZE]
    return Page(
        shown,
        before=cursor(shown[0]) if later else "",
        after=cursor(shown[-1]) if len(found) > PAGE_SIZE else "",
    )


def with_tiebreak(rows: QuerySet[Row]) -> QuerySet[Row]:
    ordering = [str(name) for name in rows.query.order_by]
    if "id" not in ordering:
        ordering.append("-id" if ordering[-1].startswith("-") else "id")
    return rows.order_by(*ordering)


def rows_after(rows: QuerySet[Row], key: Sequence[Any]) -> QuerySet[Row]:
    """Those that follow `key`, which has a value for each name in their ordering."""
    condition = None
    for ordered_by, value in reversed(list(zip(rows.query.order_by, key, strict=True))):
        name = str(ordered_by).lstrip("-")
        later = f"{name}__{'gt' if name == ordered_by else 'lt'}"
        is_later = Q(**{later: value})
        # The `gte` or `lte` is what lets an index scan start at the key.
        condition = Q(**{f"{later}e": value}) & (is_later | condition) if condition else is_later
    return rows.filter(condition)


def _past(rows: QuerySet[Row], cursor: Any) -> QuerySet[Row] | None:
    try:
        key = json.loads(urlsafe_base64_decode(cursor or ""))
        is_storable = b"\0" not in "".join(map(str, key)).encode()
        return rows_after(rows, key) if is_storable else None
    except (ValueError, TypeError, AttributeError, RecursionError, ValidationError):
        return None
