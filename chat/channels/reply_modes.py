"""Whether the AI agent answers a channel's customers itself, or suggests replies to staff."""

from django.db import models

from accounts import audit, members, tenants
from accounts.errors import Invalid
from accounts.models import Member, Profile, Role
from chat.models import Channel, Conversation, Mode


class ReplyMode(models.TextChoices):
    AUTOMATIC = "automatic", "The AI agent answers customers itself"
    SUGGESTED = "suggested", "The AI agent suggests replies, and staff send them"


DEFAULTS = {
    Channel.WIDGET: ReplyMode.AUTOMATIC,
    Channel.EMAIL: ReplyMode.SUGGESTED,
    Channel.API: ReplyMode.AUTOMATIC,
}


def mode_for(channel: str) -> ReplyMode:
    chosen = tenants.current_profile().reply_modes
    return ReplyMode(chosen.get(channel, DEFAULTS[Channel(channel)]))


def set_mode(channel: str, mode: str, *, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    if mode not in ReplyMode.values:
        raise Invalid("Replies are either suggested or automatic.")
    profile = Profile.locked(tenants.current_profile().id)
    if mode != (was := mode_for(channel)):
        profile.reply_modes[str(channel)] = str(mode)
        profile.save(update_fields=["reply_modes"])
        audit.record("replies.changed", by, channel=str(channel), replies=str(mode), was=str(was))


def suggests(conversation: Conversation) -> bool:
    """Playgrounds, evals and the analyst have no staff to send a reply, so they always answer."""
    return conversation.mode == Mode.LIVE and mode_for(conversation.channel) == ReplyMode.SUGGESTED


def is_by_mail(conversation: Conversation) -> bool:
    """Whether a reply is read later, in one piece and with no buttons."""
    return conversation.channel == Channel.EMAIL
