"""Template filters, available in every template."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any

from allauth.account.adapter import get_adapter
from babel.dates import format_timedelta
from django import template
from django.template.defaulttags import CsrfTokenNode
from django.utils import timezone
from django.utils.html import format_html, json_script
from django.utils.safestring import SafeString
from django.utils.text import capfirst

from approvals.models import Action, Party
from approvals.states import LegState, State
from billing.causes import Cause
from chat import markdown
from runs.conversations import suggestions
from runs.models import Run
from runs.reporting import causes
from stores import cancelled_units
from stores.catalog import Unnamed
from stores.money import Money
from stores.orders import local_date, options_label
from web.desk import parcels
from web.forms import expired_session, tokens
from web.widget import card_html

register = template.Library()
register.filter("markdown", markdown.render)
register.filter("reply", markdown.render_reply)
register.filter("verbatim", markdown.verbatim)
register.filter("latest_suggestion", suggestions.latest)
register.filter("deliveries", parcels.deliveries)
register.filter("options_label", options_label)
register.filter("cancelled_units", cancelled_units.count)
register.filter("parcels", card_html.parcels)
register.filter("products", card_html.products)

TONES = {
    "good": (State.VERIFIED, "completed", "done", "passed", "paid"),
    "warn": (State.AWAITING_STAFF, State.AWAITING_SHOP, State.UNKNOWN, "previewed", "overridden"),
    "bad": (State.FAILED, State.REJECTED, State.DENIED, "blocked"),
    "busy": (
        State.SCHEDULED,
        State.APPROVED,
        State.EXECUTING,
        State.PENDING,
        "queued",
        "running",
        "reading",
        "importing",
        "indexing",
    ),
}


class _UnicodeEncoder(json.JSONEncoder):
    def __init__(self, **options: Any) -> None:
        options |= {"ensure_ascii": False, "separators": (",", ":")}
        super().__init__(**options)


@register.filter(name="json")
def json_element(value: object, element_id: str) -> SafeString:
    """Like `json_script`, but smaller: Django's escapes each non-ASCII character as six bytes."""
    return json_script(value, element_id, encoder=_UnicodeEncoder)


@register.simple_tag(takes_context=True)
def is_open_for_sign_up(context: template.RequestContext) -> bool:
    return bool(get_adapter().is_open_for_signup(context.request))


@register.filter
def tone(state: str) -> str:
    return next((name for name, states in TONES.items() if state in states), "neutral")


@register.filter
def step_label(state: str, action: Action | None = None) -> str:
    """A state that an action was once in."""
    is_opened = action and state == State.VERIFIED and action.terms.is_return
    return "Return opened" if is_opened else dict(State.choices).get(state, state)


@register.filter
def leg_label(state: str) -> str:
    return LegState(state).label


@register.filter
def party(label: str) -> str:
    """The API has the label "The agent", but on screen a shop's staff are agents too."""
    return "The AI agent" if label == Party.AGENT.label else label


@register.filter
def cause(run: Run | None) -> Cause | None:
    return causes.cause_for(run, run.steps.all()) if run else None


@register.filter
def money(minor: int, currency: str) -> str:
    return str(Money(minor, currency))


@register.filter
def method_name(label: str) -> str:
    """The label of a method with no name is written for the customer, as "your card"."""
    return capfirst(label.removeprefix("your ")) if label in [*Unnamed] else label


@register.filter
def cost(dollars: Decimal | None) -> str:
    return "No known price" if dollars is None else f"${dollars:.{4 if dollars else 2}f}"


@register.filter
def usd(dollars: Decimal) -> str:
    return f"${dollars:,.2f}"


@register.filter
def unit_price(dollars: Decimal) -> str:
    return usd(dollars) if dollars == round(dollars, 2) else f"${dollars.normalize():f}"


@register.filter
def duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"


@register.filter
def relative(moment: datetime) -> str:
    distance = moment - timezone.now()
    if abs(distance) < timedelta(minutes=1):
        return "just now"
    return format_timedelta(distance, add_direction=True, threshold=1, locale="en")


@register.filter
def age(moment: datetime) -> str:
    """Such as "5m" or "3d", for a narrow column."""
    minutes = (timezone.now() - moment) // timedelta(minutes=1)
    for unit, length, least in (("d", 1440, 2), ("h", 60, 1), ("m", 1, 1)):
        if minutes >= least * length:
            return f"{minutes // length}{unit}"
    return "now"


@register.filter
def when(moment: datetime) -> str:
    """In the shop's time zone, with as much of the date as differs from today's."""
    at, today = timezone.localtime(moment), timezone.localdate()
    day = f"{at.day} {at:%b}" + (f" {at.year}" if at.year != today.year else "")
    return f"{'Today' if at.date() == today else day}, {at:%H:%M}"


@register.filter
def span(length: timedelta) -> str:
    return format_timedelta(length, threshold=2, locale="en")


@register.filter
def left(deadline: datetime) -> str:
    length = deadline - timezone.now()
    return f"{span(length)} left" if length > timedelta(minutes=2) else "Expiring now"


@register.filter
def moment(written: str) -> datetime:
    return timezone.localtime(datetime.fromisoformat(written))


@register.filter
def order_date(at: datetime) -> date:
    return local_date(at, timezone.get_current_timezone())


@register.filter
def readable(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def plainly(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{words(name)}: {plainly(inner)}" for name, inner in value.items())
    return ", ".join(map(plainly, value)) if isinstance(value, list) else str(value)


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ").replace(".", " ").capitalize()


@register.filter
def entries(mapping: dict[str, object]) -> list[tuple[str, object]]:
    """`mapping.items` in a template would find a key called "items" first."""
    return list(mapping.items())


@register.filter
def is_unsent(url: str | None) -> bool:
    return expired_session.is_marked(url or "")


@register.simple_tag(takes_context=True)
def csrf_token(context: template.Context) -> SafeString:
    """Overrides Django's tag to add a one-time token, so that every form has one."""
    field = '{}<input type="hidden" name="{}" value="{}" autocomplete="off">'
    return format_html(field, CsrfTokenNode().render(context), tokens.FIELD, tokens.new())
