"""Staff's private notes, and the colleagues that they mention."""

import re
from collections import defaultdict

from django.utils.text import Truncator

from accounts import members
from accounts.models import Member, Role
from chat import feed, search
from chat.models import Conversation, Note
from jobs import broadcast, notices
from jobs.models import Topic


def add(conversation: Conversation, text: str, *, by: Member) -> None:
    members.require_role(by, Role.STAFF)
    note = Note(conversation=conversation, member=by, text=feed.clean_message(text))
    note.save()
    search.add(conversation, note)
    if colleagues := mentioned_in(note.text) - {by}:
        # A notice is not repeated while one of its title is open, so this one quotes the note.
        title = f"{by} mentioned you: {Truncator(note.text).chars(120)}"
        detail = f"In the conversation with {conversation.customer or 'a visitor'}."
        notices.notify(colleagues, Topic.MENTION, title, detail, conversation.path)
    broadcast.notify_desk(conversation.tenant_id)


def mentioned_in(text: str) -> set[Member]:
    """Each "@" is followed by a member's name, first name or email. The longest match counts."""
    if "@" not in text:
        return set()
    named: dict[str, set[Member]] = defaultdict(set)
    for member in members.with_min_role(Role.STAFF):
        for name in filter(None, (str(member), member.user.email, *member.user.name.split()[:1])):
            named[name.lower()].add(member)
    names = "|".join(map(re.escape, sorted(named, key=len, reverse=True)))
    found = re.findall(rf"(?<![a-z0-9._])@({names})(?![\w-])", text.lower())
    return {member for name in found for member in named[name]}
