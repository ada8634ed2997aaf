"""The steps that staff's own actions share: read the store, create the action, and submit it."""

from collections.abc import Callable
from dataclasses import replace

from django.utils import timezone

from accounts import audit, scope
from accounts.errors import Conflict
from accounts.models import Member, Role
from approvals import cards, ledger, locks
from approvals.drafting import drafts, evidence
from approvals.drafting.drafts import Origin
from approvals.drafting.evidence import Evidence
from approvals.drafting.quotes import Quote, fingerprint
from approvals.kinds import DRAFTABLE
from approvals.kinds.base import QuoteContext, Request
from approvals.models import Action, HistoryEvent, Party
from approvals.policy import limits
from approvals.policy.evaluation import Ruling, Verdict
from approvals.review import alerts, decisions, offers
from approvals.review.offers import Offer
from approvals.states import State
from chat.languages.texts import Text, join
from chat.models import Conversation
from stores import connections


class PolicyDenied(Conflict):
    """The policy denies the request. An admin may override that."""

    def __init__(self, denials: tuple[Text, ...]) -> None:
        super().__init__(f"The policy does not allow it. {join(*denials)}")


def evidence_for(action: Action, request: Request) -> Evidence:
    with scope.tenant(action.tenant_id):
        conversation = action.conversation
    found = gather_evidence(conversation, request)
    if found.store.identity != action.store:
        raise Conflict("Another store has been connected since this was drafted.")
    return found


def gather_evidence(conversation: Conversation, request: Request) -> Evidence:
    with scope.tenant(conversation.tenant_id):
        customer, store = conversation.customer, connections.current_store()
    if customer is None or conversation.trial_id:
        raise Conflict("The customer has to sign in before anything can be drafted for them.")
    by_request = {kind.request: kind.reads for kind in DRAFTABLE.values()}
    reads = by_request.get(type(request), evidence.Reads.NOTHING)
    found = evidence.gather(store, customer.email, request.order, fresh=True, reads=reads)
    if found is None:
        raise Conflict("The store has no such order for this customer.")
    return found


def create_successor(
    old: Action,
    request: Request,
    found: Evidence,
    by: Member,
    make_quote: Callable[[QuoteContext], Quote] | None,
    kind: str = "",
) -> Action:
    origin = replace(Origin.after(old, f"after.{old.id}"), member=by)
    action = _create_action(old.conversation, origin, kind or old.kind, request, found, make_quote)
    action.overrider, action.overridden = old.overrider, old.overridden
    # Copy what staff were shown, so that a newer outside refund or dispute still stops it.
    action.refunded_outside, action.disputed = old.refunded_outside, old.disputed
    action.brought_forward_at = old.brought_forward_at
    old.successor = action
    old.save(update_fields=["successor"])
    return action


def create_draft(
    conversation: Conversation,
    origin: Origin,
    kind: str,
    request: Request,
    found: Evidence,
    offer: Offer | None,
) -> Action:
    if offer is None:
        return _create_action(conversation, origin, kind, request, found)
    assert origin.member is not None
    original = offers.set_aside(offer, conversation, kind, origin.member)
    action = _create_action(conversation, origin, kind, request, found)
    offers.link(offer, original, action)
    return action


def _create_action(
    conversation: Conversation,
    origin: Origin,
    kind: str,
    request: Request,
    found: Evidence,
    make_quote: Callable[[QuoteContext], Quote] | None = None,
) -> Action:
    assert conversation.customer_id is not None
    locks.lock_order(conversation.customer_id, found.order.key)
    key = drafts.effect_key(conversation, kind, request, found)
    if drafts.find_open(key):
        raise Conflict("The same request is open already.")
    return drafts.create_action(
        conversation, origin, kind, request, found, State.AWAITING_STAFF, make_quote
    )


def terms_fingerprint(action: Action, verdict: Verdict) -> str:
    legs = [(leg.payment_id, leg.method_id, leg.amount) for leg in action.get_legs()]
    shown = action.effect, action.summary, verdict, action.refunded_outside
    return fingerprint(action.store, action.order_number, legs, shown)


def submit(
    action: Action, found: Evidence, request: Request, note: str, shown_reasons: set[Text]
) -> Action:
    """Submit a staff draft.

    Its author can override or approve only the reasons that they were shown.
    """
    by = action.drafted_by
    assert by is not None
    if (verdict := limits.evaluate(action, found)).ruling == Ruling.DENY:
        if not (
            note.strip()
            and by.is_at_least(Role.ADMIN)
            and shown_reasons.issuperset(verdict.reasons)
        ):
            raise PolicyDenied(verdict.reasons)
        action.overrider, action.policy_evaluation = by, None
        action.overridden = [*action.overridden, *verdict.reasons]
        rules = [*map(str, verdict.reasons)]
        audit.record("policy.overridden", by, action=str(action.id), rules=rules)
        verdict = limits.evaluate(action, found)
    order_changes = decisions.record_order_changes(action, found.order)
    action.reasons, action.needs_two = (
        [*order_changes, *verdict.reasons],
        verdict.ruling == Ruling.ASK_TWO,
    )
    change = action.terms.change
    is_informed = not order_changes and shown_reasons.issuperset(verdict.warnings)
    may_approve = is_informed and not limits.approval_limit_error(by, action)
    # The customer must confirm a charge, or a remedy other than the one that they asked for.
    if action.is_offer or action.amount < 0 or (change and change.charge):
        action.state = State.AWAITING_CUSTOMER
        action.approver = by if action.is_offer and may_approve and not action.needs_two else None
    else:
        action.reserved_at, action.expires_at = timezone.now(), ledger.staff_deadline(action)
    action.save()
    ledger.record_transition(action, "", by, decisions.clean_note(request.reason or ""))
    if note := decisions.clean_note(note):
        ledger.record_transition(action, action.state, Party.STAFF, note, schedule_next=False)
    if action.approver:
        ledger.record_event(action, HistoryEvent.OFFER_APPROVED, by)
    cards.show(
        action.conversation, action.id, notify_customer=action.state == State.AWAITING_CUSTOMER
    )
    if action.state == State.AWAITING_STAFF and may_approve:
        action = decisions.approve(action.id, action.digest, by=by)
    alerts.notify_staff(action)
    return action
