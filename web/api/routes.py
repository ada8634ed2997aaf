from web import jsonapi
from web.api import actions, connections, events, policy, returns, runs, shop, usage
from web.api.auth import KeyAuth

api = jsonapi.build(title="Makegood", version="1", urls_namespace="api", auth=KeyAuth())
for module in (runs, events, actions, returns, policy, connections, shop, usage):
    api.add_router("", module.router)
