"""Test mode for a new shop: a sample store with play money, which can be left without a trace."""

from io import BytesIO

from pydantic_core import to_json

from accounts import audit, members, scope, tenants
from accounts.models import Member, Role, Tenant
from accounts.refusals import Conflict
from agents.models import Gap, Memory
from approvals import ledger
from approvals.models import Action, Party
from approvals.states import OPEN, WAITING, State
from chat import feed, handoff
from chat.models import Conversation, Mode
from jobs import privacy
from runs import closing
from stores import samples
from stores.imports import files
from stores.models import (
    REAL,
    ShopCustomer,
    ShopOrder,
    ShopProduct,
    ShopRefund,
    StoreConnection,
    StripeConnection,
)


def has_a_store() -> bool:
    kinds = (ShopOrder.objects.filter(copy=REAL), StoreConnection.objects, StripeConnection.objects)
    return any(kind.exists() for kind in kinds)


def load(*, by: Member) -> None:
    """The member is its first shopper, so they can sign in to the chat by their own address."""
    members.require(by, Role.ADMIN)
    scope.lock(ledger.LIMIT)
    if has_a_store():
        raise Conflict("This shop has orders of its own, so the sample would be mixed with them.")
    Tenant.objects.filter(pk=by.tenant_id).update(sandbox=True)
    records = samples.as_file(samples.FERNHILL)
    first = records["customers"][0].email
    for record in (*records["customers"], *records["orders"]):
        record.email = by.user.email if record.email == first else record.email
    records["customers"][0].name = by.user.name
    files.load(BytesIO(to_json(records)), by.tenant_id, by=by)
    audit.record("test_mode.entered", by)


def leave(*, by: Member) -> None:
    """The store is emptied, and all that was said and done becomes a playground's."""
    members.require(by, Role.OWNER)
    scope.be_patient()
    played = Conversation.objects.filter(mode=Mode.LIVE).order_by("id")
    conversations = [feed.lock(one) for one in played.values_list("id", flat=True)]
    scope.lock(ledger.LIMIT)
    if not tenants.present().sandbox:
        raise Conflict("This shop is not in test mode.")
    if StripeConnection.objects.exists():
        raise Conflict(
            "A Stripe test key is connected, so this shop stays in test mode. Open another shop."
        )
    if Action.real().filter(state__in=OPEN).exclude(state__in=WAITING).exists():
        raise Conflict("A play refund is still under way. Try again when it has finished.")
    for conversation in conversations:
        for action in conversation.actions.filter(state__in=WAITING):
            ledger.move(
                ledger.lock(action.id, conversation),
                State.WITHDRAWN,
                Party.SYSTEM,
                ["Test mode ended."],
            )
        handoff.end(conversation)
        if not conversation.closed_at:
            closing.close(conversation)
        conversation.actions.update(trial_id=conversation.id, flagged=False)
    privacy.call_off([conversation.id for conversation in conversations])
    played.update(mode=Mode.PLAYGROUND)
    ShopRefund.objects.filter(order__copy=REAL).delete()
    for rows in (ShopOrder.objects.filter(copy=REAL), ShopCustomer.objects.filter(copy=REAL)):
        rows.delete()
    for model in (ShopProduct, Gap, Memory):
        model.objects.all().delete()
    Tenant.objects.filter(pk=by.tenant_id).update(sandbox=False)
    audit.record("test_mode.left", by)
