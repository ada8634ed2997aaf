"""Staff's tags on conversations. Neither the customer nor a model sees them."""

import re

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from accounts import scope, sql
from accounts.errors import Invalid
from accounts.search import queries
from chat.models import Conversation, Tag
from jobs import broadcast

MAX_LENGTH = 30
MAX_ON_ONE = 10
MAX_LISTED = 200
NAME = re.compile(r"\w[\w -]*")
# DISTINCT would read every use of every tag. This steps through the index, a name at a time.
NAMES_IN_USE = """
    WITH RECURSIVE names (name) AS (
        (SELECT name FROM chat_tag WHERE tenant_id = %s ORDER BY name LIMIT 1)
        UNION ALL SELECT (
            SELECT tag.name FROM chat_tag AS tag WHERE tenant_id = %s AND tag.name > names.name
            ORDER BY tag.name LIMIT 1
        ) FROM names WHERE name IS NOT NULL
    ) SELECT name FROM names WHERE name IS NOT NULL LIMIT %s
"""


def clean_name(typed: str) -> str:
    name = " ".join(typed.lower().split())
    if len(name) > MAX_LENGTH or not NAME.fullmatch(name):
        raise Invalid(f"A tag is 1 to {MAX_LENGTH} letters, digits, spaces or hyphens.")
    return name


def in_use() -> list[str]:
    return [name for (name,) in sql.fetch(NAMES_IN_USE, *[scope.current()] * 2, MAX_LISTED)]


def first_tagged(rows: QuerySet[Conversation], name: str, limit: int) -> QuerySet[Conversation]:
    """Call it last. Left to itself, PostgreSQL reads a year of rows to reach last winter's tag."""
    uses = Tag.objects.filter(name=name).values("conversation")
    has_it = Q(IsNull(Subquery(uses.filter(conversation=OuterRef("pk"))), False))
    return queries.walk_or_look_up(rows, has_it, uses, limit)


def names_on(conversation: Conversation) -> list[str]:
    return sorted(tag.name for tag in conversation.tags.all())


def add(conversation: Conversation, name: str) -> None:
    conversation.assert_locked()
    if (name := clean_name(name)) in (present := names_on(conversation)):
        return
    if len(present) >= MAX_ON_ONE:
        raise Invalid(f"A conversation has at most {MAX_ON_ONE} tags. Remove one first.")
    Tag(conversation=conversation, name=name).save()
    broadcast.notify_desk(conversation.tenant_id)


def remove(conversation: Conversation, name: str) -> None:
    conversation.assert_locked()
    conversation.tags.filter(name=clean_name(name)).delete()
    broadcast.notify_desk(conversation.tenant_id)
