"""Writing the search index. Each package's `search` module declares what goes into it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.apps import apps as live_apps
from django.apps.registry import Apps
from django.db.models import Q, QuerySet

from accounts import sql
from accounts.models import TenantModel
from accounts.search import tokens
from accounts.search.models import Kind, Word

BATCH_SIZE = 200
INSERT = """
    INSERT INTO accounts_word (tenant_id, kind, subject, word)
    SELECT tenant_id, kind, subject, unnest(string_to_array(words, ' '))
    FROM unnest(%s::uuid[], %s::smallint[], %s::uuid[], %s::text[])
        AS new (tenant_id, kind, subject, words)
    ON CONFLICT DO NOTHING
"""

Words = defaultdict[tuple[UUID, int, UUID], set[str]]  # By tenant, kind and subject.
_batch: ContextVar[Words | None] = ContextVar("words", default=None)


@dataclass(frozen=True)
class Source:
    """A model whose rows give words to a subject, which is the row itself by default."""

    model: type[TenantModel]
    fields: tuple[str, ...]  # All that `text` reads.
    text: Callable[[Any], str]
    subject: str = "id"


@dataclass(frozen=True)
class Index:
    """The words by which one model's rows are found."""

    kind: Kind
    model: type[TenantModel]
    sources: tuple[Source, ...]
    condition: Q = field(default_factory=Q)  # Other rows are in no list, and have no words.

    def add(self, *rows: TenantModel) -> None:
        """Add the words of these new rows. The caller checks the condition."""
        with batch() as words:
            for row in rows:
                for source in (one for one in self.sources if isinstance(row, one.model)):
                    self._collect(words, source, row)

    def refresh(self, subjects: Collection[UUID]) -> None:
        """Replace the subjects' words, after their text was changed or erased."""
        if subjects:
            Word.objects.filter(subject__in=subjects).delete()
            listed = self.model.objects.filter(self.condition, pk__in=subjects)
            self._write(list(listed.values_list("pk", flat=True)), live_apps)

    def refresh_from(self, model: type[Any], ids: Collection[UUID]) -> None:
        """Refresh the subjects that these rows give words to, if any."""
        for source in self.sources:
            if source.model is model and ids:
                rows = source.model.objects.filter(pk__in=ids)
                self.refresh(set(rows.values_list(source.subject, flat=True)))

    def delete(self, subjects: QuerySet[Any]) -> None:
        """Delete the rows, and their words."""
        if ids := list(subjects.values_list("pk", flat=True)):
            self.model.objects.filter(pk__in=ids).delete()
            Word.objects.filter(subject__in=ids).delete()

    def build(self, apps: Apps = live_apps) -> None:
        """Add every row's words. With a migration's `apps`, that is for all tenants."""
        subjects = _rows(self.model, apps).filter(self.condition).order_by("pk").values("pk")
        query, params = subjects.query.sql_with_params()
        # Under a migration's policy PostgreSQL expects few rows, and would sort them for each page.
        sql.execute(f"DECLARE subjects NO SCROLL CURSOR FOR {query}", *params)
        while rows := sql.fetch(f"FETCH {BATCH_SIZE} FROM subjects"):
            self._write([subject for (subject,) in rows], apps)
        sql.execute("CLOSE subjects")

    def _write(self, ids: list[UUID], apps: Apps) -> None:
        with batch() as words:
            for source in self.sources:
                rows = _rows(source.model, apps).filter(**{f"{source.subject}__in": ids}).order_by()
                if not all(hasattr(rows.model, name) for name in source.fields):
                    continue  # A later migration adds the field, empty.
                for row in rows.values_list(
                    "tenant_id", source.subject, *source.fields, named=True
                ):
                    self._collect(words, source, row)

    def _collect(self, words: Words, source: Source, row: Any) -> None:
        if found := tokens.words(source.text(row)):
            words[row.tenant_id, self.kind, getattr(row, source.subject)] |= found


@contextmanager
def batch() -> Iterator[Words]:
    """Write all the words that are added meanwhile in one statement, at the end."""
    if (words := _batch.get()) is not None:
        yield words
        return
    words = defaultdict(set)
    token = _batch.set(words)
    try:
        yield words
    finally:
        _batch.reset(token)
    if words:
        rows = [(*key, " ".join(sorted(words[key]))) for key in sorted(words)]
        sql.execute(INSERT, *map(list, zip(*rows, strict=True)))


def _rows(model: type[TenantModel], apps: Apps) -> QuerySet[Any]:
    rows: QuerySet[Any] = apps.get_model(model._meta.label)._default_manager.all()
    return rows
