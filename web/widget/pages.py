import json
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers
from django.utils.translation import gettext_lazy as _
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.decorators.http import require_safe

from accounts import scope, tenants
from accounts.errors import NotFound
from accounts.models import Profile, Tenant
from agents import versions
from agents.guided import flows
from agents.guided.state import label_for
from agents.spec import GUIDED
from agents.wording import Assistant
from chat import photos
from chat.languages import texts
from web.middleware import BASE_CSP
from web.widget import assets, sessions, theme
from web.widget.ui_strings import UI_STRINGS
from web.widget.visitor_auth import tenant_for


@require_safe
def loader(request: HttpRequest) -> HttpResponse:
    """With `?key=` the shop's colours are inlined, so the launcher needs no second request."""
    profile = Profile()
    if key := request.GET.get("key"):
        with scope.tenant(sessions.tenant_for_key(key).id):
            profile = tenants.current_profile()
    script = assets.files()[assets.LOADER].replace(
        "LOOK", json.dumps(_launcher_config(request, profile))
    )
    response = assets.respond(request, assets.LOADER, script, "public, max-age=300")
    patch_vary_headers(response, ["Accept-Language"])
    return response


@require_safe
def asset(request: HttpRequest, version: str, file: str) -> HttpResponse:
    if file not in assets.files():
        raise NotFound("There is no such file.")
    cache_control = (
        "public, max-age=31536000, immutable" if version == assets.content_hash() else "no-store"
    )
    return assets.respond(request, file, assets.files()[file], cache_control)


@require_safe
def frame(request: HttpRequest, key: str) -> HttpResponse:
    tenant = tenant_for(request, key)
    with scope.tenant(tenant.id):
        profile = tenants.current_profile()
        if not profile.is_embedded and request.headers.get("Sec-Fetch-Site", "").endswith("-site"):
            Profile.objects.update(is_embedded=True)
        response = render_frame(request, tenant, profile)
    return assets.compressed(request, response)


@require_safe
def hosted(request: HttpRequest, key: str) -> HttpResponse:
    tenant = sessions.tenant_for_key(key)
    with scope.tenant(tenant.id):
        agent, _spec = versions.for_widget(request.GET.get("agent", ""))
        title = tenants.current_profile().title or tenant.name
    context = {
        "tenant": tenant,
        "agent": agent,
        "title": title,
        "translator": theme.translator_for(request),
    }
    return render(request, "widget/hosted.html", context | {"version": assets.content_hash()})


@xframe_options_exempt  # The CSP's `frame-ancestors` says who may frame it.
def render_frame(
    request: HttpRequest, tenant: Tenant, profile: Profile, *, is_preview: bool = False
) -> HttpResponse:
    agent, spec = versions.for_widget(request.GET.get("agent", ""))
    translator, choices = (
        theme.translator_for(request),
        flows.opening_choices(spec, agent.mandate_id),
    )
    style = theme.theme_css(profile.colour)
    context = {
        "tenant": tenant,
        "profile": profile,
        "greeting": texts.render(Assistant.GREETING.or_custom(spec.greeting), translator),
        "translator": translator,
        "style": style,
        "guided": spec.model_name == GUIDED,
        "is_preview": is_preview,
        "assets": f"/widget/assets/{assets.content_hash()}",
        "modules": assets.modules(),
        "setup": {
            "key": tenant.widget_key,
            "query": f"agent={agent.slug}&locale={translator.tag}",
            "locale": translator.tag,
            "choices": choices,
            "labels": [texts.render(label_for(choice), translator) for choice in choices],
            "words": {name: texts.render(words, translator) for name, words in UI_STRINGS.items()},
            "look": _launcher_config(request, profile),
            "agent": agent.slug,
            "maxPhotoBytes": photos.MAX_BYTES,
        },
    }
    response = render(request, "widget/frame.html", context)
    # Products' pictures are on whichever hosts the store uses. No message can hold an image.
    picture_schemes = "https:" if request.is_secure() else "https: http:"
    policy = [
        BASE_CSP.replace("data:", f"data: blob: {picture_schemes}"),
        theme.style_policy(style),
    ]
    # The one page that other sites may frame.
    if is_preview or profile.origins:
        policy.append(
            " ".join(["frame-ancestors 'self'", *(() if is_preview else profile.origins)])
        )
    response["Content-Security-Policy"] = "; ".join(policy)
    return response


def _launcher_config(request: HttpRequest, profile: Profile) -> list[Any]:
    label = texts.render(_("Support chat"), theme.translator_for(request))
    return [profile.colour, theme.text_colour_on(profile.colour), profile.side, label]
