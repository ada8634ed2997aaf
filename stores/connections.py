from uuid import UUID

from accounts import scope, tenants
from stores.builtin.store import BuiltinStore
from stores.interface import Store
from stores.models import StripeConnection
from stores.stripe.store import StripeBackedStore


def store_of(tenant_id: UUID) -> Store:
    with scope.tenant(tenant_id):
        sandbox, stripe = tenants.present().sandbox, StripeConnection.objects.first()
    if stripe is None:
        return BuiltinStore(tenant_id, sandbox)
    return StripeBackedStore(
        tenant_id,
        sandbox,
        credential=f"Stripe key ending in {stripe.last_four}",
        tells_of_changes=stripe.has_webhooks,
    )
