"""The menu offers nothing that is then refused, and says why an item is not in its list."""

from dataclasses import fields
from uuid import uuid4

import pytest
from django.db import transaction

from agents import tools as registry
from agents.context import RunBrief
from agents.guided import flows, menu, state
from agents.guided.intents import Intent
from agents.guided.state import MenuState, ToolRequest, Tools
from agents.tools import boundary
from agents.tools.contract import Caller
from approvals.drafting.drafts import Origin
from approvals.policy import mandates
from chat import feed
from chat.pickers import Pick
from tests.agents.guided.test_guided import PERSON, last
from tests.agents.guided.test_pickers import choose
from tests.agents.guided.test_remedies import CREDIT, DAMAGED, complain, unconfirmed
from tests.stores import tills
from tests.support.parcels import parcel, shipped
from tests.support.records import ALICE, HOME, SHIRT, days_ago, order, shirts

NARROWED = {
    "return_days": 1,
    "authority": {"address_change": "off", "item_change": "off"},
    "reasons": {"damaged": {"remedies": ["refund", "return", "exchange", "replacement"]}},
}
# These only start again, or lead where another choice does.
SKIPPED = {*state.FLOW_BUTTONS.values(), state.KEEP_ORDER, state.ADD_ITEM}
SKIPPED |= {"Everything", "2 × Mug", "2 × Shirt", "Another reason"}


class Walk:
    """Presses every button that follows from an order's card, with the real tools and no worker."""

    def __init__(self, shop):
        self.shop, self.conversation, self.results = shop, shop.conversation(), {}
        with shop.scope():
            policy = mandates.current_policy(shop.agent.mandate_id)
        store = shop.store
        self.caller = Caller(shop.id, ALICE, store, is_menu=True, policy=policy)
        with shop.scope():
            usable = registry.usable(registry.FOR_CUSTOMERS, store)
        self.tools = {tool.name: tool for tool in usable}
        self.abilities = flows.abilities_for(usable, policy)

    def call(self, request):
        if (key := repr(request)) not in self.results:
            seen = boundary.prepare(self.tools[request.tool], self.caller, request.arguments)
            if callable(seen):
                agent = self.shop.agent
                origin = Origin(uuid4(), "m1.t0", agent.mandate_id, agent.live_id, "test")
                with self.shop.scope():
                    seen = seen(feed.lock(self.conversation.id), origin)
                    transaction.set_rollback(True)
            self.results[key] = seen.result | {"message": seen.message, "obstacles": seen.obstacles}
        return self.results[key]

    def reply(self, before, *inputs):
        """Also gives whether something was drafted."""
        empty = dict.fromkeys((one.name for one in fields(RunBrief)), ())
        brief = type("Brief", (RunBrief,), {"memo": before.model_dump()})
        brief, used = brief(**empty | {"signed_in": True}), []
        while True:
            try:
                reply = menu.reply_to(brief, inputs, Tools(self.abilities, used))
            except ToolRequest as request:
                used.append((request, self.call(request)))
            else:
                return reply, any("action_id" in result for _request, result in used)

    def refused(self, number):
        """Each path that ends in neither a question nor a draft, with what was said."""
        starts = (Intent.TRACK, *state.ORDER_BUTTONS, Intent.PAYMENT)
        queue = [([one], self.reply(MenuState(intent=one, order=number))[0]) for one in starts]
        seen, found = set(), []
        for path, reply in queue:
            answers = reply.picker.answers if reply.picker else {}
            for choice in set(flows.menu_choices(reply.choices, self.abilities)) - SKIPPED:
                pressed, before = answers.get(choice, choice), reply.menu_state
                after, was_drafted = self.reply(before, pressed)
                # A customer must be able to give the true reason, whatever the answer to it.
                is_reason = isinstance(pressed, Pick) and pressed.reason
                # An item that never arrived has its reason already.
                is_claim = before.asked == "items" and before.picked.category
                if not (was_drafted or after.menu_state.asked or is_reason or is_claim):
                    found.append(([*path, choice], str(after.text)))
                key = after.menu_state.model_dump_json(exclude={"offer": {"action_id"}})
                if key not in seen:
                    seen.add(key)
                    queue.append(([*path, choice], after))
        return found


@pytest.mark.parametrize("rules", [{}, NARROWED], ids=["default", "narrowed"])
@pytest.mark.parametrize("till", ["builtin", "shopify", "woocommerce"], indirect=True)
def test_no_button_is_refused_on_any_store(till, rules):
    shop = till.shop
    till.stock(SHIRT)
    waiting = {"status": "unfulfilled", "address": HOME}
    for number, facts in (("#1", {}), ("#2", {}), ("#3", waiting), ("#4", waiting)):
        till.sell(shirts(number, **facts))
    shop.set_policy(**rules)
    for number, units in (("#2", 2), ("#4", 1)):
        shop.confirm(shop.draft(*["Shirt"] * units, order=number))
    walk = Walk(shop)
    assert [one for number in "1234" for one in walk.refused(f"#{number}")] == []
    assert any("action_id" in result for result in walk.results.values())


@pytest.fixture
def till(request):
    return tills.open_till(request)


def test_no_button_is_refused_on_an_awkward_order(still_shop):
    sold_out = SHIRT | {"variants": [one | {"available": False} for one in SHIRT["variants"]]}
    dates = [{"date": days_ago(-n)[:10], "service": "Post", "fee": "0"} for n in (3, 4)]
    here = parcel(status="delivered", number="JD0147", item_ids=["lamp"])
    orders = [
        shirts("#1"),
        shipped("#2", here, parcel(-2, item_ids=["mug", "mug"])),
        shipped("#3", here),
        order("#4", status="unfulfilled", delivery_options=dates, delivery_date=dates[0]["date"]),
        shipped("#5", parcel(2), delivery_options=dates[:1], delivery_date=dates[0]["date"]),
        order("#6", items={"Rug": "60", "Peg": "2"}, status="unfulfilled", payments=[]),
        order("#7", status="cancelled"),
    ]
    still_shop.load(orders=orders, products=[sold_out])
    still_shop.set_policy(excluded_items=["Mug"])
    walk = Walk(still_shop)
    assert [one for row in orders for one in walk.refused(row["number"])] == []


def test_the_list_says_why_it_lacks_an_item(shop):
    shop.load(orders=[order("#3001", items={"Lamp": "9", "Mug": ("5", 2), "Hat": "7", "Pin": "0"})])
    shop.set_policy(excluded_items=["Hat"])
    shop.confirm(shop.draft("Lamp", "Mug", order="#3001"))
    used_up = "Already refunded, replaced, returned or part of an open request: Lamp, 1 × Mug."
    for wish, why, offered in (
        ("Refund 3001", "Pin: Nothing was paid for that", ["Mug", "Hat"]),
        ("Return an item from 3001", "Hat cannot be returned or exchanged.", ["Mug", "Pin"]),
    ):
        told = last(shop.api, shop.api.say(wish))
        assert f"{used_up}\n{why}" in told["text"]
        assert [item["name"] for item in told["picker"]["items"]] == offered


def test_a_return_that_is_too_late_is_told_at_once_and_leaves_a_way_on(shop):
    shop.set_policy(return_days=1)
    told = last(shop.api, shop.api.say("Return an item from 1001"))
    assert told["text"] == "Items can be sent back for 1 day after delivery."
    assert told["choices"] == ["Refund this order", "Choose another order", PERSON]


def test_the_customers_own_unconfirmed_card_hides_no_other_remedy(shop):
    run = complain(shop, "Lamp", DAMAGED, "Send a replacement instead")
    choose(shop, run, CREDIT)
    assert unconfirmed(shop) == [("refund", "store_credit", ["lamp"])]
