from web import jsonapi
from web.api import (
    actions,
    agents,
    connections,
    conversations,
    emails,
    evals,
    events,
    knowledge,
    memory,
    own_models,
    own_tools,
    policy,
    privacy,
    returns,
    runs,
    shop,
    usage,
    webhooks,
)
from web.api.auth import CONFIGURE

api = jsonapi.build(title="Makegood", version="1", urls_namespace="api", auth=CONFIGURE)
for module in (
    runs,
    events,
    conversations,
    emails,
    actions,
    returns,
    agents,
    policy,
    evals,
    own_models,
    own_tools,
    knowledge,
    memory,
    privacy,
    connections,
    shop,
    usage,
    webhooks,
):
    api.add_router("", module.router)
