"""The page that a mail's link opens. Opening it decides nothing, since scanners open every link."""

from datetime import timedelta
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from accounts import scope, tenants
from accounts.errors import Conflict, Invalid, NotFound, RequestError
from accounts.models import Tenant
from approvals import cards
from approvals.models import Action
from approvals.review import decisions, withdrawals
from approvals.states import OPEN, State
from chat import languages
from chat.channels.email import links
from chat.languages import storage, texts
from chat.models import Event, Proof
from chat.wording import Chat
from web import labels
from web.middleware import BASE_CSP
from web.widget import theme
from web.widget.visitor_auth import tenant_for

LIFETIME = timedelta(days=30)  # After the request has ended.
DEAD_LINK = _("That link is incomplete or no longer valid. Please reply to our email instead.")


@csrf_exempt  # No cookie is read. The link itself is the secret.
@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, key: str, token: str) -> HttpResponse:
    tenant = tenant_for(request, key)
    try:
        with scope.tenant(tenant.id):
            action = _action_for(token)
            if request.method != "POST":
                return _render(request, tenant, action)
    except NotFound:
        context = {"translator": theme.translator_for(request), "cause": DEAD_LINK}
        return render(request, "widget/unavailable.html", context, status=404)
    try:
        _answer(tenant, action.id, request.POST.get("answer", ""), request.POST.get("digest", ""))
    except RequestError as error:
        with scope.tenant(tenant.id):
            now = _action_for(token)
            if not (isinstance(error, Conflict) and _is_repeat(now, request.POST.get("answer"))):
                return _render(request, tenant, now, error)
    return redirect(request.path)


@require_safe
def label(request: HttpRequest, key: str, token: str) -> HttpResponse:
    with scope.tenant(tenant_for(request, key).id):
        action = _action_for(token)
    return labels.download(action)


def _action_for(token: str) -> Action:
    """Staff may have changed the request since, so this follows it to its latest form."""
    action = Action.find(pk=links.action_id_for(token), trial_id=None, customer__erased_at=None)
    while action.successor:
        action = action.successor
    is_over = action.state not in OPEN and not action.units_to_send
    if action.conversation.erased_at or (is_over and action.changed_at + LIFETIME < timezone.now()):
        raise NotFound("There is no such request.")
    return action


def _answer(tenant: Tenant, action_id: UUID, answer: str, digest: str) -> None:
    if answer == "confirm":
        decisions.confirm(tenant.id, action_id, digest, proof=Proof.LINK)
        return
    with scope.tenant(tenant.id):
        if answer == "decline":
            decisions.decline(action_id, digest)
        elif answer == "withdraw":
            withdrawals.withdraw(action_id, digest)
        else:
            raise Invalid(_("Choose one"))


def _is_repeat(action: Action, answer: str | None) -> bool:
    """A double click is no error."""
    if answer == "decline":
        return action.state == State.DECLINED
    return answer == "confirm" and action.reserved_at is not None


def _render(
    request: HttpRequest, tenant: Tenant, action: Action, error: RequestError | None = None
) -> HttpResponse:
    translator = languages.translator_for(action.conversation.locale)
    data, translatable = storage.split(dict(cards.card_for(action)))
    style = theme.theme_css(tenants.current_profile().colour)
    context = {
        "tenant": tenant,
        "translator": translator,
        "style": style,
        "card": Event(data=data, translatable=translatable).translated(translator),
        "order": action.order_number
        and texts.render(Chat.ORDER(order=action.order_number), translator),
        "is_open": action.state in OPEN and action.state != State.AWAITING_CUSTOMER,
        "error": error and texts.render(error.args[0], translator),
    }
    response = render(
        request, "widget/request.html", context, status=error.status if error else 200
    )
    policy = BASE_CSP, theme.style_policy(style), "frame-ancestors 'none'"
    response["Content-Security-Policy"] = "; ".join(policy)
    response["Referrer-Policy"] = "no-referrer"
    return response
