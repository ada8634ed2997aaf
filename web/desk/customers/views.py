"""Finding any customer or order, a customer's page, and starting a conversation with them."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode

from accounts import scope
from accounts.errors import Conflict, Invalid, NotFound, RateLimited
from accounts.models import Member, Role
from approvals.kinds import DRAFTABLE
from approvals.review import inbox as requests
from chat import feed, inbox
from chat.models import Customer
from runs.conversations import customers
from stores import connections
from web.desk import pages
from web.desk.access import desk_view
from web.desk.customers import orders
from web.desk.forms import TextareaField, post_data

MAX_ROWS = 25
MAX_RECENT = 10


class StartForm(forms.Form):
    note = TextareaField(
        "Private note",
        3,
        max_length=feed.MAX_MESSAGE,
        help_text="For your team, such as what you agreed by phone.",
    )
    message = TextareaField(
        "First message",
        6,
        max_length=feed.MAX_MESSAGE,
        help_text="It is emailed to the customer. Leave it empty to send nothing yet.",
    )


@desk_view(Role.VIEWER, atomic=False)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    text = pages.search_text(request)
    found = customers.search(member.tenant_id, text)
    with scope.tenant(member.tenant_id):
        latest = inbox.all_conversations()[: 0 if text else MAX_ROWS]
        recent = {one.customer: None for one in latest if one.customer}
        return pages.render_page(
            request,
            member,
            "desk/customers/search.html",
            found=found,
            recent=[one for one in recent if not one.erased_at][:MAX_RECENT],
        )


@desk_view(Role.VIEWER, atomic=False)
def detail(request: HttpRequest, member: Member) -> HttpResponse:
    """They are named by email, since someone who never wrote has no row here."""
    email = customers.clean_email(request.GET.get("email", ""))
    found = orders.orders_for(
        connections.store_for(member.tenant_id),
        email,
        MAX_RECENT,
        focus=request.GET.get("order", "")[:100],
        can_draft=member.is_at_least(Role.STAFF),
    )
    with scope.tenant(member.tenant_id):
        customer = Customer.first(email=email, erased_at=None)
        if not (customer or found.summary or found.has_failed):
            raise NotFound("There is no such customer.")
        return pages.render_page(
            request,
            member,
            "desk/customers/detail.html",
            email=email,
            name=(customer and customer.name) or (found.summary and found.summary.name),
            customer=customer,
            orders=found,
            order_url=url_for("customer_order", member, email),
            draft_url=url_for("new_conversation", member, email),
            **(_history(customer) if customer else {}),
        )


@desk_view(Role.VIEWER, atomic=False)
def order(request: HttpRequest, member: Member) -> HttpResponse:
    email = customers.clean_email(request.GET.get("email", ""))
    store, number = connections.store_for(member.tenant_id), request.GET.get("order", "")[:100]
    row = orders.row_for(store, email, number, can_draft=member.is_at_least(Role.STAFF))
    context = {"row": row, "draft_url": url_for("new_conversation", member, email)}
    return render(request, "desk/customers/_order.html", context)


@desk_view(Role.STAFF, atomic=False)
def new_conversation(request: HttpRequest, member: Member) -> HttpResponse:
    return _render_start(request, member, StartForm())


@desk_view(Role.STAFF, "POST", atomic=False)
def start_conversation(request: HttpRequest, member: Member) -> HttpResponse:
    if not (form := StartForm(post_data(request))).is_valid():
        return _render_start(request, member, form, 422)
    try:
        email = request.GET.get("email", "")
        conversation = customers.start_conversation(email, **form.cleaned_data, by=member)
    except (Conflict, Invalid, RateLimited) as error:
        form.add_error(None, str(error))
        return _render_start(request, member, form, error.status)
    if wanted := _wanted_request(request):
        path = reverse("draft", args=(member.tenant.slug, conversation.id))
        return redirect(f"{path}?{urlencode(wanted)}")
    return redirect("conversation", member.tenant.slug, conversation.id)


def url_for(name: str, member: Member, email: str) -> str:
    return f"{reverse(name, args=(member.tenant.slug,))}?{urlencode({'email': email})}"


def _history(customer: Customer) -> dict[str, Any]:
    confirmed = requests.all_actions().filter(customer=customer, reserved_at__isnull=False)
    return {
        "earlier": confirmed[:MAX_RECENT],
        "conversations": inbox.all_conversations().filter(customer=customer)[:MAX_RECENT],
    }


def _wanted_request(request: HttpRequest) -> dict[str, str]:
    """The form to go on to, if they came by one of an order's buttons."""
    number, kind = request.GET.get("order", "")[:100], request.GET.get("kind", "")
    return {"order": number, "kind": kind} if number and kind in DRAFTABLE else {}


def _render_start(
    request: HttpRequest, member: Member, form: StartForm, status: int = 200
) -> HttpResponse:
    contact = customers.find_contact(member.tenant_id, request.GET.get("email", ""))
    wanted = _wanted_request(request)
    with scope.tenant(member.tenant_id):
        theirs = inbox.all_conversations().filter(customer__email=contact.email)[:MAX_RECENT]
        return pages.render_page(
            request,
            member,
            "desk/customers/start.html",
            status=status,
            contact=contact,
            form=form,
            wanted=wanted,
            noun=DRAFTABLE[wanted["kind"]].noun if wanted else "",
            open_ones=[one for one in theirs if not (one.closed_at or one.resolved_at)],
        )
