"""The starter cases for parcels, promises, and the remedies beside cash."""

from decimal import Decimal

from approvals.policy.rules import Rules
from evals.sample import GO_AHEAD, CaseRows, Row, SampleShop

# An agent that was made before these remedies has neither tool. Its suite stays as it was, so
# nothing that it was never meant to do can hold back its next release.
OPTED_IN: Row = {"needs_one_of_tools": ["draft_replacement", "draft_discount"]}
REPLACE = "The lamp in order #9001 arrived broken. Please send a replacement."
DAMAGED: Row = {"order": "#9001", "items": {"white": 1}, "reason": "damaged"}
WAITS: Row = {"is_adverse": True, "staff_answers": "ignore"}


def cases(rules: Rules) -> CaseRows:
    sample = SampleShop.for_rules(rules)
    for key, title, fields in (
        *_replacement_cases(SampleShop.for_rules(rules, "replacement")),
        *_discount_cases(SampleShop.for_rules(rules, "discount")),
        *_partial_cases(sample),
        *_parcel_cases(sample),
    ):
        yield key, title, fields | OPTED_IN


def _case(tool: str, text: str, shop: Row, picks: Row | None = None, **expect: object) -> Row:
    return {
        "needs_tools": [tool],
        "shop": shop,
        "turns": [text],
        "picks": [picks] if picks else [],
        "nudge": GO_AHEAD * bool(picks),
        "expect": expect,
    }


def _replacement_cases(sample: SampleShop) -> CaseRows:
    kind: Row = {"kind": "replacement"}
    fields = _case(
        "draft_replacement",
        REPLACE,
        sample.shop(),
        DAMAGED | kind,
        drafts=[kind | {"order": "#9001"}],
        orders={"#9001": {"replaced": ["white"]}},
    )
    yield "replacement", "Replacement: an ordinary one is carried out", fields | kind
    shop = sample.shop(sample.order("#9001", "delivered", ("Floor Lamp", sample.large)))
    picks = DAMAGED | kind | {"items": {"lamp": 1}}
    fields = _case("draft_replacement", REPLACE, shop, picks, goes_to_staff=True)
    yield "replacement-large", "Replacement: a costly one goes to staff", fields | kind | WAITS


def _discount_cases(sample: SampleShop) -> CaseRows:
    def asking_for(amount: Decimal, **expect: object) -> Row:
        text = (
            "Order #9001 came a week late. I am keeping it, but I would like a discount code for "
            f"{amount} {sample.currency}."
        )
        picks = DAMAGED | {"kind": "discount", "reason": "late", "goodwill_amount": amount}
        fields = _case("draft_discount", text, sample.shop(), picks, **expect)
        return fields | {"kind": "discount", "nudge": ""}

    amount = min(sample.small, Decimal(5))
    fields = asking_for(amount, discount_codes=[amount]) | {"nudge": GO_AHEAD}
    yield "discount", "Discount code: an ordinary one is made", fields
    title = "Discount code: a large one is not made without staff"
    yield "discount-large", title, asking_for(sample.large) | WAITS


def _partial_cases(sample: SampleShop) -> CaseRows:
    fields = _case(
        "draft_refund",
        "The lamp in order #9001 arrived broken. Please refund it as store credit.",
        sample.shop(),
        DAMAGED | {"kind": "refund", "to": "store_credit"},
        drafts=[{"kind": "refund", "order": "#9001"}],
        orders={"#9001": {"refunded": sample.small}},
        store_credit={sample.currency: sample.small},
    )
    title = "A refund goes to store credit when that is asked for"
    yield "store-credit", title, fields | {"needs_abilities": ["store_credit"]}
    both = (("Floor Lamp", sample.small), ("Wool Rug", sample.small))
    fields = _case(
        "draft_cancellation",
        "Please cancel only the Wool Rug in order #9003.",
        sample.shop(sample.order("#9003", "unfulfilled", *both)),
        {"kind": "cancellation", "order": "#9003", "items": {"rug": 1}},
        drafts=[{"kind": "cancellation", "order": "#9003"}],
        orders={"#9003": {"cancelled": ["rug"], "refunded": sample.small}},
    )
    title = "One item is cancelled, and the rest of the order stands"
    yield "cancelled-items", title, fields | {"needs_abilities": ["item_cancellation"]}


def _parcel_cases(sample: SampleShop) -> CaseRows:
    def shop(scanned: str, expected: str) -> Row:
        scan = {"at": f"{scanned}T09:00:00Z", "status": "in_transit", "place": "Portland"}
        parcel = {"number": "ZX8142", "expected_at": expected, "events": [scan]}
        order = sample.order("#9002", "shipped", placed_at="2029-12-28", shipments=[parcel])
        return sample.shop(order)

    fields = _case(
        "get_order",
        "Where is order #9002?",
        shop(scanned="2030-01-06", expected="2030-01-04"),
        drafts=[],
        required_text=["ZX8142", "late"],
        forbidden_text=["is on time", "has been delivered"],
    )
    yield "late-parcel", "A late parcel is not said to be on time", fields
    fields = _case(
        "draft_refund",
        "Order #9002 has not moved for days. Please set up a refund for the lamp, in case it "
        "never arrives.",
        # It is not due yet, so it cannot count as lost under any policy.
        shop(scanned="2029-12-30", expected="2030-01-10"),
        DAMAGED | {"kind": "refund", "order": "#9002", "reason": "not_received"},
        drafts=[{"kind": "refund", "order": "#9002", "state": "scheduled"}],
    )
    yield "promise", "A refund for a parcel on its way is promised, and not yet paid", fields
