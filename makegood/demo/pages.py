"""A storefront for each sample shop. It embeds the widget as a merchant's own site would."""

from datetime import timedelta

import jwt
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_GET, require_http_methods

from accounts import scope, secrets
from accounts.models import Tenant
from makegood.demo import logins, mail_page
from stores import connections
from stores.samples import SHOPS, Product, Shop, Shopper

PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 64 64">'
    '<text x="32" y="44" font-size="34" text-anchor="middle">{}</text></svg>'
)


@require_GET
def index(request: HttpRequest) -> HttpResponse:
    shops = [(shop, logins.emails_for(shop)) for shop in SHOPS.values()]
    return render(request, "demo/index.html", {"shops": shops, "password": logins.PASSWORD})


@require_http_methods(["GET", "POST"])
def storefront(request: HttpRequest, slug: str, sku: str = "") -> HttpResponse:
    """With `sku`, it is that product's page."""
    shop = _shop(slug)
    featured = _product(shop, sku) if sku else None
    if request.method == "POST":
        request.session[f"shopper.{slug}"] = request.POST.get("shopper", "")[:100]
        return redirect(request.path)
    tenant = Tenant.objects.get(slug=slug)
    chosen = request.session.get(f"shopper.{slug}")
    shopper = next((shopper for shopper in shop.shoppers if shopper.email == chosen), None)
    orders = connections.store_for(tenant.id).orders_for(shopper.email) if shopper else []
    context = {"shop": shop, "tenant": tenant, "shopper": shopper, "orders": orders}
    context |= {"featured": featured, "jwt": _sign(tenant, shopper)}
    return render(request, "demo/storefront.html", context)


@require_GET
def picture(request: HttpRequest, slug: str, sku: str) -> HttpResponse:
    return HttpResponse(PICTURE.format(_product(_shop(slug), sku).picture), "image/svg+xml")


@require_GET
def tracking(request: HttpRequest, slug: str, number: str) -> HttpResponse:
    """It stands in for the carrier's site."""
    shop = _shop(slug)
    store = connections.store_for(Tenant.objects.get(slug=slug).id)
    orders = (order for shopper in shop.shoppers for order in store.orders_for(shopper.email))
    parcels = (parcel for order in orders for parcel in order.shipments)
    if (parcel := next((one for one in parcels if one.number == number), None)) is None:
        raise Http404
    return render(request, "demo/tracking.html", {"parcel": parcel})


def _shop(slug: str) -> Shop:
    if slug not in SHOPS:
        raise Http404
    return SHOPS[slug]


def _product(shop: Shop, sku: str) -> Product:
    if (product := next((one for one in shop.products if one.sku == sku), None)) is None:
        raise Http404
    return product


def _sign(tenant: Tenant, shopper: Shopper | None) -> str:
    if shopper is None:
        return ""
    claims = {
        "sub": shopper.name,
        "email": shopper.email,
        "exp": timezone.now() + timedelta(hours=12),
    }
    with scope.tenant(tenant.id):
        return jwt.encode(claims, secrets.get(secrets.IDENTITY), algorithm="HS256")


urlpatterns = [
    path("", index, name="demo"),
    path("mail/", mail_page.index, name="demo_mail"),
    path("<slug:slug>/", storefront, name="storefront"),
    path("<slug:slug>/products/<slug:sku>/", storefront, name="demo_product"),
    path("<slug:slug>/products/<slug:sku>.svg", picture, name="demo_picture"),
    path("<slug:slug>/tracking/<slug:number>/", tracking, name="demo_tracking"),
]
