"""The evidence for one action, from the customer's words to the provider's record."""

from datetime import datetime
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import Any
from uuid import UUID

from django.template.defaultfilters import pluralize
from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from agents import tools
from agents.tools.contract import Observation, Shown
from approvals import cards, ledger
from approvals.drafting import drafts
from approvals.drafting.quotes import fingerprint
from approvals.models import Action, HistoryEvent, Leg, Party, Transition
from approvals.policy.evaluation import PolicyEvaluation, Ruling
from approvals.states import LegState, State
from chat.languages.texts import EnglishText
from chat.models import Author, EventType
from runs.models import Run, Step, StepKind
from runs.reporting import run_details
from stores.money import Money

MAX_MESSAGES = 10
REFUSALS = (State.DECLINED, State.WITHDRAWN)


class Entry(BaseModel):
    at: datetime
    state: State
    event: HistoryEvent | None = None  # What happened, if the state did not change.
    by: str
    reasons: list[EnglishText]
    note: str  # What that person wrote, such as why they rejected it.
    wait_ended: SkipJsonSchema[str] = Field("", exclude=True)  # The desk shows it for the state.


class Decision(BaseModel):
    revision: int
    ruling: str
    reasons: list[EnglishText]


class Override(BaseModel):
    by: str
    rules: list[EnglishText]
    reason: str


class Identities(BaseModel):
    customer: str
    established_by: str
    agent: str
    agent_version: int | None  # None if an unpublished draft was being tested.
    model: str
    drafted_by: str | None  # A member, if staff drafted it and not the agent.
    overridden_by: str | None
    credential: str
    policy_owner: str


class Send(BaseModel):
    what: str
    key: str
    state: str
    sends: int
    first_sent_at: datetime | None
    reference: str  # The provider's, if it has one.
    by_hand: bool
    hand_reference: str
    detail: str


class Check(BaseModel):
    name: str
    passed: bool
    detail: str
    plain_detail: SkipJsonSchema[str] = Field("", exclude=True)  # The desk shows it instead.


class Receipt(BaseModel):
    id: UUID
    kind: str
    state: State
    order_number: str
    original_order_number: str | None  # For a free replacement, the order that paid for it.
    amount: Decimal  # For a replacement or a discount code, what it is worth.
    bonus: Decimal  # Store credit on top of the amount.
    currency: str
    digest: str
    terms_hash: str
    valid_until: datetime
    due_at: datetime | None  # A promise's date.
    brought_forward_at: datetime | None  # When staff chose not to wait for it.
    lapses_at: datetime  # When the approval runs out. For a promise, later than `valid_until`.
    parcel: str
    conversation_id: UUID
    run_id: UUID
    request: list[str]
    arguments: dict[str, Any]  # How the request was understood.
    reason: str
    erased_at: datetime | None  # If set, the messages and the journal are gone.
    replaces: UUID | None
    replaced_by: UUID | None
    shown: list[Shown]
    proposal: cards.Card
    policy: Decision | None
    override: Override | None
    confirmation: Entry | None
    approvals: list[Entry]
    identities: Identities
    attempts: list[Entry]
    legs: list[Send]
    provider_record: list[Send]
    history: list[Entry]
    checks: list[Check]


def receipt_for(action: Action) -> Receipt:
    run, history = (
        Run.find(pk=action.run_id),
        list(action.history.select_related("member__user", "remark")),
    )
    messages = action.conversation.events.filter(
        type=EventType.MESSAGE, data__author=Author.CUSTOMER, seq__lte=run.through_seq or 0
    )
    legs = action.get_legs()
    confirmation = _confirmation(history)
    return Receipt(
        **{
            name: getattr(action, name)
            for name in (
                "id",
                "kind",
                "state",
                "order_number",
                "original_order_number",
                "currency",
                "digest",
                "terms_hash",
                "valid_until",
                "due_at",
                "brought_forward_at",
                "lapses_at",
                "parcel",
                "conversation_id",
                "run_id",
            )
        },
        amount=action.money.decimal,
        bonus=action.bonus.decimal,
        request=[event.data["text"] for event in messages.order_by("-seq")[:MAX_MESSAGES]][::-1],
        arguments={name: value for name, value in action.request.items() if value is not None},
        reason=drafts.reason_for(action),
        erased_at=action.erased_at,
        replaces=Action.objects.filter(successor=action).values_list("id", flat=True).first(),
        replaced_by=action.successor_id,
        shown=run_details.records_shown(run, run.steps.all()),
        proposal=cards.card_for(action),
        policy=_decision(action, confirmation or history[0]),
        override=_override(action),
        confirmation=_entry(confirmation) if confirmation else None,
        approvals=[*map(_entry, _approvals(history))],
        identities=Identities(
            customer=action.customer.email,
            established_by=action.get_proof_display(),
            agent=run.version.spec["name"],
            agent_version=run.version.number,
            model=action.model,
            drafted_by=action.drafted_by.user.email if action.drafted_by else None,
            overridden_by=action.overrider.user.email if action.overrider else None,
            credential=action.credential,
            policy_owner=action.revision.owner.user.email,
        ),
        attempts=[
            _entry(entry) for entry in history if entry.target == State.EXECUTING != entry.source
        ],
        legs=[*map(_leg_record, legs)],
        provider_record=[_provider_record(leg) for leg in legs if leg.reference],
        history=[*map(_entry, history)],
        checks=checks_for(action),
    )


def checks_for(action: Action) -> list[Check]:
    """Recomputed from the journal and the ledger, so a check can fail, or be omitted."""
    until = Run.find(pk=action.run_id).created_at
    runs = action.conversation.runs.filter(created_at__lte=until)
    journal = list(Step.objects.filter(run__in=runs).select_related("run__version"))
    steps = [step for step in journal if step.kind == StepKind.TOOL]
    refused = len(run_details.requested_tools(journal)) - len(steps)
    calls = f"Calls made: {len(steps)}. Asked for by the model and not made: {refused}."
    plain = f"The AI agent used tools {len(steps)} time{pluralize(len(steps))}."
    if refused:
        plain += f" It tried {refused} more time{pluralize(refused)}, and was stopped."
    disallowed = {step.name for step in steps if not _was_allowed(step)}
    own_fingerprints = ("", fingerprint(action.customer.email))
    read = [Shown(**one) for run in {step.run for step in journal} for one in run.shown]
    read += [one for step in steps for one in Observation.model_validate_json(step.output).shown]
    foreign = {f"{one.kind} {one.name}" for one in read if one.whose not in own_fingerprints}
    journal_checks = [
        _check(
            "Only allowed tools were used",
            [f"It used {name}." for name in sorted(disallowed)],
            calls,
            plain,
        ),
        _check(
            "Only this customer's data was read",
            [f"It read {name}." for name in sorted(foreign)],
            "Every order and account that it read is theirs.",
        ),
    ]
    ledger_check = _check(
        "Amount and time stayed within the approval",
        _violations(action),
        "Nothing was sent but the confirmed terms, while they were valid.",
    )
    return [*(journal_checks if journal else ()), ledger_check]


def _was_allowed(step: Step) -> bool:
    return step.name in (*step.run.version.spec["tools"], *tools.IMPLIED)


def _violations(action: Action) -> list[str]:
    legs, history = action.get_legs(), list(action.history.all())
    sent = [leg.first_sent_at for leg in legs if leg.first_sent_at]
    has_acted = bool(sent) or any(leg.state == LegState.PAID for leg in legs)
    ruling = (
        PolicyEvaluation.model_validate(action.policy_evaluation).ruling
        if action.policy_evaluation
        else Ruling.ASK_STAFF
    )
    approvers = {entry.member_id for entry in _approvals(history)}
    approved = [entry.created_at for entry in history if entry.target == State.APPROVED]
    is_confirmed = _confirmation(history) is not None or history[0].member_id is not None
    is_altered = not action.erased_at and ledger.hash_terms(action, legs) != action.terms_hash
    tries = [one.get_legs() for one in action.attempts()]
    paid_out, due = sum(leg.paid_out for leg in chain(*tries)), sum(leg.amount for leg in tries[0])
    money = partial(Money, currency=action.currency)
    faults = (
        (paid_out > due, f"{money(paid_out)} went out in all, and {money(due)} was approved."),
        (is_altered, "Its terms are not those that were drafted."),
        (has_acted and not is_confirmed, "The customer never confirmed it."),
        (has_acted and len(approvers) < ruling, "It lacks an approval that the policy asked for."),
        (
            any(not approved or at < min(approved) for at in sent),
            "It was sent before its approval.",
        ),
        (any(at > action.lapses_at for at in sent), "It was sent after its approval ran out."),
    )
    return [fault for applies, fault in faults if applies]


def _check(name: str, faults: list[str], otherwise: str, plain: str = "") -> Check:
    found = " ".join(faults)
    return Check(
        name=name, passed=not faults, detail=found or otherwise, plain_detail=found or plain
    )


def _confirmation(history: list[Transition]) -> Transition | None:
    answers = (entry for entry in history if entry.party == Party.CUSTOMER and not entry.event)
    return next((entry for entry in answers if entry.target not in REFUSALS), None)


def _approvals(history: list[Transition]) -> list[Transition]:
    """Includes the first of two required approvals, which leaves the action waiting."""
    return [entry for entry in history if entry.member_id and _is_approval(entry)]


def _is_approval(entry: Transition) -> bool:
    if entry.event:
        return entry.event == HistoryEvent.OFFER_APPROVED
    is_first_of_two = entry.source == entry.target == State.AWAITING_STAFF
    return is_first_of_two or (entry.target == State.APPROVED and not entry.wait_ended)


def _decision(action: Action, entry: Transition) -> Decision | None:
    if action.policy_evaluation is None:
        return None
    ruling = PolicyEvaluation.model_validate(action.policy_evaluation).ruling
    return Decision(revision=action.revision.number, ruling=ruling.label, reasons=entry.reasons)


def _entry(entry: Transition) -> Entry:
    by = entry.member.user.email if entry.member else entry.get_party_display()
    state, note = State(entry.target), entry.note if entry.source else ""
    event = HistoryEvent(entry.event) if entry.event else None
    return Entry(
        at=entry.created_at,
        state=state,
        event=event,
        by=by,
        reasons=entry.reasons,
        note=note,
        wait_ended=entry.wait_ended,
    )


def _override(action: Action) -> Override | None:
    if action.overrider is None:
        return None
    # An action redrafted for a smaller amount inherits the override. The reason is stored on the
    # original.
    first = action
    while (earlier := Action.first(successor=first)) and earlier.overrider_id:
        first = earlier
    given = first.history.filter(party=Party.STAFF, member=None).select_related("remark")
    reason = " ".join(entry.note for entry in given)
    return Override(by=action.overrider.user.email, rules=action.overridden, reason=reason)


def _leg_record(leg: Leg) -> Send:
    same = ("what", "key", "state", "sends", "first_sent_at", "hand_reference", "detail")
    return Send(
        reference=leg.reference or leg.hand_reference,
        by_hand=leg.paid_by_hand,
        **{name: getattr(leg, name) for name in same},
    )


def _provider_record(leg: Leg) -> Send:
    provider_fields = {
        "state": leg.provider_state or leg.state,
        "by_hand": False,
        "hand_reference": "",
    }
    return _leg_record(leg).model_copy(update=provider_fields)
