"""What a customer is shown of an order whose payment failed."""

from datetime import UTC
from types import SimpleNamespace

import pytest

from agents.guided import orders as guided
from agents.guided import tracking
from agents.guided.state import Abilities, Tools
from agents.tools import order_views
from approvals.policy.rules import Rules
from tests.simulators.woocommerce.baskets import Basket
from web.widget.ui_strings import UI_STRINGS


@pytest.mark.parametrize(
    ("status", "label", "told"),
    [
        (
            "failed",
            "Payment failed",
            "The payment for order {} failed, so it has not been shipped.",
        ),
        ("processing", "Being prepared", "Order {} has not been shipped yet."),
    ],
)
def test_a_failed_payment_is_not_shown_as_being_prepared(
    real_shop, open_woocommerce, status, label, told
):
    number = real_shop.connect(open_woocommerce()).sell(Basket({"Mug": 1}, status=status))
    order = real_shop.store.order(number)
    assert UI_STRINGS[order_views.order_card(order, UTC)["status"]] == label
    result = order_views.summary(order, UTC) | {"items": [], "can_be_sent_back": False}
    result |= {"left_to_refund": "0", "shipping_refundable": False}
    tools = Tools(Abilities(frozenset(), {}, Rules(), {}), ())
    reply = tracking.reply_for(SimpleNamespace(requests=()), result, tools)
    assert str(reply.text) == told.format(number)
    [option] = guided._ask_for_order(
        "Which?", [result], guided.MenuState(), has_more=False
    ).picker.orders
    assert UI_STRINGS[option.status] == label
    action = real_shop.request("cancellation", order_number=number, reason="No longer wanted")
    assert str(action.parsed_summary.differences[0].before) == label
