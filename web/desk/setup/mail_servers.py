"""Connecting the shop's own mailbox (IMAP) and its sending server (SMTP)."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts import scope
from accounts.errors import Invalid, NotFound, RateLimited
from accounts.models import Member, Role
from chat.channels.email import accounts, configuration, mailboxes
from chat.channels.email.configuration import Changes
from jobs import mail_servers
from jobs.mail_servers import Protocol
from jobs.mail_sockets import Credentials
from jobs.models import MailServer
from web.desk import pages
from web.desk.access import desk_view
from web.desk.validation import as_field_error

USUAL = {
    Protocol.IMAP: {"port": 993, "security": "tls", "folder": "INBOX"},
    Protocol.SMTP: {"port": 587, "security": "starttls"},
}
NAMES = {Protocol.IMAP: "Your mailbox", Protocol.SMTP: "Your sending server"}
AS_TYPED = {"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}


class ServerForm(forms.Form):
    host = forms.CharField(label="Server", max_length=253, widget=forms.TextInput(AS_TYPED))
    port = forms.IntegerField(min_value=1, max_value=65535)
    security = forms.ChoiceField(label="Encryption", choices=MailServer.Security)
    username = forms.CharField(max_length=254, widget=forms.TextInput(AS_TYPED))
    password = forms.CharField(
        required=False, strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )
    folder = forms.CharField(required=False, max_length=200, widget=forms.TextInput(AS_TYPED))

    def clean_host(self) -> str:
        with as_field_error():
            return mail_servers.clean_host(self.cleaned_data["host"])


@desk_view(Role.ADMIN)
def index(request: HttpRequest, member: Member, protocol: str) -> HttpResponse:
    kind, account = _require_protocol(protocol), accounts.current()
    initial = USUAL[kind] | {"username": account.address if account else ""}
    if server := mail_servers.current(kind):
        mailbox = mailboxes.current()
        initial = vars(server) | {"folder": mailbox.folder if mailbox else ""}
    return _render(request, member, kind, ServerForm(initial=initial))


@desk_view(Role.ADMIN, "POST", atomic=False)
def save(request: HttpRequest, member: Member, protocol: str) -> HttpResponse:
    kind = _require_protocol(protocol)
    if "disconnect" in request.POST:
        configuration.change(_changes(kind, None), by=member)
        messages.success(request, f"{NAMES[kind]} is disconnected.")
        return redirect("email", member.tenant.slug)
    if (form := ServerForm(request.POST)).is_valid():
        given = dict(form.cleaned_data)
        folder = given.pop("folder")
        try:
            configuration.change(_changes(kind, Credentials(**given), folder), by=member)
        except (Invalid, RateLimited) as error:
            form.add_error(None, str(error))
        else:
            messages.success(request, f"{NAMES[kind]} is connected.")
            return redirect("email", member.tenant.slug)
    with scope.tenant(member.tenant_id):
        return _render(request, member, kind, form, status=422)


def _changes(kind: Protocol, credentials: Credentials | None, folder: str = "") -> Changes:
    if kind == Protocol.IMAP:
        return Changes(imap=credentials, folder=folder)
    return Changes(smtp=credentials)


def _require_protocol(protocol: str) -> Protocol:
    if protocol not in Protocol.values:
        raise NotFound("There is no such page.")
    return Protocol(protocol)


def _render(
    request: HttpRequest, member: Member, kind: Protocol, form: ServerForm, status: int = 200
) -> HttpResponse:
    form.fields["host"].widget.attrs["placeholder"] = f"{kind}.example.com"
    if server := mail_servers.current(kind):
        form["password"].help_text = "Leave it empty to keep the one that is saved."
    context = {"form": form, "protocol": kind.value, "name": NAMES[kind], "server": server}
    template = "desk/setup/mail_server.html"
    return pages.render_page(request, member, template, status=status, **context)
