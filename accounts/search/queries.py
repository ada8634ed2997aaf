"""Narrowing a list to the rows that have every search term, at a cost that follows the answer.

There are two ways to fill a page: look the terms up and sort what has them, or walk the list in
its order and test each row. PostgreSQL cannot tell which is cheaper, because its statistics are of
all tenants together and say nothing of words that occur together. So this module measures, and
writes a query that has only one sensible plan.
"""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any, Protocol, TypeVar
from uuid import UUID

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import F, Lookup, Model, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from accounts import sql
from accounts.search import tokens
from accounts.search.index import Index
from accounts.search.models import Word

Row = TypeVar("Row", bound=Model)

FEW = 500  # A term with fewer matches is looked up at once.
MANY = 20_000  # A term with more is cheaper to test on the other terms' matches than to look up.
SAMPLE = 1000  # A list is walked if this many of its first rows fill a page.
PAGE = 26  # A page's rows, and one more to show that there is a next page.
LAST_CHARACTER = "\U0010ffff"


class Matcher(Protocol):
    """One way in which a row can have a term."""

    def condition(self, term: str) -> Q:
        """Tests one row."""

    def lookups(self, model: type[Model], term: str) -> list[QuerySet[Any]]:
        """What must be read to find all such rows, in order. The last gives their ids."""


@dataclass(frozen=True)
class Indexed:
    """The words of the row itself, or of the row that `path` leads to."""

    index: Index
    path: str = "pk"

    def condition(self, term: str) -> Q:
        # Not EXISTS, for which PostgreSQL may choose to read all of a common term's matches first.
        theirs = _starting_with(term).filter(subject=OuterRef(self.path))
        return Q(IsNull(Subquery(theirs.values("subject")[:1]), False))

    def lookups(self, model: type[Model], term: str) -> list[QuerySet[Any]]:
        subjects = _starting_with(term).filter(kind=self.index.kind).values("subject")
        if self.path == "pk":
            return [subjects]
        return [subjects, model._default_manager.filter(_among(self.path, subjects)).values("pk")]


class Search:
    """A search box. A row matches if it has each term in one of the matchers' ways."""

    def __init__(self, *matchers: Matcher) -> None:
        self.matchers = matchers

    def filter(self, rows: QuerySet[Row], text: str, limit: int = PAGE) -> QuerySet[Row]:
        """The first `limit` matches of an ordered list, and perhaps more. Call it last."""
        if not (terms := tokens.terms(text)):
            return rows.none() if text.strip() else rows
        for term in terms:
            if self._has_fewer(FEW, rows.model, term):
                return self._look_up(rows, [term], terms)
        if (ids := _walk(rows, self._condition(terms), limit)) is not None:
            return rows.filter(pk__in=ids)
        rarer = [one for one in terms if len(terms) > 1 and self._has_fewer(MANY, rows.model, one)]
        return self._look_up(rows, rarer or terms, terms)

    def _look_up(self, rows: QuerySet[Row], chosen: list[str], terms: list[str]) -> QuerySet[Row]:
        """Fetch the rows that have the chosen terms, and test those for the rest."""
        first, *others = (self._ids(rows.model, term) for term in chosen)
        rows = rows.filter(_among("pk", first.intersection(*others) if others else first))
        return rows.filter(self._condition([term for term in terms if term not in chosen]))

    def _condition(self, terms: list[str]) -> Q:
        return Q(*(reduce(or_, (one.condition(term) for one in self.matchers)) for term in terms))

    def _ids(self, model: type[Model], term: str) -> QuerySet[Any]:
        return _chain([one.lookups(model, term)[-1] for one in self.matchers])

    def _has_fewer(self, limit: int, model: type[Model], term: str) -> bool:
        reads = _chain([rows for one in self.matchers for rows in one.lookups(model, term)])
        return reads[:limit].count() < limit


def walk_or_look_up(
    rows: QuerySet[Row], condition: Q, ids: QuerySet[Any], limit: int = PAGE
) -> QuerySet[Row]:
    """As `Search.filter`, for one condition, and the `ids` of all the rows that meet it."""
    found = _walk(rows, condition, limit)
    return rows.filter(_among("pk", ids) if found is None else Q(pk__in=found))


def _walk(rows: QuerySet[Any], condition: Q, limit: int) -> list[UUID] | None:
    """The first matches, unless they would have to be looked for beyond the sample."""
    sample = rows.annotate(row_id=F("pk"), is_match=condition).values("row_id", "is_match")
    query, params = sample[:SAMPLE].query.sql_with_params()
    # The ORM cannot filter a slice, and so could not stop as soon as the page is full.
    found = sql.fetch(f"SELECT row_id FROM ({query}) s WHERE is_match LIMIT %s", *params, limit)
    if len(found) < limit and rows.values("pk")[SAMPLE : SAMPLE + 1]:
        return None
    return [row_id for (row_id,) in found]


class _InArray(Lookup):  # type: ignore[type-arg]
    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        value, value_params = compiler.compile(self.lhs)
        array, array_params = compiler.compile(self.rhs)
        return f"{value} = ANY({array})", (*value_params, *array_params)


def _among(path: str, ids: QuerySet[Any]) -> Q:
    """Unlike IN, this always reads the ids first, and then fetches their rows by index."""
    return Q(_InArray(F(path), ArraySubquery(ids)))


def _starting_with(term: str) -> QuerySet[Word]:
    return Word.objects.filter(word__gte=term, word__lt=term + LAST_CHARACTER)


def _chain(querysets: list[QuerySet[Any]]) -> QuerySet[Any]:
    first, *others = querysets
    return first.union(*others, all=True) if others else first
