from web import jsonapi
from web.widget import chatting, signing_in

api = jsonapi.build(urls_namespace="widget", openapi_url=None)
for module in (signing_in, chatting):
    api.add_router("", module.router)
