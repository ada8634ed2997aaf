"""Resolving, snoozing, assigning, ranking and tagging: one conversation, or all that are ticked."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.forms import DateTimeField, ModelChoiceField, ValidationError
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.defaultfilters import date, pluralize
from django.utils import timezone

from accounts.errors import Conflict, Invalid
from accounts.models import Member, Role
from chat import snoozing, tags
from chat.models import Conversation, Priority
from runs.conversations import bulk, staff
from web.desk.access import desk_view
from web.desk.conversations import frame, queue
from web.desk.forms import int_or_zero


@dataclass(frozen=True)
class Change:
    apply: Callable[[UUID, int | None], None]  # Takes the last event that the member has seen.
    done: str  # What to say afterwards, with a place for the conversations.
    opens_next: bool = False


@desk_view(Role.STAFF, "POST")
def change(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    return _change_one(request, member, conversation_id, lambda: _chosen(request.POST, member))


@desk_view(Role.STAFF, "POST")
def resolve(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    return _change_one(request, member, conversation_id, lambda: _resolving(member))


@desk_view(Role.STAFF, "POST")
def assign(request: HttpRequest, member: Member, conversation_id: UUID) -> HttpResponse:
    return _change_one(request, member, conversation_id, lambda: _assigning(request.POST, member))


@desk_view(Role.STAFF, "POST")
def change_ticked(request: HttpRequest, member: Member) -> HttpResponse:
    form, shown = request.POST, None
    try:
        shown = _id(form["open"]) if form.get("open") else None
        chosen = _chosen(form, member)
        outcome = bulk.apply(
            [_id(one) for one in form.getlist("ticked")],
            lambda one: chosen.apply(one, int_or_zero(form.get(f"seen-{one}", ""))),
        )
    except Invalid as error:
        return frame.render_refusal(request, member, shown, error)
    if count := outcome.changed:
        messages.success(request, chosen.done.format(f"{count} conversation{pluralize(count)}"))
    for reason in dict.fromkeys(reason for _, reason in outcome.refused):
        names = ", ".join(one.who for one, why in outcome.refused if why == reason)
        messages.warning(request, f"{names}: {reason}")
    return redirect(queue.Queue(request, member).url(shown))


def _change_one(
    request: HttpRequest, member: Member, conversation_id: UUID, choose: Callable[[], Change]
) -> HttpResponse:
    conversation, seen = Conversation.find(pk=conversation_id), request.POST.get("seen")
    url = queue.Queue(request, member).url(conversation_id)
    try:
        with transaction.atomic():
            if (chosen := choose()).opens_next:
                url = queue.next_url(request, member, conversation_id)
            chosen.apply(conversation_id, None if seen is None else int_or_zero(seen))
    except (Conflict, Invalid) as error:
        return frame.render_refusal(request, member, conversation_id, error)
    if chosen.opens_next:  # Any other change shows on the page itself.
        whose = f"the conversation with {conversation.customer or 'a visitor'}"
        messages.success(request, chosen.done.format(whose))
    return redirect(url)


def _chosen(form: QueryDict, by: Member) -> Change:
    """The change that the pressed button stands for."""
    if "resolve" in form:
        return _resolving(by)
    if "to" in form:
        return _assigning(form, by)
    if "wake" in form:
        return Change(lambda one, _: staff.wake(one, by=by), "Unsnoozed {}.")
    if "snooze" in form:
        until = _snooze_time(form)
        return Change(
            lambda one, seen: staff.snooze(one, until, by=by, seen_seq=seen),
            f"Snoozed {{}} until {date(timezone.localtime(until), 'D j M, H:i')}.",
            opens_next=True,
        )
    if (number := int_or_zero(form.get("priority", "") or "")) in Priority.values:
        return Change(
            lambda one, _: staff.set_priority(one, Priority(number), by=by),
            f"Gave {{}} {Priority(number).label.lower()} priority.",
        )
    if "tag" in form:
        name = tags.clean_name(form.get("tag") or form.get("new_tag") or "")
        return Change(lambda one, _: staff.add_tag(one, name, by=by), f"Tagged {{}} “{name}”.")
    if "untag" in form:
        name = tags.clean_name(form.get("untag") or "")
        return Change(lambda one, _: staff.remove_tag(one, name, by=by), "Untagged {}.")
    raise Invalid("Choose what to change.")


def _resolving(by: Member) -> Change:
    return Change(
        lambda one, seen: staff.resolve(one, by=by, seen_seq=seen), "Resolved {}.", opens_next=True
    )


def _assigning(form: QueryDict, by: Member) -> Change:
    try:
        to = ModelChoiceField(Member.objects.all(), required=False).clean(form.get("to"))
    except ValidationError:
        raise Invalid("Choose someone on the team.") from None
    name = str(to or "nobody").replace("{", "{{").replace("}", "}}")
    return Change(
        lambda one, _: staff.assign(one, to, by=by),
        f"Assigned {{}} to {name}.",
        opens_next=to not in (None, by),
    )


def _snooze_time(form: QueryDict) -> datetime:
    try:
        return snoozing.usual_times().get(form.get("snooze") or "") or DateTimeField().clean(
            form.get("until")
        )
    except ValidationError:
        raise Invalid("Choose a date and a time to snooze until.") from None


def _id(posted: object) -> UUID:
    try:
        return UUID(str(posted))
    except ValueError:
        raise Invalid("That is not a conversation.") from None
