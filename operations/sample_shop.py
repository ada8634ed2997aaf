"""Test mode for a new shop: a sample store with play money, which can be left without a trace."""

from io import BytesIO

from django.db.models import Q, Value
from django.db.models.functions import Concat
from pydantic_core import to_json

from accounts import audit, members, scope, tenants
from accounts.errors import Conflict
from accounts.models import AuditEntry, Member, Role, Tenant
from agents.models import Gap, Memory
from approvals import ledger, locks
from approvals.models import Action, Party
from approvals.states import OPEN, WAITING, State
from approvals.wording import Reason
from chat import feed, handoff
from chat.models import Conversation, Mode
from jobs import privacy
from operations.privacy import erasures
from runs.conversations import closing
from stores import samples
from stores.imports import files
from stores.models import (
    REAL_STORE,
    ShopCustomer,
    ShopOrder,
    ShopProduct,
    ShopRefund,
    StoreConnection,
    StripeConnection,
    StripePayment,
)
from stores.search import SHOP_CUSTOMER_INDEX
from stores.stripe import connection as stripe

ENTERED_EVENT = "test_mode.entered"


def has_store() -> bool:
    kinds = (
        ShopOrder.objects.filter(copy=REAL_STORE),
        StoreConnection.objects,
        StripeConnection.objects,
    )
    return any(kind.exists() for kind in kinds)


def load(*, by: Member) -> None:
    """Load the sample store, with the member as a customer so they can sign in to the chat."""
    members.require_role(by, Role.ADMIN)
    scope.lock(locks.LIMIT_LOCK)
    if has_store():
        raise Conflict("This shop has orders of its own, so the sample would be mixed with them.")
    if Action.live().exists():
        raise Conflict("This shop has had real requests, so it cannot go into test mode.")
    Tenant.objects.filter(pk=by.tenant_id).update(sandbox=True)
    records = samples.as_shop_file(samples.FERNHILL)
    first = records["customers"][0].email
    for record in (*records["customers"], *records["orders"]):
        record.email = by.user.email if record.email == first else record.email
    records["customers"][0].name = by.user.name or by.user.email
    files.load(BytesIO(to_json(records)), by.tenant_id, by=by)
    audit.record(ENTERED_EVENT, by)


def leave_test_mode(*, by: Member) -> None:
    """Empty the store, and turn test mode's conversations into playground conversations."""
    members.require_role(by, Role.OWNER)
    scope.allow_long_work()
    entered = AuditEntry.objects.filter(event=ENTERED_EVENT).order_by("created_at").last()
    since = (entered or tenants.current_tenant()).created_at
    test_conversations = Conversation.objects.filter(
        Q(created_at__gte=since) | Q(pk__in=Action.live().values("conversation")), mode=Mode.LIVE
    )
    conversations = [
        feed.lock(one) for one in test_conversations.order_by("id").values_list("id", flat=True)
    ]
    scope.lock(locks.LIMIT_LOCK)
    if not tenants.current_tenant().sandbox:
        raise Conflict("This shop is not in test mode.")
    if Action.live().filter(state__in=OPEN).exclude(state__in=WAITING).exists():
        raise Conflict("A test refund is still under way. Try again when it has finished.")
    for conversation in conversations:
        for action in conversation.actions.filter(state__in=WAITING):
            ledger.move(
                ledger.lock(action.id, conversation),
                State.WITHDRAWN,
                Party.SYSTEM,
                [Reason.LEFT_TEST_MODE()],
            )
        handoff.end(conversation)
        if not conversation.closed_at:
            closing.close(conversation)
        # Change the order key, so that they never count against a real order of the same number.
        conversation.actions.update(
            trial_id=conversation.id, flagged=False, order_key=Concat(Value("played "), "order_key")
        )
    privacy.cancel_jobs([conversation.id for conversation in conversations])
    Conversation.objects.filter(pk__in=[c.id for c in conversations]).update(mode=Mode.PLAYGROUND)
    ShopRefund.objects.filter(order__copy=REAL_STORE).delete()
    ShopOrder.objects.filter(copy=REAL_STORE).delete()
    SHOP_CUSTOMER_INDEX.delete(ShopCustomer.objects.filter(copy=REAL_STORE))
    ShopProduct.objects.all().delete()
    erasures.clear_order_numbers(since)
    stripe.delete()  # Its test key would refund real orders with play money.
    StripePayment.objects.all().delete()
    for model in (Gap, Memory):
        model.objects.filter(created_at__gte=since).delete()
    Tenant.objects.filter(pk=by.tenant_id).update(sandbox=False)
    audit.record("test_mode.left", by)
