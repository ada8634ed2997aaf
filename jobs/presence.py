"""Which members have a page open. It is kept only in Valkey, since losing it is harmless."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from uuid import UUID, uuid5

from accounts import valkey

TTL_SECONDS = 75  # An open page renews its entry at least twice in this time.

Viewers = dict[UUID, set[UUID]]

_preloaded: ContextVar[tuple[UUID, Viewers] | None] = ContextVar("viewers", default=None)


def reply_box(conversation_id: UUID) -> UUID:
    """The subject of those who are writing a reply there."""
    return uuid5(conversation_id, "reply")


def join(tenant_id: UUID, subject: UUID, member_id: UUID, tab: str) -> None:
    key, now = _key(tenant_id), time.time()
    changes = valkey.client().pipeline()
    changes.zremrangebyscore(key, 0, now)
    changes.zadd(key, {f"{subject} {member_id} {tab}": now + TTL_SECONDS})
    changes.expire(key, TTL_SECONDS)
    valkey.call(changes.execute, list)


def leave(tenant_id: UUID, subject: UUID, member_id: UUID, tab: str) -> None:
    entry = f"{subject} {member_id} {tab}"
    valkey.call(lambda: valkey.client().zrem(_key(tenant_id), entry), lambda: 0)


def mark_present(tenant_id: UUID, member_id: UUID) -> None:
    """The member has the desk on screen. It outlasts a change of page, or a look at another tab."""
    key, changes = _present_key(tenant_id), valkey.client().pipeline()
    changes.zadd(key, {str(member_id): time.time() + TTL_SECONDS})
    changes.expire(key, TTL_SECONDS)
    valkey.call(changes.execute, list)


def present(tenant_id: UUID) -> set[UUID]:
    found = valkey.call(
        lambda: valkey.client().zrangebyscore(_present_key(tenant_id), time.time(), "+inf"), list
    )
    return {UUID(str(one)) for one in found}


@contextmanager
def preloaded(tenant_id: UUID) -> Iterator[None]:
    """Read the viewers now, so that a transaction within does not wait for Valkey."""
    token = _preloaded.set((tenant_id, viewers(tenant_id)))
    try:
        yield
    finally:
        _preloaded.reset(token)


def viewers(tenant_id: UUID) -> Viewers:
    """The ids of the members who are viewing each subject."""
    if (known := _preloaded.get()) and known[0] == tenant_id:
        return known[1]
    found: Viewers = defaultdict(set)
    for entry in valkey.call(
        lambda: valkey.client().zrangebyscore(_key(tenant_id), time.time(), "+inf"), list
    ):
        subject, member_id, _tab = str(entry).split()
        found[UUID(subject)].add(UUID(member_id))
    return found


def _key(tenant_id: UUID) -> str:
    return f"looking.{tenant_id}"


def _present_key(tenant_id: UUID) -> str:
    return f"present.{tenant_id}"
