"""Turning a request into an action that waits for the customer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from accounts import hours
from accounts.models import Member
from approvals import holds, ledger, locks
from approvals.drafting import conflicts
from approvals.drafting.evidence import Evidence
from approvals.drafting.quotes import CannotQuote, Quote, Row, fingerprint
from approvals.kinds import DRAFTABLE, KINDS, items
from approvals.kinds.base import QuoteContext, Request
from approvals.models import Action, Leg, Party, PolicyRevision, ReturnUnit
from approvals.policy import limits, mandates
from approvals.policy.evaluation import Ruling, Verdict
from approvals.review import risk_flags
from approvals.states import OPEN, State
from approvals.wording import Label, Reason, Refusal
from chat.models import Conversation
from stores.changes import OpenReturn
from stores.money import allocate
from stores.scratch import ScratchStore


@dataclass(frozen=True)
class Origin:
    run_id: UUID
    step: str
    mandate_id: UUID
    agent_version_id: UUID
    model: str
    member: Member | None = None  # If staff draft it, and not the agent.
    protected: frozenset[UUID] = frozenset()  # Drafts that it may not replace.

    @classmethod
    def after(cls, action: Action, step: str) -> "Origin":
        mandate_id = action.revision.mandate_id
        return cls(action.run_id, step, mandate_id, action.agent_version_id, action.model)

    def shares_response_with(self, action: Action) -> bool:
        """Whether one model response asked for both, as with the steps `m2.t0` and `m2.t1`."""
        response = self.step.partition(".")[0]
        return action.run_id == self.run_id and action.step.startswith(f"{response}.")


@dataclass(frozen=True)
class Draft:
    action: Action
    verdict: Verdict
    is_new: bool
    replaced: tuple[Action, ...] = ()


def propose(
    conversation: Conversation,
    origin: Origin,
    kind: str,
    request: Request,
    evidence: Evidence,
    *,
    may_replace: bool = True,
) -> Draft:
    """Draft an action. If an open action has the same effect, return that one instead.

    Unless it is refused, it replaces the conversation's unconfirmed drafts that it conflicts with.
    """
    conversation.assert_locked()
    order, customer = evidence.order, conversation.customer
    if customer is None or customer.email != order.email:
        raise CannotQuote("That order is not this customer's.")
    if isinstance(evidence.store, ScratchStore) != (conversation.trial_id is not None):
        raise CannotQuote("A playground or test conversation cannot hold or move real money.")
    locks.lock_order(customer.id, order.key)

    existing = Action.first(run_id=origin.run_id, step=origin.step)
    key = effect_key(conversation, kind, request, evidence)
    if existing := existing or find_open(key):
        return Draft(existing, limits.evaluate(existing, evidence), is_new=False)

    earlier = _in_conflict(conversation, origin, kind, request, evidence) if may_replace else []
    action = create_action(
        conversation, origin, kind, request, evidence, State.AWAITING_CUSTOMER, in_place_of=earlier
    )
    verdict = limits.evaluate(action, evidence)
    if verdict.ruling == Ruling.DENY:
        action.state, earlier = State.DENIED, []
    elif earlier:
        _supersede(earlier, action, origin)
        verdict = limits.evaluate(action, evidence)  # Their holds counted in the first.
    action.reasons = list(verdict.reasons)
    action.save(update_fields=["state", "reasons", "policy_evaluation"])
    ledger.record_transition(action, "", Party.AGENT, remark=request.reason or "")
    return Draft(action, verdict, is_new=True, replaced=tuple(earlier))


def _in_conflict(
    conversation: Conversation, origin: Origin, kind: str, request: Request, evidence: Evidence
) -> list[Action]:
    unconfirmed = conversation.actions.filter(
        state=State.AWAITING_CUSTOMER, order_key=evidence.order.key, store=evidence.store.identity
    ).exclude(pk__in=origin.protected)
    # Staff's offer stands until the customer answers it, since its approval would be lost.
    if not (newest_first := list(unconfirmed.filter(is_offer=False).order_by("-created_at"))):
        return []
    rules = mandates.rules_for(mandates.current_policy(origin.mandate_id))
    siblings = [*filter(origin.shares_response_with, newest_first)]
    new = conflicts.NewRequest(kind, request, evidence, rules, siblings)
    return conflicts.replaced_by(new, newest_first)


def _supersede(earlier: list[Action], action: Action, origin: Origin) -> None:
    # The model meant both to stand, and the turn may end before it reads that one was replaced.
    # This is raised before any event is appended, since a rollback would leave a gap in the feed.
    if other := next(filter(origin.shares_response_with, earlier), None):
        raise CannotQuote(
            f"Not drafted: it conflicts with “{other.title}”, which you have just drafted. "
            "Draft one request that covers both, which will replace that, or ask which they want."
        )
    for draft in earlier:
        locked = ledger.lock(draft.id, action.conversation)
        locked.superseded_by = action
        ledger.move(locked, State.WITHDRAWN, Party.SYSTEM, [Reason.SUPERSEDED()])


def create_action(
    conversation: Conversation,
    origin: Origin,
    kind: str,
    request: Request,
    evidence: Evidence,
    state: State,
    make_quote: Callable[[QuoteContext], Quote] | None = None,
    in_place_of: Collection[Action] = (),
) -> Action:
    """Quote the request, and save the action and its legs. The caller records the transition."""
    conversation.assert_locked()
    locks.assert_order_locked(conversation.customer_id)
    if kind in DRAFTABLE and kind not in evidence.store.abilities:
        raise CannotQuote(Refusal.NOT_OFFERED())
    order, revision = evidence.order, mandates.current_policy(origin.mandate_id)
    held = holds.holds_for(order, evidence.store.identity, *in_place_of)
    context = QuoteContext(evidence, held, mandates.rules_for(revision))
    quote = make_quote(context) if make_quote else KINDS[kind].quote(request, context)
    assert conversation.customer is not None
    action = Action(
        tenant_id=conversation.tenant_id,
        conversation=conversation,
        customer=conversation.customer,
        proof=conversation.proof,
        run_id=origin.run_id,
        step=origin.step,
        agent_version_id=origin.agent_version_id,
        model=origin.model,
        drafted_by=origin.member,
        kind=kind,
        request=request.model_dump(mode="json", exclude={"reason"}),
        store=evidence.store.identity,
        trial_id=conversation.trial_id,
        in_test_mode=evidence.store.sandbox and not conversation.trial_id,
        order_number=order.number,
        order_key=order.key,
        currency=quote.currency or order.currency,
        effect_key=effect_key(conversation, kind, request, evidence),
        refunded_outside=order.refunded_outside,
        refunds_elsewhere=risk_flags.count_outside_refunds(evidence),
        disputed=order.disputed,
        state=state,
    )
    if order.original:
        action.original_number, action.original_key = order.paid_order.number, order.paid_order.key
        quote = _naming_original(quote, action.original_number)
    legs = _legs(action, quote)
    _set_terms(action, quote, legs, revision)
    action.due_at = limits.due_at(action, order)
    for row in (action, *legs, *_return_units(action, context)):
        row.save()
    return action


def withdraw(conversation: Conversation, run_id: UUID) -> None:
    """Withdraw the unconfirmed drafts of a run that did not finish.

    What they replaced stays withdrawn, because the customer asked for something else. Its card
    stops speaking of a newer request, which they never saw.
    """
    conversation.assert_locked()
    own = conversation.actions.filter(run_id=run_id, drafted_by=None)
    if not (unconfirmed := list(own.filter(state=State.AWAITING_CUSTOMER))):
        return
    for draft in unconfirmed:
        locked = ledger.lock(draft.id, conversation)
        ledger.move(locked, State.WITHDRAWN, Party.SYSTEM, [Reason.RUN_STOPPED()])
    stopped = own.filter(state=State.WITHDRAWN)
    for replaced in conversation.actions.filter(superseded_by__in=stopped):
        locked = ledger.lock(replaced.id, conversation)
        locked.superseded_by = None
        locked.save(update_fields=["superseded_by"])
        ledger.publish(locked, notify_customer=False)


def reason_for(action: Action) -> str:
    drafting = action.history.filter(source="").values_list("remark__text", flat=True)
    return drafting.first() or ""


def request_for(action: Action) -> Request:
    given = action.request | {"reason": reason_for(action) or "Not given"}
    request: Request = KINDS[action.kind].request.model_validate(given)
    return request


def find_open(key: str) -> Action | None:
    return Action.first(effect_key=key, state__in=OPEN)


def effect_key(conversation: Conversation, kind: str, request: Request, evidence: Evidence) -> str:
    place = evidence.store.identity, evidence.order.key
    return fingerprint(conversation.customer_id, kind, place, request.identity())


def _naming_original(quote: Quote, number: str) -> Quote:
    """The customer, and whoever pays by hand, must know which order's payment is refunded."""
    row, rows = Row(label=Label.FROM_ORIGINAL(order=number)), quote.summary.rows
    if row in rows or not (quote.shares or (quote.effect.is_return and quote.amount)):
        return quote
    return replace(quote, summary=quote.summary.model_copy(update={"rows": (*rows, row)}))


def _legs(action: Action, quote: Quote) -> list[Leg]:
    """The change comes first, and no refund goes out until it is done."""
    legs = [Leg(amount=0, weight=quote.value or 0)] if quote.effect.change else []
    legs += [
        Leg(weight=share.amount if quote.value is None else 0, **vars(share))
        for share in quote.shares
    ]
    if quote.value is None:
        legs[0].weight += quote.effect.bonus
    for position, leg in enumerate(legs):
        leg.action, leg.position = action, position
    return legs


def _set_terms(action: Action, quote: Quote, legs: list[Leg], revision: PolicyRevision) -> None:
    rules = mandates.rules_for(revision)
    action.revision = revision
    action.effect, action.amount = quote.effect.model_dump(mode="json"), quote.amount
    action.summary = quote.summary.model_dump(mode="json", exclude_defaults=True)
    action.value = sum(leg.weight for leg in legs)
    action.changed_at = timezone.now()
    action.expires_at = action.changed_at + timedelta(hours=rules.confirm_hours)
    action.valid_until = hours.current_hours().working_days_after(
        action.expires_at, rules.decide_working_days
    )
    action.terms_hash = ledger.hash_terms(action, legs)


def _return_units(action: Action, context: QuoteContext) -> list[ReturnUnit]:
    if not isinstance(change := action.terms.change, OpenReturn):
        return []
    units, priced = [], items.priced_units(change.item_ids, context)
    fees = allocate(change.fee, [paid for _line, paid in priced])
    for position, ((line, paid), fee) in enumerate(zip(priced, fees, strict=True)):
        unit = ReturnUnit(action=action, position=position, item_id=line.item_id, amount=paid - fee)
        unit.label = f"{line.name} ({line.detail})" if line.detail else line.name
        if change.swaps:
            swap = change.swaps[position]
            unit.amount, unit.new_label = -swap.extra, ", ".join(swap.new_options.values())
            unit.new_label = unit.new_label or line.name
        units.append(unit)
    return units
