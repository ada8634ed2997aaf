"""The team's saved replies, and the variables in them, such as {{customer_first_name}}."""

import re
from collections.abc import Mapping
from uuid import UUID

from django.db import models
from django.db.models import QuerySet

from accounts import members, scope
from accounts.errors import Conflict, Invalid
from accounts.models import Member, Role
from chat.models import SavedReply

MAX_COUNT = 200
MAX_NAME_LENGTH = 80
MAX_TEXT_LENGTH = 4000
PLACEHOLDER = re.compile(r"\{\{([^{}]{0,60})\}\}")


class Variable(models.TextChoices):
    CUSTOMER_FIRST_NAME = "customer_first_name", "Customer's first name"
    CUSTOMER_NAME = "customer_name", "Customer's full name"
    CUSTOMER_EMAIL = "customer_email", "Customer's email"
    ORDER_NUMBER = "order_number", "Order number"
    TRACKING_NUMBER = "tracking_number", "Tracking number"
    TRACKING_LINK = "tracking_link", "Tracking link"
    STAFF_NAME = "staff_name", "Your first name"
    SHOP_NAME = "shop_name", "Shop name"


def all_replies() -> QuerySet[SavedReply]:
    return SavedReply.objects.order_by("name")


def save(reply_id: UUID | None, name: str, text: str, *, after: int = 0, by: Member) -> SavedReply:
    """`after` is the version that was edited."""
    members.require_role(by, Role.STAFF)
    name = " ".join(name.split())
    if not (0 < len(name) <= MAX_NAME_LENGTH and 0 < len(text.strip()) <= MAX_TEXT_LENGTH):
        raise Invalid(
            f"A saved reply needs a name of up to {MAX_NAME_LENGTH} characters, "
            f"and a text of up to {MAX_TEXT_LENGTH:,}."
        )
    check_variables(text)
    scope.lock("saved replies")
    reply = SavedReply.find(pk=reply_id) if reply_id else SavedReply(version=0)
    if reply_id and reply.version != after:
        raise Conflict("A colleague has just changed this reply. Save again to replace theirs.")
    if not reply_id and SavedReply.objects.count() >= MAX_COUNT:
        raise Conflict(f"A shop has at most {MAX_COUNT} saved replies. Remove one first.")
    if SavedReply.objects.filter(name__iexact=name).exclude(pk=reply.pk).exists():
        raise Conflict(f"There is already a saved reply called “{name}”.")
    reply.name, reply.text, reply.version = name, text.strip(), reply.version + 1
    reply.save()
    return reply


def remove(reply_id: UUID, *, by: Member) -> None:
    members.require_role(by, Role.STAFF)
    scope.lock("saved replies")
    SavedReply.find(pk=reply_id).delete()


def check_variables(text: str) -> None:
    for found in PLACEHOLDER.finditer(text):
        if found[1].strip() not in Variable.values:
            raise Invalid(f"{found[0]} is not a variable. Choose one from the list.")


def variables_in(text: str) -> list[Variable]:
    names = (name.strip() for name in PLACEHOLDER.findall(text))
    return [Variable(name) for name in names if name in Variable.values]


def fill(text: str, values: Mapping[Variable, str]) -> str:
    """A variable with no value stays, for staff to fill in."""
    known = {variable.value: value for variable, value in values.items()}
    return PLACEHOLDER.sub(lambda found: known.get(found[1].strip()) or found[0], text)


def require_filled(text: str) -> None:
    if left := variables_in(text):
        raise Invalid(f"Fill in or remove {{{{{left[0].value}}}}} first. Nothing was sent.")
