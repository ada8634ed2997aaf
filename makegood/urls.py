from django.conf import settings
from django.urls import include, path

handler404 = "web.middleware.not_found"

urlpatterns = [path("", include("web.urls"))]
if settings.MAKEGOOD_DEMO:
    urlpatterns.append(path("demo/", include("makegood.demo.pages")))
