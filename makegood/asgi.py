import django
from asgiref.sync import sync_to_async
from channels.routing import ProtocolTypeRouter
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.http import HttpRequest, HttpResponseBase
from servestatic.middleware import ServeStaticMiddleware

from makegood import tuning
from makegood.proxies import BehindProxies


class Pages(ASGIHandler):
    """Does each request in one thread. Django's own would change threads for every middleware."""

    def __init__(self) -> None:
        self.load_middleware(is_async=False)
        self.static = ServeStaticMiddleware(self.page)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        is_static = request.path.startswith(settings.STATIC_URL)
        return await (self.static if is_static else self.page)(request)

    async def page(self, request: HttpRequest) -> HttpResponseBase:
        return await sync_to_async(self.get_response)(request)


django.setup(set_prefix=False)

from web.sockets import sockets  # noqa: E402  It imports models, so Django must be set up first.

application = BehindProxies(ProtocolTypeRouter({"http": Pages(), "websocket": sockets}))
tuning.spare_what_is_loaded()
