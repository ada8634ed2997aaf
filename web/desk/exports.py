"""The reports' rows as CSV, in which whatever a customer wrote stays text."""

import codecs
import csv
import re
from collections.abc import Callable, Iterator
from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from accounts import audit, scope
from accounts.models import Member, Role
from accounts.refusals import Invalid, NotFound
from agents.knowledge import gaps
from approvals import figures
from approvals.models import Remark
from billing.usage import dollars
from runs import outcomes
from runs.outcomes import Outcome
from web.desk import periods
from web.desk.access import desk
from web.desk.periods import Period

Rows = Iterator[tuple[object, ...]]

# Also after what another locale's spreadsheet takes for the end of a cell.
FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])""")
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
NOT_TEXT = re.compile(rf"(?=.*\d)(?:[\d\s.,:/%()$€£e+-]|[ap]m|{MONTH})+|true|false", re.IGNORECASE)
PLAIN_NUMBER = re.compile(r"[1-9]\d{0,10}")  # A spreadsheet shows these as they were written.


@desk(Role.VIEWER)
def download(request: HttpRequest, member: Member, table: str) -> HttpResponse:
    period, form = periods.chosen(request)
    if table not in TABLES:
        raise NotFound("There is no such export.")
    if period is None:
        raise Invalid(next(iter(form.errors.values()))[0])
    scope.be_patient()
    name = f"{member.tenant.slug}-{table}-{period.first}-{period.last}.csv"
    response = HttpResponse(
        codecs.BOM_UTF8,  # Or Excel reads it in the system's own code page.
        "text/csv; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
    csv.writer(response).writerows([*map(cell, row)] for row in TABLES[table](period))
    audit.record("report.exported", member, table=table, period=period.query)
    return response


def cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{timezone.localtime(value):%Y-%m-%d %H:%M:%S}"
    if not isinstance(value, str):
        return value
    text = FORMULA.sub(r"\1'", value)
    is_misread = len(text) < 40 and NOT_TEXT.fullmatch(text) and not PLAIN_NUMBER.fullmatch(text)
    return f"'{text}" if is_misread else text


def _conversations(period: Period) -> Rows:
    yield "Began", "Customer", "Email", "Outcome", "Rating", "Cost (USD)", "Last message", "Id"
    found = outcomes.conversations(*period.span).select_related("customer").order_by("created_at")
    for one in found:
        figured = vars(one)
        yield (
            one.created_at,
            one.customer.name if one.customer else "",
            one.customer.email if one.customer else "",
            Outcome(figured["outcome"]).label,
            {True: "Solved", False: "Not solved", None: ""}[one.was_helpful],
            None if figured["has_unpriced_calls"] else dollars(figured["cost_micros"] or 0),
            one.preview,
            one.id,
        )


def _refunds(period: Period) -> Rows:
    names = "Paid", "Order", "Email", "Kind", "Category", "Amount", "Currency", "Allowed by"
    yield *names, "Reason", "Id"
    legs = figures.paid(*period.span)
    drafting = Remark.objects.filter(
        transition__source="", transition__action__in=legs.values("action")
    )
    reasons = dict(drafting.values_list("transition__action", "text"))
    related = legs.select_related("action__customer", "action__approver__user")
    for leg in related.order_by("action__changed_at", "position"):
        action = leg.action
        yield (
            action.changed_at,
            action.order_number,
            action.customer.email,
            action.kind,
            action.effect["category"],
            leg.money.decimal,
            action.currency,
            action.approver.user.email if action.approver else "the policy",
            reasons.get(action.id),
            action.id,
        )


def _questions(period: Period) -> Rows:
    yield "Question", "Conversations", "Last asked"
    for question in gaps.between(*period.span):
        yield question.text, len(question.conversations), question.last_asked_at


TABLES: dict[str, Callable[[Period], Rows]] = {
    "conversations": _conversations,
    "refunds": _refunds,
    "questions": _questions,
}
