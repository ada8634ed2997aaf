from django.urls import include, path

from web import health, hooks, metrics, operator
from web.accounts import onboarding, sign_in
from web.api.routes import api
from web.desk.restore_review import views as review
from web.widget import pages as widget_pages
from web.widget import request_page
from web.widget.routes import api as widget_api

urlpatterns = [
    path("", onboarding.home, name="home"),
    path("new-shop/", onboarding.new_shop, name="new_shop"),
    path("join/<slug:slug>/<str:token>/", onboarding.join, name="join"),
    path("operator/", operator.site.urls),
    path("readyz", health.ready),
    path("metrics", metrics.scrape),
    path("accounts/", include(sign_in.urlpatterns)),
    path("t/<slug:slug>/restored/", review.index, name="restored"),
    path("t/<slug:slug>/restored/finish/", review.finish, name="finish_review"),
    path("t/<slug:slug>/", include("web.desk.urls")),
    path("api/v1/", api.urls),
    path("hooks/stripe/<uuid:tenant_id>", hooks.stripe, name="stripe_hook"),
    path("hooks/email/<uuid:tenant_id>/<str:secret>/mime", hooks.email, name="email_hook"),
    path("hooks/billing", hooks.billing),
    path("chat/<str:key>/", widget_pages.hosted),
    path("chat/<str:key>/requests/<str:token>/", request_page.page),
    path("chat/<str:key>/requests/<str:token>/label", request_page.label),
    path("widget.js", widget_pages.loader),
    path("widget/assets/<str:version>/<str:file>", widget_pages.asset),
    path("widget/api/", widget_api.urls),
    path("widget/<str:key>/", widget_pages.frame),
]
