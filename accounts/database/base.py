"""Django's PostgreSQL backend, with fewer round trips and a pool that outlives a restart.

A round trip costs more than most of our statements do. So a statement whose result nobody needs
waits, and travels with the transaction's next query or its commit. If it fails, that is raised
no later than the end of the innermost `atomic` block.
"""

import selectors
from collections.abc import Sequence
from typing import Any, Self

from django.db.backends.postgresql import base
from psycopg import ClientCursor, InternalError


class Cursor(ClientCursor[Any]):
    waiting: list[str]

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        if not self.waiting:
            return super().execute(query, params, **options)
        together = ";\n".join([*self.waiting, self.mogrify(query, params)])
        self.waiting.clear()
        return super().execute(together).set_result(-1)

    def executemany(self, *args: Any, **options: Any) -> None:
        self.execute("SELECT")
        super().executemany(*args, **options)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.waiting: list[str] = []

    def later(self, sql: str, params: Sequence[object] = ()) -> None:
        self.validate_no_broken_transaction()
        self.ensure_connection()
        with self.wrap_database_errors:
            if self.autocommit:
                self.create_cursor().execute(sql, params)
            else:
                self.waiting.append(self.create_cursor().mogrify(sql, params))

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = Cursor(self.connection)
        cursor.waiting = self.waiting
        return cursor

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.waiting.clear()
        # Django's own health check costs a round trip for each transaction. This one costs none.
        while _was_hung_up(connection := super().get_new_connection(conn_params)):
            connection.close()
            self.pool.putconn(connection)  # type: ignore[attr-defined]
        return connection

    def _set_autocommit(self, autocommit: bool) -> None:
        # The driver stays in autocommit, because its own BEGIN would be a round trip.
        if not autocommit:
            self.waiting.append("BEGIN")

    def _commit(self) -> None:
        with self.wrap_database_errors:
            # PostgreSQL answers a COMMIT with ROLLBACK if an error was caught and not mended.
            if self.create_cursor().execute("COMMIT").statusmessage != "COMMIT":
                raise InternalError("The transaction had failed, so none of it is kept.")

    def _rollback(self) -> None:
        self.waiting.clear()
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        self.waiting.clear()  # Making the savepoint sent all that came before it.
        super()._savepoint_rollback(sid)  # type: ignore[misc]


def _was_hung_up(connection: Any) -> bool:
    """A server says nothing to an idle connection but goodbye."""
    with selectors.PollSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))
