"""The policy: a pure function of the rules, the proposal and the facts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from enum import IntEnum

from approvals.policy import reason_rules
from approvals.policy.proposals import Facts, Goods, Proposal
from approvals.policy.rules import AUTOMATIC_DAYS, Authority, Category, Frozen, Remedy, Rules
from approvals.wording import Denial, Reason, Refusal, Risk
from chat.languages.texts import Text
from stores.money import Money


class Ruling(IntEnum):
    """In rising strictness."""

    ALLOW = 0
    ASK_STAFF = 1
    ASK_TWO = 2
    DENY = 3

    @property
    def label(self) -> str:
        return ("Automatic", "Staff decide", "Two approvers", "Not allowed")[self]


class PolicyEvaluation(Frozen):
    proposal: Proposal
    facts: Facts
    ruling: Ruling


@dataclass(frozen=True)
class Verdict:
    ruling: Ruling
    reasons: tuple[Text, ...]
    customer_message: Text = ""  # For a denial, the part that the customer may be told.
    warnings: tuple[Text, ...] = ()  # The reasons that an approver must have been shown.


def decide(rules: Rules, proposal: Proposal, facts: Facts) -> Verdict:
    authority = rules.authority.get(proposal.kind, Authority.ASK_STAFF)
    warnings = tuple(_warnings(rules, proposal, facts))
    denials: list[Text] = [Denial.NOT_OFFERED()] if authority == Authority.OFF else []
    if proposal.is_return:
        denials += return_denials(rules, proposal.goods, facts.since_delivery)
    denials += reason_rules.denials(rules, proposal, facts)
    if denials := [denial for denial in denials if denial not in proposal.overridden]:
        message = Refusal.NOT_OFFERED() if denials[0] == Denial.NOT_OFFERED() else denials[0]
        return Verdict(Ruling.DENY, tuple(denials), message, warnings)
    reasons: list[Text]
    if proposal.by_staff:
        reasons = [Reason.BY_STAFF(), *(Reason.OVERRIDDEN(rule=r) for r in proposal.overridden)]
    elif authority == Authority.ASK_STAFF:
        reasons = [Reason.STAFF_DECIDE()]
    else:
        reasons = _exceeded_limits(rules, proposal, facts)
        reasons += _manual_review_reasons(rules, proposal, facts)
        reasons += reason_rules.review_reasons(rules, proposal, facts)
    if not proposal.by_staff and (
        unsupported := _category_mismatch(_claim(rules, proposal), facts)
    ):
        reasons.append(unsupported)
    reasons = list(dict.fromkeys([*reasons, *warnings]))
    if second := _two_approver_reason(rules, proposal.value, facts):
        return Verdict(Ruling.ASK_TWO, (second, *reasons), warnings=warnings)
    if reasons:
        return Verdict(Ruling.ASK_STAFF, tuple(reasons), warnings=warnings)
    if proposal.kind.startswith("tool:") and not proposal.value.minor:
        return Verdict(Ruling.ALLOW, (Reason.WITHIN_USES(),))
    return Verdict(Ruling.ALLOW, (Reason.WITHIN_LIMITS(),))


def _excluded_items(rules: Rules, goods: Sequence[Goods]) -> list[str]:
    listed = {entry.casefold() for entry in rules.excluded_items}
    return [g.name for g in goods if listed & {n.casefold() for n in (g.name, *g.ids)}]


def _is_in_return_window(rules: Rules, age: timedelta | None) -> bool:
    return rules.return_days is None or (age is not None and age.days <= rules.return_days)


def return_denials(
    rules: Rules, goods: Sequence[Goods], since_delivery: timedelta | None
) -> list[Text]:
    denials: list[Text] = [Denial.FINAL_SALE(item=n) for n in _excluded_items(rules, goods)]
    if since_delivery is not None and not _is_in_return_window(rules, since_delivery):
        denials.append(Denial.PAST_WINDOW(count=rules.return_days or 0))
    return denials


def _warnings(rules: Rules, proposal: Proposal, facts: Facts) -> list[Text]:
    ages = facts.since_delivery, facts.since_order
    in_time = any(_is_in_return_window(rules, age) for age in ages)
    excluded = _excluded_items(rules, proposal.goods) if proposal.category else []
    is_for_parcel = proposal.category == Category.NOT_RECEIVED
    checks = (
        (facts.disputed, Risk.DISPUTED()),
        (facts.is_replacement, Risk.ON_REPLACEMENT()),
        (facts.gives_up_unpaid, Risk.NOTHING_FROM_ORIGINAL()),
        (facts.has_carrier_problem and is_for_parcel, Risk.CARRIER_PROBLEM()),
        (is_for_parcel and bool(facts.has_arrived), Reason.DELIVERED()),
        (facts.may_be_made_good, Risk.MAY_BE_MADE_GOOD()),
        (facts.was_free and not facts.is_replacement, Risk.WAS_FREE()),
        (facts.repeat, Risk.REPEAT()),
        (facts.repaid, Risk.REPAID()),
        (facts.doubt, Risk.CLOSED_IN_DOUBT()),
        (facts.forgotten or (facts.unitemised_refund and proposal.pays), Risk.UNITEMISED_REFUND()),
        (facts.paid_is_unclear and proposal.pays, Risk.PAID_UNCLEAR()),
        (facts.rejected and not proposal.by_staff, Risk.REJECTED_BEFORE()),
        (facts.settled_elsewhere, Risk.SETTLED_ELSEWHERE()),
        (not proposal.itemised, Risk.NO_ITEMS()),
        (proposal.is_return and not in_time, Risk.NO_RETURN_DATE()),
        (bool(excluded), Risk.FINAL_SALE(items=", ".join(excluded))),
        (proposal.leaves_the_country, Risk.OTHER_COUNTRY()),
    )
    return [risk for applies, risk in checks if applies]


def _manual_review_reasons(rules: Rules, proposal: Proposal, facts: Facts) -> list[Text]:
    reasons: list[Text] = []
    is_named_code = proposal.remedy == Remedy.DISCOUNT and proposal.reason != Category.OTHER
    category = proposal.reason if is_named_code else proposal.category
    if category and category not in rules.automatic_categories:
        reasons.append(Reason.CATEGORY_NOT_AUTOMATIC(category=category.label))
    if facts.lacks_purchase:
        reasons.append(Reason.NO_PURCHASE())
    if proposal.remedy == Remedy.DISCOUNT and facts.kind_total:
        reasons.append(Reason.SECOND_CODE())
    if proposal.category and not (facts.has_shipped or rules.refunds_before_shipping):
        reasons.append(Reason.NOT_SHIPPED())
    is_not_lost = facts.days_waiting is not None and facts.days_waiting < rules.lost_after_days
    if proposal.category == Category.LATE and proposal.goods and is_not_lost:
        reasons.append(Reason.MAY_STILL_ARRIVE())  # Else "late" would be a way round the wait.
    if too_old := _age_reason(rules, proposal, facts):
        reasons.append(too_old)
    if not facts.model_is_granted:
        reasons.append(Reason.OTHER_MODEL())
    return reasons


def _age_reason(rules: Rules, proposal: Proposal, facts: Facts) -> Text | None:
    if not proposal.pays or (proposal.is_return and rules.return_days is not None):
        return None  # A return window has checks of its own.
    days = rules.automatic_days if proposal.category else AUTOMATIC_DAYS
    if facts.since_delivery is not None:
        age, too_old = facts.since_delivery.days, Reason.DELIVERED_LONG_AGO
    elif facts.has_arrived is False and facts.days_late is not None:
        age, too_old = facts.days_late, Reason.DUE_LONG_AGO
    elif facts.days_waiting is not None:
        age, too_old = facts.days_waiting, Reason.DUE_LONG_AGO
    elif facts.since_order is not None:
        age, too_old = facts.since_order.days, Reason.PLACED_LONG_AGO
    else:
        # Only a refund needs a date: it pays without goods coming back or an order being stopped.
        return Reason.NO_DATE() if proposal.category else None
    return too_old(days=days) if age > days else None


def _claim(rules: Rules, proposal: Proposal) -> Category | None:
    """The reason that the store must back up. A return's counts only where it changes anything."""
    is_idle = proposal.is_return and not (rules.reasons or rules.return_fee)
    return proposal.category or (None if is_idle else proposal.reason)


def _category_mismatch(category: Category | None, facts: Facts) -> Text | None:
    """Where the store's record contradicts the stated reason, or cannot back it up."""
    late = facts.days_late
    match category:
        case Category.DAMAGED | Category.WRONG_ITEM if facts.has_arrived is False:
            return Reason.NOT_DELIVERED()
        case Category.DAMAGED | Category.WRONG_ITEM if not facts.has_arrived and (late or 0) < 0:
            return Reason.NOT_DUE()
        case Category.NOT_RECEIVED if facts.has_arrived:
            return Reason.DELIVERED()
        case Category.NOT_RECEIVED if facts.days_waiting is not None:
            return None  # It waits until the parcel counts as lost.
        case Category.NOT_RECEIVED | Category.LATE if late is None or facts.has_arrived is None:
            return Reason.LATENESS_UNKNOWN()
        case Category.NOT_RECEIVED | Category.LATE if (late or 0) <= 0:
            return Reason.ON_TIME() if facts.has_arrived else Reason.NOT_OVERDUE()
    return None


def _exceeded_limits(rules: Rules, proposal: Proposal, facts: Facts) -> list[Text]:
    value, currency = proposal.value.minor, proposal.value.currency
    if not value:
        return _exceeded_call_limits(rules, facts) if proposal.kind.startswith("tool:") else []
    if (limits := rules.limits.get(currency)) is None:
        return [Reason.NO_LIMIT(currency=currency)]
    return [
        over(total=Money(so_far + value, currency), limit=Money(limit, currency))
        for over, so_far, limit in (
            (Reason.OVER_KIND_LIMIT, facts.kind_total, limits.by_kind.get(proposal.kind)),
            (Reason.OVER_ORDER_LIMIT, facts.order_total, limits.per_order),
            (Reason.OVER_CUSTOMER_LIMIT, facts.customer_total, limits.per_customer),
            (Reason.OVER_DAY_LIMIT, facts.day_total, limits.per_day),
        )
        if limit is not None and so_far + value > limit
    ]


def _exceeded_call_limits(rules: Rules, facts: Facts) -> list[Text]:
    return [
        over(total=so_far + 1, limit=limit)
        for over, so_far, limit in (
            (Reason.OVER_CUSTOMER_USES, facts.customer_count, rules.tool_calls_per_customer),
            (Reason.OVER_DAY_USES, facts.day_count, rules.tool_calls_per_day),
        )
        if so_far >= limit
    ]


def _two_approver_reason(rules: Rules, value: Money, facts: Facts) -> Text | None:
    if not (rules.two_approvers_above and value.minor):
        return None
    if (above := rules.two_approvers_above.get(value.currency)) is None:
        return Reason.TWO_APPROVERS_NO_AMOUNT(currency=value.currency)
    if facts.order_total + value.minor > above:
        return Reason.TWO_APPROVERS(amount=Money(above, value.currency))
    return None
