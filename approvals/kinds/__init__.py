"""The kinds of action. Each is one module with the functions of `Kind`."""

from typing import Any, Protocol

from approvals.holds import Holds
from approvals.kinds import refund
from approvals.models import Action, Leg
from approvals.quotes import Quote
from stores.interface import Store
from stores.orders import Order, Refund


class Kind(Protocol):
    def identify(self, request: Any, order: Order, /) -> object:
        """What makes two requests the same effect, however their reasons are worded."""

    def quote(self, request: Any, holds: Holds, /) -> Quote: ...

    def still_stands(self, action: Action, holds: Holds, /) -> bool: ...

    def request_behind(self, action: Action, /) -> object: ...

    def title(self, action: Action, /) -> str: ...

    def send(self, store: Store, leg: Leg, /) -> None: ...

    def read_back(self, store: Store, leg: Leg, /) -> Refund | None: ...

    def note_done(self, store: Store, leg: Leg, /) -> None:
        """The shop did it by hand."""


KINDS: dict[str, Kind] = {"refund": refund}
