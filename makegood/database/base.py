"""Django's PostgreSQL backend, with a pool that outlives a restart of the server."""

import selectors
from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # Django's own health check costs a round trip for each transaction. This one costs none.
        while _was_hung_up(connection := super().get_new_connection(conn_params)):
            connection.close()
            self.pool.putconn(connection)  # type: ignore[attr-defined]
        return connection


def _was_hung_up(connection: Any) -> bool:
    """A server says nothing to an idle connection but goodbye."""
    with selectors.PollSelector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))
