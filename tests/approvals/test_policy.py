import pytest

from approvals.policy import Category, Facts, Limits, Proposal, Rules, Ruling, decide
from stores.money import Money

RULES = Rules(
    authority={"refund": "automatic"},
    limits={"USD": Limits(per_order=100_00, per_customer=200_00, per_day=1000_00)},
)


def verdict(rules=RULES, minor=50_00, currency="USD", category="damaged", itemised=True, **facts):
    proposal = Proposal("refund", Money(minor, currency), Category(category), itemised)
    return decide(rules, proposal, Facts(**facts))


def test_a_refund_that_exactly_meets_every_limit_is_allowed():
    totals = {"order_total": 50_00, "customer_total": 150_00, "day_total": 950_00}
    assert verdict(**totals).ruling == Ruling.ALLOW


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"rules": Rules()}, "only drafts"),
        ({"minor": 100_01}, "order's refunds to $100.01, over the automatic limit of $100.00"),
        ({"order_total": 50_01}, "this order's"),
        ({"customer_total": 150_01}, "30 days"),
        ({"day_total": 950_01}, "24 hours"),
        ({"currency": "EUR"}, "no automatic limit in EUR"),
        ({"category": "changed_mind"}, "Changed mind"),
        ({"itemised": False}, "bare amount"),
        ({"disputed": True}, "disputed"),
        ({"repeat": True}, "same thing"),
        ({"doubt": True}, "closed in doubt"),
        ({"model_is_granted": False}, "another model"),
    ],
)
def test_what_goes_to_staff_says_why(change, reason):
    found = verdict(**change)
    assert found.ruling == Ruling.ASK_STAFF
    assert [reason in given for given in found.reasons] == [True]


def test_a_kind_that_is_off_is_denied():
    assert verdict(Rules(authority={"refund": "off"})).ruling == Ruling.DENY
