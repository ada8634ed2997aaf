"""The policy: a pure function of the rules, the proposal and the facts."""

from dataclasses import dataclass
from enum import IntEnum, StrEnum

from pydantic import BaseModel, ConfigDict, Field

from stores.money import Money


class Category(StrEnum):
    DAMAGED = "damaged"
    WRONG_ITEM = "wrong_item"
    NOT_RECEIVED = "not_received"
    LATE = "late"
    CHANGED_MIND = "changed_mind"
    OTHER = "other"

    @property
    def label(self) -> str:
        return self.replace("_", " ").capitalize()


class Authority(StrEnum):
    OFF = "off"
    ASK_STAFF = "ask_staff"
    AUTOMATIC = "automatic"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Limits(Frozen):
    """Running totals, in minor units, up to which no person is needed."""

    per_order: int | None = Field(None, ge=0)
    per_customer: int = Field(ge=0)  # Over 30 days.
    per_day: int | None = Field(None, ge=0)  # For the whole tenant, over 24 hours.


class Rules(Frozen):
    """As they stand here, an agent only drafts."""

    authority: dict[str, Authority] = {}  # By kind of action.
    limits: dict[str, Limits] = {}  # By currency.
    automatic_categories: frozenset[Category] = frozenset(Category) - {Category.CHANGED_MIND}
    confirm_hours: int = Field(24, ge=1)
    decide_working_days: int = Field(3, ge=1)


@dataclass(frozen=True)
class Proposal:
    kind: str
    value: Money
    category: Category
    itemised: bool


@dataclass(frozen=True)
class Facts:
    """The totals leave the proposal itself out."""

    order_total: int = 0
    customer_total: int = 0
    day_total: int = 0
    disputed: bool = False
    repeat: bool = False
    doubt: bool = False
    model_is_granted: bool = True


class Ruling(IntEnum):
    """In rising strictness."""

    ALLOW = 0
    ASK_STAFF = 1
    DENY = 2


@dataclass(frozen=True)
class Verdict:
    ruling: Ruling
    reasons: tuple[str, ...]


def decide(rules: Rules, proposal: Proposal, facts: Facts) -> Verdict:
    authority = rules.authority.get(proposal.kind, Authority.ASK_STAFF)
    if authority == Authority.OFF:
        return Verdict(Ruling.DENY, ("The policy does not offer this in chat.",))
    reasons = [
        reason
        for applies, reason in (
            (facts.disputed, "The payment is disputed."),
            (facts.repeat, "The same thing was paid in the last 30 days."),
            (
                facts.doubt,
                "An earlier refund of this order was closed in doubt, and may yet be paid.",
            ),
            (not proposal.itemised, "It is a bare amount, with no items behind it."),
        )
        if applies
    ]
    if authority == Authority.ASK_STAFF:
        reasons.insert(0, "This agent only drafts, so a person decides each request.")
    else:
        reasons = _past_limits(rules, proposal.value, facts) + reasons
        if proposal.category not in rules.automatic_categories:
            reasons.append(f"The reason “{proposal.category.label}” is never automatic.")
        if not facts.model_is_granted:
            reasons.append("Automatic actions were granted to another model than this one.")
    if reasons:
        return Verdict(Ruling.ASK_STAFF, tuple(reasons))
    return Verdict(Ruling.ALLOW, ("It is within the automatic limits.",))


def _past_limits(rules: Rules, value: Money, facts: Facts) -> list[str]:
    if (limits := rules.limits.get(value.currency)) is None:
        return [f"The policy has no automatic limit in {value.currency}."]
    return [
        f"It brings {whose} to {Money(so_far + value.minor, value.currency)}, "
        f"over the automatic limit of {Money(limit, value.currency)}."
        for whose, so_far, limit in (
            ("this order's refunds", facts.order_total, limits.per_order),
            ("this customer's refunds in 30 days", facts.customer_total, limits.per_customer),
            ("the shop's refunds in 24 hours", facts.day_total, limits.per_day),
        )
        if limit is not None and so_far + value.minor > limit
    ]
