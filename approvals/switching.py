"""Connecting Shopify or WooCommerce, or going back to the built-in store."""

from accounts import audit, members, scope, secrets, tenants
from accounts.models import Member, Role
from accounts.refusals import Conflict, Invalid
from approvals import ledger, returns
from approvals.models import Action
from approvals.states import IN_FLIGHT, State
from stores import connections, remote
from stores.builtin.store import BUILTIN
from stores.models import StoreConnection
from stores.remote import Login
from stores.shopify import client as shopify

LONGEST_CREDENTIAL = 250


def connect(platform: str, address: str, key: str, secret: str, *, by: Member) -> None:
    """Call it outside any transaction: it tries the login first."""
    members.require(by, Role.ADMIN)
    with scope.tenant(by.tenant_id):
        if tenants.present().sandbox:
            raise Invalid("A sandbox pays with play money, so it cannot use a real store.")
    kind, key, secret = connections.PLATFORMS[platform], key.strip(), secret.strip()
    if not all(0 < len(t) <= LONGEST_CREDENTIAL and t.isprintable() for t in (key, secret)):
        raise Invalid("Give both the key and its secret, as they were shown to you.")
    login = Login(address=kind.checked_address(address), key=key, secret=secret)
    store = kind(by.tenant_id, login.address, key[-4:])
    store.login, store.is_on_trial = login, True
    if problems := store.problems():
        raise Invalid(" ".join(problems))
    with scope.tenant(by.tenant_id):
        _require_nothing_under_way(store.identity)
        secrets.put(remote.LOGIN, login.model_dump_json())
        facts = {"platform": platform, "address": login.address, "last_four": key[-4:]}
        StoreConnection.objects.update_or_create(defaults=facts)
        audit.record("store.connected", by, **facts)
    connections.check(by.tenant_id, platform)


def disconnect(*, by: Member) -> None:
    members.require(by, Role.ADMIN)
    connection = StoreConnection.find()
    _require_nothing_under_way(BUILTIN)
    secrets.forget(remote.LOGIN)
    secrets.forget(shopify.TOKEN)
    audit.record("store.disconnected", by, address=connection.address)
    connection.delete()


def _require_nothing_under_way(identity: str) -> None:
    """Only the store that was asked can say what became of a request."""
    scope.lock(ledger.LIMIT)
    under_way = Action.real().filter(state__in=(*IN_FLIGHT, State.AWAITING_SHOP))
    if count := under_way.exclude(store=identity).count():
        raise Conflict(
            f"Finish the requests that are under way at the present store first. There are {count}."
        )
    if count := returns.open_ones().exclude(store=identity).count():
        raise Conflict(
            f"Receive or close the present store's open returns first. There are {count}."
        )
