from uuid import UUID

from accounts import scope
from accounts.database import rows
from stores.builtin.store import BuiltinStore
from stores.interface import Store
from stores.stripe.store import StripeBackedStore

CONNECTED = """
    SELECT sandbox, last_four, has_webhooks FROM accounts_tenant AS tenant
    LEFT JOIN stores_stripeconnection ON tenant_id = tenant.id WHERE tenant.id = %s
"""


def store_of(tenant_id: UUID) -> Store:
    with scope.tenant(tenant_id):
        return present()


def present() -> Store:
    tenant_id = scope.current()
    [(sandbox, last_four, has_webhooks)] = rows.fetch(CONNECTED, tenant_id)
    if last_four is None:
        return BuiltinStore(tenant_id, sandbox)
    credential = f"Stripe key ending in {last_four}"
    return StripeBackedStore(tenant_id, sandbox, credential, tells_of_changes=has_webhooks)
