from channels.routing import ProtocolTypeRouter
from django.core.asgi import get_asgi_application

from makegood import tuning

pages = get_asgi_application()

from web.sockets import sockets  # noqa: E402  It imports models, so Django must be set up first.

tuning.collect_less_often()
application = ProtocolTypeRouter({"http": pages, "websocket": sockets})
