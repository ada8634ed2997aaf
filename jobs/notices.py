"""Notifying members in the app, by email or on Slack, as each has chosen."""

from collections.abc import Iterable
from datetime import timedelta
from enum import StrEnum

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from accounts import scope, secrets, tenants
from accounts.models import Member, Tenant
from jobs import broadcast, outbox, queue
from jobs.models import Notice, Topic
from jobs.search import NOTICE_INDEX

POST_TO_SLACK = "jobs.post_to_slack"
DELIVERY_TTL = timedelta(days=2)
RETENTION = timedelta(days=90)
FOOTER = "Choose what you are emailed under Notifications in Makegood."


class Channel(StrEnum):
    APP = "app"
    EMAIL = "email"
    SLACK = "slack"


def channels_for(member: Member, topic: Topic) -> list[str]:
    default = [Channel.APP] if topic == Topic.REPLY else list(Channel)
    return list(member.channels.get(topic, default))


def slack_secret_name(member: Member) -> str:
    return f"slack/{member.id}"


def desk_url(tenant: Tenant, path: str) -> str:
    return f"{settings.MAKEGOOD_URL}/t/{tenant.slug}/{path}"


def notify(members: Iterable[Member], topic: Topic, title: str, detail: str, path: str) -> None:
    """`path` is a desk page. Opening it must change nothing, since its link is sent by email."""
    tenant, title, slack_urls = tenants.current_tenant(), " ".join(title.split())[:300], set()
    link = ("Open in Makegood", desk_url(tenant, path))
    email = outbox.EmailContent(title, [title, *filter(None, [detail])], link=link, footer=FOOTER)
    open_notices = Notice.objects.filter(path=path, topic=topic, title=title, is_over=False)
    already_notified = set(open_notices.values_list("member", flat=True))
    in_app = []
    for member in {member for member in members if member.id not in already_notified}:
        channels = channels_for(member, topic)
        notice = Notice(member=member, topic=topic, title=title, detail=detail, path=path)
        notice.is_in_app = Channel.APP in channels
        notice.save()
        if notice.is_in_app:
            in_app.append(notice)
        if Channel.EMAIL in channels:
            outbox.queue_email(member.user.email, email, expires_in=DELIVERY_TTL)
        if Channel.SLACK in channels and secrets.exists(slack_secret_name(member)):
            # Colleagues often connect the same Slack channel, which should get one post.
            if (url := secrets.get(slack_secret_name(member))) not in slack_urls:
                queue.schedule(POST_TO_SLACK, notice.id)
            slack_urls.add(url)
    NOTICE_INDEX.add(*in_app)
    broadcast.notify_desk(tenant.id)


def resolve(path: str, *topics: Topic) -> None:
    """Close everyone's notices about `path`, because somebody has dealt with it.

    A mention stays until its member has read it.
    """
    topics = topics or tuple(set(Topic) - {Topic.MENTION})
    open_notices = Notice.objects.filter(path=path, is_over=False, topic__in=topics)
    open_notices.update(is_over=True, is_read=True)


def notices_for(member: Member) -> QuerySet[Notice]:
    return Notice.objects.filter(member=member, is_in_app=True).order_by("-created_at")


def unread(member: Member) -> QuerySet[Notice]:
    return notices_for(member).filter(is_read=False)


def mark_read(member: Member, path: str) -> None:
    found = Notice.objects.filter(member=member, path=path, is_over=False, is_read=False)
    if found.update(is_read=True):
        broadcast.notify_desk(scope.current())


def mark_all_read(member: Member) -> None:
    unread(member).update(is_read=True)
    old = Notice.objects.filter(member=member, created_at__lt=timezone.now() - RETENTION)
    NOTICE_INDEX.delete(old)
    broadcast.notify_desk(scope.current())
