"""This package's part of a customer's export and erasure. The ledger keeps its amounts."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from approvals import cards, drafts
from approvals.models import AWAITED, Action, Leg, Remark, ReturnUnit, Showing
from approvals.states import OPEN, State
from chat.models import Customer

NO_METHOD = "the original payment method"


def export(customer: Customer) -> dict[str, Any]:
    actions = Action.real().filter(customer=customer).order_by("created_at")
    return {
        "requests": [
            cards.of(one).model_dump()
            | {"asked_at": one.created_at, "reason": drafts.reason_for(one)}
            | {"history": list(one.history.values("target", "party", "remark__text", "created_at"))}
            for one in actions
        ]
    }


def unsettled() -> QuerySet[Action]:
    """Those that money or goods may still move for."""
    awaited = ReturnUnit.objects.filter(AWAITED, action__state=State.VERIFIED).values("action")
    return Action.real().filter(Q(state__in=OPEN) | Q(flagged=True) | Q(pk__in=awaited))


def erase(conversation_ids: Collection[UUID]) -> list[UUID]:
    """An action keeps its order's number and its items, so that they cannot be refunded again."""
    actions = list(Action.objects.filter(conversation__in=conversation_ids, erased_at=None))
    for action in actions:
        action.request, action.effect = {}, _bare(action)
        action.order_key = action.order_key if action.order_number else "account"
        action.reasons, action.erased_at = [], timezone.now()
        action.save(update_fields=["request", "effect", "order_key", "reasons", "erased_at"])
    legs = Leg.objects.filter(action__in=actions)
    legs.update(label=NO_METHOD, method_id="", detail="", hand_reference="")
    Remark.objects.filter(transition__action__in=actions).delete()
    Showing.objects.filter(Q(conversation__in=conversation_ids) | Q(action__in=actions)).delete()
    return [action.id for action in actions]


def _bare(action: Action) -> dict[str, Any]:
    kind = action.kind.replace("_", " ").capitalize()
    title = f"{kind}, {action.money}" if action.amount else kind
    effect: dict[str, Any] = action.effect | {
        "title": title,
        "differences": [],
        "rows": [],
        "note": "",
    }
    if change := effect["change"]:
        is_an_address = "address" in change["type"]
        blanks: dict[str, Any] = {"before": None, "after": {}} if is_an_address else {}
        blanks |= {
            name: type(change[name])() for name in ("arguments", "method_id") if name in change
        }
        charge = change["charge"] and change["charge"] | {"method_id": ""}
        effect["change"] = change | blanks | {"charge": charge}
    return effect
