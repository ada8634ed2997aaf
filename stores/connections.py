from uuid import UUID

from accounts import scope, tenants
from stores.builtin.store import BuiltinStore
from stores.interface import Store


def store_of(tenant_id: UUID) -> Store:
    with scope.tenant(tenant_id):
        return BuiltinStore(tenant_id, sandbox=tenants.present().sandbox)
