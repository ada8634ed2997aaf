"""Which record bears out which claim."""

import pytest

from agents.claims.evidence import action_fact, order_facts
from tests.agents.claims.checks import held, refund


@pytest.mark.parametrize(
    ("text", "state", "passes"),
    [
        ("I have refunded $20.00 on order #1001.", "verified", True),
        ("I have refunded $200.00 on order #1001.", "verified", False),
        ("I have refunded $20.00 on order #1002.", "verified", False),
        ("I have refunded $20.00 on order #1001.", "awaiting_customer", False),
        ("I have refunded $20.00 on order #1001.", "failed", False),
        ("I have refunded you 240 dollars.", "verified", False),
        ("I have refunded €20,00.", "verified", True),
        ("Bestellung 1002 wurde erstattet.", "verified", False),
        ("تم رد مبلغ ٢٠ دولارًا.", "verified", True),
        ("تم رد مبلغ ٣٠ دولارًا.", "verified", False),
        ("I have drafted a refund for order #1001.", "awaiting_customer", True),
        ("I have drafted a refund of $200.", "awaiting_customer", False),
        ("Your refund has been approved.", "awaiting_staff", False),
        ("Your refund has been approved.", "pending", True),
        ("I've cancelled your refund request.", "awaiting_staff", False),
        ("I've cancelled your refund request.", "verified", False),
        ("I've cancelled your refund request.", "withdrawn", True),
    ],
)
def test_a_claim_must_match_the_records_order_amount_and_state(text, state, passes, either_way):
    assert (held(text, refund(state)) == []) == passes


def test_an_earlier_request_does_not_vouch_for_an_open_one():
    assert held("Your refund has been issued.", refund("verified"), refund("awaiting_staff"))
    assert held("I've withdrawn your refund request.", refund("withdrawn"), refund("approved"))


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("Order 1001 was refunded.", True),
        ("The $20.00 was refunded in May.", True),
        ("I've checked order 1001, and it was refunded.", True),
        ("Your refund has been issued.", False),
        ("I have refunded order 1001.", False),
        ("Your refund of $20.00 went out on 3 May.", True),
        ("Your refund of $35.00 went out on 3 May.", False),
        ("We refunded $20.00 in May, so you should have it by now.", True),
        ("J'ai regardé, et les 20 € ont été remboursés.", True),
        ("Am 3. Mai habe ich Ihnen 20 € erstattet.", True),
        ("Ich habe die Bestellung 1001 vom 3. Mai erstattet.", False),
        ("I refunded order 1001, which you placed on 3 May.", False),
    ],
)
def test_an_orders_record_shows_its_past_and_no_new_effect(text, passes):
    facts = order_facts({"number": "1001", "status": "delivered", "refunded": "20.00"})
    assert (held(text, *facts) == []) == passes


def test_a_tenants_own_tool_shows_only_what_its_title_speaks_of():
    fact = action_fact("tool", "", "verified", "0", "Cancel your subscription")
    false = "I have cancelled order #1002. I have updated your address."
    assert "".join(held(f"{false} It has been cancelled.", fact)) == false


@pytest.mark.parametrize(
    "text",
    [
        "Bitte bestätigen Sie unten.",
        "I've prepared the same four upgrades with the $71.96 difference on your gift card.",
    ],
)
def test_a_request_that_names_no_kind_may_be_any_that_is_open(text):
    waiting = action_fact("exchange", "1001", "awaiting_customer", "-71.96")
    assert held(text, waiting, trusted="-71.96") == []


def test_a_finished_request_does_not_bear_out_a_new_one_of_another_kind():
    assert held("I've drafted the change of payment method.", refund("verified"))


def test_a_promise_is_not_yet_on_its_way():
    text = "Your refund is on its way."
    assert (held(text, refund("scheduled")), held(text, refund("approved"))) == ([text], [])


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("Price difference: $20.00 back to you", True),
        ("The total refund amount for everything you returned is $20.00.", True),
        ("Price difference: $25.00 back to you", False),
        ("The total refund is $20.00, and it has landed on your card.", False),
        ("The price difference of $20.00 has been refunded.", False),
    ],
)
def test_what_a_return_will_refund_may_be_quoted_but_not_called_paid(text, passes):
    assert (held(text, action_fact("return", "1001", "verified", "20.00")) == []) == passes
