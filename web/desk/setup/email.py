"""The email channel: its address, how it is doing, the test, and a provider's webhook."""

from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import scope
from accounts.errors import Invalid
from accounts.models import Member, Role
from chat.channels import reply_modes
from chat.channels.email import (
    accounts,
    configuration,
    inbound_webhooks,
    mailboxes,
    mime,
    round_trips,
)
from chat.models import Channel, InboundWebhook
from jobs import mail_servers
from jobs.mail_servers import Protocol
from web import hooks
from web.desk import pages
from web.desk.access import desk_view

MAX_SKIPPED_SHOWN = 20


class EmailForm(forms.Form):
    address = forms.CharField(
        label="Support address",
        required=False,
        max_length=254,
        widget=forms.EmailInput({"placeholder": "help@yourshop.com"}),
        help_text="Where customers write to you. Their replies to any of your emails go here too.",
    )
    replies = forms.ChoiceField(
        choices=reply_modes.ReplyMode.choices[::-1], widget=forms.RadioSelect
    )


class WebhookForm(forms.Form):
    provider = forms.ChoiceField(label="Your mail provider", choices=InboundWebhook.Provider)


@desk_view(Role.ADMIN)
def index(request: HttpRequest, member: Member) -> HttpResponse:
    account = accounts.current()
    stored = {
        "address": account and account.address,
        "replies": reply_modes.mode_for(Channel.EMAIL),
    }
    return _render_index(request, member, EmailForm(initial=stored))


@desk_view(Role.ADMIN, "POST", atomic=False)
def save(request: HttpRequest, member: Member) -> HttpResponse:
    if (form := EmailForm(request.POST)).is_valid():
        replies, address = form.cleaned_data["replies"], form.cleaned_data["address"]
        try:
            configuration.change(configuration.Changes(replies, address or None), by=member)
        except Invalid as error:
            form.add_error("address", str(error))
        else:
            messages.success(request, "Saved.")
            return redirect("email", member.tenant.slug)
    with scope.tenant(member.tenant_id):
        return _render_index(request, member, form, status=422)


@desk_view(Role.ADMIN, "POST")
def change(request: HttpRequest, member: Member) -> HttpResponse:
    match request.POST.get("do"):
        case "test":
            round_trips.start(by=member)
        case "check":
            mailboxes.poll_now()
            messages.success(request, "Checking your mailbox.")
        case "dismiss":
            mailboxes.dismiss_skipped(by=member)
        case other:
            try:
                message_id = UUID(other or "")
            except ValueError:
                raise Invalid("Choose one of the buttons.") from None
            mailboxes.retry(message_id, by=member)
            messages.success(request, "Fetching that email again.")
    return redirect("email", member.tenant.slug)


@desk_view(Role.ADMIN)
def webhook(request: HttpRequest, member: Member) -> HttpResponse:
    found = inbound_webhooks.current()
    return _render_webhook(request, member, WebhookForm(initial=vars(found) if found else {}))


@desk_view(Role.ADMIN, "POST")
def save_webhook(request: HttpRequest, member: Member) -> HttpResponse:
    if "remove" in request.POST:
        inbound_webhooks.remove(by=member)
        messages.success(request, "The webhook is removed.")
        return redirect("email", member.tenant.slug)
    if not (form := WebhookForm(request.POST)).is_valid():
        return _render_webhook(request, member, form, status=422)
    secret = inbound_webhooks.create(form.cleaned_data["provider"], by=member)
    url = hooks.email_webhook_url(member.tenant_id, secret)
    return _render_webhook(request, member, form, url=url)


def _render_index(
    request: HttpRequest, member: Member, form: EmailForm, status: int = 200
) -> HttpResponse:
    account = accounts.current()
    skipped = list(mailboxes.skipped().order_by("-created_at")[: MAX_SKIPPED_SHOWN + 1])
    return pages.render_page(
        request,
        member,
        "desk/setup/email.html",
        status=status,
        form=form,
        account=account,
        test=account and round_trips.progress(account),
        is_testing=round_trips.is_awaited(),
        imap=mail_servers.current(Protocol.IMAP),
        smtp=mail_servers.current(Protocol.SMTP),
        webhook=inbound_webhooks.current(),
        skipped=skipped[:MAX_SKIPPED_SHOWN],
        has_more_skipped=len(skipped) > MAX_SKIPPED_SHOWN,
        retriable=mailboxes.RETRIABLE,
        max_megabytes=mime.MAX_BYTES // 2**20,
        is_demo=settings.MAKEGOOD_DEMO,
        operator_sends=settings.MAKEGOOD_HAS_MAIL_SERVER,
    )


def _render_webhook(
    request: HttpRequest, member: Member, form: WebhookForm, **context: Any
) -> HttpResponse:
    context |= {"form": form, "webhook": inbound_webhooks.current()}
    return pages.render_page(request, member, "desk/setup/email_webhook.html", **context)
