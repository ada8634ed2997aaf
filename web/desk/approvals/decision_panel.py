"""All that a decision rests on, and its form. The request's page and its conversation share it."""

from typing import Any
from uuid import UUID

from django.http import QueryDict

from accounts.errors import Invalid
from accounts.models import Member
from approvals import cards
from approvals.drafting import drafts
from approvals.kinds import KINDS
from approvals.models import Action
from approvals.review import inbox, risk_flags
from chat.models import Photo
from stores.orders import Order
from web.desk import pages
from web.desk.approvals import decision_form, options


def load(action_id: UUID) -> Action:
    whole = Action.objects.select_related("customer", "conversation", "revision")
    return whole.prefetch_related("legs").get(pk=action_id)


def context_for(
    action: Action, order: Order | None, member: Member, typed: QueryDict, status: int, error: str
) -> dict[str, Any]:
    offered = options.context_for(action, order, member)
    is_about_a_field = status == Invalid.status and "prompt" in offered
    return {
        "error": error,
        "wrong_field": decision_form.invalid_field(typed) if is_about_a_field else "",
        **{name: typed.get(name, "") for name in decision_form.TYPED},
        "action": action,
        "risk_flags": risk_flags.flags_for([action])[action.id],
        "looking": pages.other_viewers(member).get(action.id),
        "photos": list(Photo.objects.filter(conversation__in=action.conversation_ids())),
        "card": cards.card_for(action),
        "noun": KINDS[action.kind].noun,
        "reason": drafts.reason_for(action),
        "predecessor": Action.first(successor=action),
        "needs_a_person": inbox.waiting().filter(pk=action.pk).exists(),
        "written_since": risk_flags.messages_since_confirming(action),
        **offered,
    }
