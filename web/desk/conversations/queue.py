"""The queue that a request's query string describes, and the way through it."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import UUID

from django.db.models import Q, QuerySet, prefetch_related_objects
from django.http import HttpRequest, QueryDict
from django.urls import reverse
from django.utils.http import urlencode

from accounts import members
from accounts.errors import Invalid
from accounts.models import Member, Role
from chat import handoff, inbox, tags, unread
from chat.models import Channel, Conversation, ConversationTopic, Priority
from chat.search import CONVERSATIONS
from jobs import presence
from web.desk import paging
from web.forms import expired_session

VIEWS = {
    "waiting": "Needs a person",
    "mine": "Mine",
    "unassigned": "Unassigned",
    "snoozed": "Snoozed",
    "all": "All",
}
CHANNELS = {Channel.WIDGET.value: "Chat", Channel.EMAIL.value: "Email", Channel.API.value: "API"}
FILTERS = ("status", "assignee", "channel", "topic", "priority", "tag")
# Without a view these cover every conversation, as they did in links from the first release.
WIDENING = ("q", "status", "assignee")

Choices = dict[str, tuple[str, Q]]  # By a filter's value: its label, and what it lets through.


class Row(NamedTuple):
    conversation: Conversation
    channel: str
    tags: list[str]
    is_unread: bool
    is_with_helpdesk: bool
    looking: str


@dataclass
class Queue:
    request: HttpRequest
    member: Member

    @cached_property
    def params(self) -> dict[str, str]:
        names, given = ("view", "q", *FILTERS, "after", "before"), self.request.GET
        if self.request.method == "POST" and not given:  # Those of the page that sent the form.
            given = QueryDict(urlsplit(expired_session.referring_page(self.request)).query)
        return {name: value for name in names if (value := given.get(name, "").replace("\0", ""))}

    @property
    def query(self) -> str:
        """What a link or a form's action ends with, to stay in this queue."""
        return f"?{urlencode(self.params)}" if self.params else ""

    @property
    def view(self) -> str:
        if (name := self.params.get("view")) in VIEWS:
            return str(name)
        return "all" if any(name in self.params for name in WIDENING) else "waiting"

    @property
    def text(self) -> str:
        return self.params.get("q", "").strip()[:200]

    def url(self, conversation_id: UUID | None = None) -> str:
        slug = self.member.tenant.slug
        if conversation_id:
            return reverse("conversation", args=(slug, conversation_id)) + self.query
        return reverse("conversations", args=(slug,)) + self.query

    @cached_property
    def team(self) -> list[Member]:
        """The member comes first."""
        return sorted(members.with_min_role(Role.STAFF), key=lambda one: one != self.member)

    @cached_property
    def tag_names(self) -> list[str]:
        return tags.in_use()

    @cached_property
    def choices(self) -> dict[str, Choices]:
        team = {str(one.id): (str(one), Q(assignee=one)) for one in self.team}
        # A tag stays a filter when its last use is removed, and the list is then empty.
        names = dict.fromkeys([*self.tag_names, *_as_tag(self.params.get("tag", ""))])
        return {
            "status": inbox.STATUSES | {"blocked": ("From a blocked sender", Q())},
            "assignee": {"nobody": ("Nobody", Q(assignee=None))} | team,
            "channel": {name: (label, Q(channel=name)) for name, label in CHANNELS.items()},
            "topic": {one.value: (one.label, Q(topic=one)) for one in ConversationTopic},
            "priority": {one.name.lower(): (one.label, Q(priority=one)) for one in Priority},
            # Without a search, `narrow` applies it.
            "tag": {name: (name, Q(tags__name=name) if self.text else Q()) for name in names},
        }

    @cached_property
    def applied(self) -> list[tuple[str, Q]]:
        found = (self.choices[name].get(self.params.get(name, "")) for name in FILTERS)
        return [one for one in found if one]

    def rows(self) -> QuerySet[Conversation]:
        views = {
            "waiting": inbox.needing_a_person(),
            "mine": inbox.assigned_to(self.member),
            "unassigned": inbox.unassigned(),
            "snoozed": inbox.snoozed(),
            "all": inbox.all_conversations(),
        }
        found = inbox.blocked() if self.params.get("status") == "blocked" else views[self.view]
        return found.filter(*(condition for _label, condition in self.applied))

    def narrow(self, rows: QuerySet[Conversation], limit: int) -> QuerySet[Conversation]:
        """The search or the tag, which come last, after any cursor."""
        if (tag := self.params.get("tag", "")) in self.choices["tag"] and not self.text:
            return tags.first_tagged(rows, tag, limit)
        return CONVERSATIONS.filter(rows, self.text, limit)

    def context(self, looking: dict[UUID, str]) -> dict[str, Any]:
        search = partial(self.narrow, limit=paging.PAGE_SIZE + 1)
        page = paging.page_for(QueryDict(urlencode(self.params)), self.rows(), search)
        prefetch_related_objects(page.rows, "tags")
        new = unread.among(page, self.member)
        kept = {
            name: value for name, value in self.params.items() if name not in ("after", "before")
        }
        return {
            "queue": self,
            "queue_views": VIEWS,
            "queue_rows": [
                Row(
                    one,
                    CHANNELS[one.channel],
                    tags.names_on(one),
                    one.id in new,
                    handoff.is_with_helpdesk(one),
                    looking.get(one.id, ""),
                )
                for one in page
            ],
            "queue_pages": [
                (rel, label, f"?{urlencode(kept | {name: cursor})}")
                for rel, label, name, cursor in (
                    ("prev", "Previous", "before", page.before),
                    ("next", "Next", "after", page.after),
                )
                if cursor
            ],
            "queue_filters": [
                (name, [(value, label) for value, (label, _) in choices.items()], kept.get(name))
                for name, choices in self.choices.items()
            ],
            "has_conversations": bool(page) or inbox.all_conversations().exists(),
        }


def next_url(request: HttpRequest, member: Member, conversation_id: UUID) -> str:
    """Where to go when done with a conversation: the next in the view, or else the view itself.

    Call it before changing the conversation, which may move it. What a colleague has open is
    passed over, and so is what they have been assigned, in the queue that everyone shares.
    """
    queue, current = Queue(request, member), Conversation.find(pk=conversation_id)
    open_ones = [
        one for one, who in presence.viewers(member.tenant_id).items() if who - {member.id}
    ]
    others = paging.with_tiebreak(queue.rows().exclude(pk__in=[current.id, *open_ones]))
    if queue.view == "waiting" and "assignee" not in queue.params:
        others = others.filter(Q(assignee=None) | Q(assignee=member))
    # A reply has moved it to the end of "Mine", so go on from where it was.
    current.needs_person = True
    key = [getattr(current, str(name).lstrip("-")) for name in others.query.order_by]
    for rows in [others] if None in key else [paging.rows_after(others, key), others]:
        for following in queue.narrow(rows, 1)[:1]:
            return queue.url(following.id)
    return queue.url()


def _as_tag(typed: str) -> list[str]:
    try:
        return [tags.clean_name(typed)]
    except Invalid:
        return []
