"""Read-only tools for staff, over the tenant's own conversations, actions and usage."""

from datetime import date, datetime, time, timedelta
from uuid import UUID

from django.db.models import Count, Q
from django.utils import timezone
from pydantic import Field

from accounts import hours, scope
from agents.tools.contract import (
    Access,
    Arguments,
    Caller,
    Contract,
    Observation,
    Permission,
    Undo,
    tool,
)
from approvals import reports
from approvals.drafting import drafts
from approvals.states import NOT_EXECUTED, WAITING, State
from billing import usage
from chat.models import Conversation, EventType, Mode
from stores.parsing import ShortText

MAX_MESSAGES = 60
NOT_ALLOWED = (*WAITING, *NOT_EXECUTED)

READS_STAFF_DATA = Contract(
    access=Access.READ,
    undo=Undo.IDEMPOTENT,
    permission=Permission.STAFF,
    safe_to_retry="Any error.",
    partial_success="A list that is too long is cut, and says how many there are in all.",
    confirmed_by="Makegood's own records.",
    data_leaving="Figures, and customers' email addresses and messages, go to the model.",
)


class Period(Arguments):
    since: date = Field(gt=date(2000, 1, 1), lt=date(3000, 1, 1))
    until: date = Field(
        gt=date(2000, 1, 1), lt=date(3000, 1, 1), description="That day is included"
    )

    @property
    def span(self) -> tuple[datetime, datetime]:
        """In the shop's time zone, as its reports are. Call it in the tenant's scope."""
        zone = hours.current_hours().zone
        start, last = (datetime.combine(day, time(), zone) for day in (self.since, self.until))
        return start, last + timedelta(days=1)


class Sums(Period):
    by: reports.Grouping = "category"


class Actions(Period):
    kind: ShortText | None = Field(None, description="Such as refund, return or cancellation")
    state: State | None = None
    limit: int = Field(15, ge=1, le=25)


class Conversations(Period):
    handed_off: bool = Field(False, description="Only those in which a person was asked for")
    limit: int = Field(15, ge=1, le=25)


class OneConversation(Arguments):
    conversation_id: UUID


@tool(Sums, READS_STAFF_DATA)
def sum_refunds(caller: Caller, sums: Sums) -> Observation:
    """Add up the money that was paid back to customers in a period."""
    with scope.tenant(caller.tenant_id), timezone.override(hours.current_hours().zone):
        totals = reports.totals(reports.refunded(*sums.span), sums.by)
    rows = [
        {
            sums.by: t.group,
            "actions": t.actions,
            "amount": str(t.money.decimal),
            "currency": t.money.currency,
        }
        for t in totals
    ]
    return Observation(result={"totals": rows})


@tool(Actions, READS_STAFF_DATA)
def list_actions(caller: Caller, wanted: Actions) -> Observation:
    """List confirmed requests, the largest first, each with the reason that its customer gave."""
    with scope.tenant(caller.tenant_id):
        filters = wanted.model_dump(include={"kind", "state"}, exclude_none=True)
        found = reports.confirmed_actions(*wanted.span).filter(**filters)
        largest = found.annotate(allowed_by=reports.first_approver()).order_by("-amount")
        allowed_by = reports.approver_names()
        rows = [
            {"what": action.title, "order": action.order_number, "state": action.state}
            | {
                "reason": drafts.reason_for(action)[:200],
                "allowed_by": None
                if action.state in NOT_ALLOWED
                else allowed_by(action.allowed_by, action.second_approver_id),
                "conversation_id": str(action.conversation_id),
            }
            for action in largest[: wanted.limit]
        ]
        return Observation(result={"in_all": found.count(), "actions": rows})


@tool(Conversations, READS_STAFF_DATA)
def list_conversations(caller: Caller, wanted: Conversations) -> Observation:
    """Count the conversations that began in a period, and list the newest. `needed_staff` counts \
those that were handed off, and those with a request that came to staff."""
    with scope.tenant(caller.tenant_id):
        start, end = wanted.span
        found = Conversation.objects.filter(
            mode=Mode.LIVE, last_message_at__isnull=False, created_at__gte=start, created_at__lt=end
        ).filter(started_by=None)  # As in the reports.
        handed_off = Q(was_handed_off=True)
        counts = found.aggregate(
            in_all=Count("id"),
            handed_off=Count("id", filter=handed_off),
            needed_staff=Count("id", filter=handed_off | reports.needed_staff()),
        )
        found = found.filter(handed_off) if wanted.handed_off else found
        rows = [
            {
                "conversation_id": str(one.id),
                "customer": one.customer.email if one.customer else None,
            }
            | {"last_message": one.preview, "handed_off_because": one.handoff_summary[:200]}
            for one in found.select_related("customer").order_by("-last_message_at")[: wanted.limit]
        ]
    return Observation(result=counts | {"conversations": rows})


@tool(OneConversation, READS_STAFF_DATA)
def read_conversation(caller: Caller, wanted: OneConversation) -> Observation:
    """Read the latest messages of one conversation."""
    with scope.tenant(caller.tenant_id):
        conversation = Conversation.find(pk=wanted.conversation_id, mode=Mode.LIVE)
        latest = conversation.events.filter(type=EventType.MESSAGE).order_by("-seq")[:MAX_MESSAGES]
        messages = [f"{event.data['author']}: {event.data['text']}" for event in latest]
    return Observation(result={"newest_first": messages})


@tool(Period, READS_STAFF_DATA)
def get_usage(caller: Caller, period: Period) -> Observation:
    """Read how many answers language models gave customers in a period, and what models cost."""
    with scope.tenant(caller.tenant_id):
        used = usage.totals_between(*period.span)
    result = {"runs": used.runs, "model_cost_usd": str(used.model_cost)}
    if used.counted > used.model_cost:
        result["note"] = "The cost leaves out models with no known price."
    return Observation(result=result)
