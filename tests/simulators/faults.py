"""What every simulated store can be made to do wrong.

A fault is taken from `faults` for each request that acts, or from `read_faults` for any other:

    drop_before, drop_after  the connection is lost before, or after, the work is done
    hang_before, hang_after  likewise, but no answer ever comes
    500, 500_after           a server error, with the work undone or done
    429                      a rate limit
"""

import asyncio
from dataclasses import dataclass, field


@dataclass(kw_only=True)
class Faulty:
    faults: list = field(default_factory=list)
    read_faults: list = field(default_factory=list)
    met: list = field(default_factory=list)  # The faults that a request did run into.
    on_commit: object = None  # Awaited with each new refund, before it is answered.

    def next_fault(self, *, acts):
        faults = self.faults if acts else self.read_faults
        fault = faults.pop(0) if faults else None
        self.met += [fault] if fault else []
        return fault


async def interfere(request, fault, when):
    if fault == f"drop_{when}" and request.transport:
        request.transport.abort()
    if fault in (f"drop_{when}", f"hang_{when}"):
        await asyncio.Future()  # Cancelled when the connection ends.
