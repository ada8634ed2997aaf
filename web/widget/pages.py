from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts import scope
from agents import tools, versions
from agents.guided import menu
from agents.spec import GUIDED
from stores import connections
from web.middleware import POLICY
from web.widget import sessions

LOADER = (Path(__file__).parent.parent / "static/widget/loader.js").read_bytes()


@require_safe
def loader(_request: HttpRequest) -> HttpResponse:
    headers = {"Cache-Control": "public, max-age=300"}
    return HttpResponse(LOADER, content_type="text/javascript; charset=utf-8", headers=headers)


@require_safe
def frame(request: HttpRequest, key: str) -> HttpResponse:
    tenant = sessions.tenant_of(key)
    with scope.tenant(tenant.id):
        agent, spec = versions.for_widget(request.GET.get("agent", ""))
        offered = [tool.name for tool in tools.usable(spec.tools, connections.present())]
    context = {
        "tenant": tenant,
        "agent": agent,
        "spec": spec,
        "suggestions": menu.on_offer(spec.suggestions, offered),
        "guided": spec.model_name == GUIDED,
    }
    response = render(request, "widget/frame.html", context)
    response["Content-Security-Policy"] = POLICY  # The one page that other sites may frame.
    return response
