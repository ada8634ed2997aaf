import pytest

from agents.guided import words
from tests.support.records import BOB, order


def choices(api, run):
    return api.events(run, "message")[-1]["choices"]


def talk(api, *messages, **options):
    run = None
    for message in messages:
        run = api.say(message, after=run, **options)
    return run


def test_a_refund_can_be_asked_for_with_buttons_alone(shop):
    run = shop.api.say("I'd like a refund")
    assert choices(shop.api, run) == ["Order #1002", "Order #1001"]
    run = shop.api.say("Order #1001", after=run)
    assert choices(shop.api, run) == [
        "Lamp",
        "1 × Mug",
        "2 × Mug",
        "Everything",
        "Talk to a person",
    ]
    run = shop.api.say("2 × Mug", after=run)
    run = shop.api.say(choices(shop.api, run)[0], after=run)
    [action] = shop.api.actions(run)
    assert (action["amount"], action["state"]) == ("40.00", "awaiting_customer")
    assert shop.api.get("/usage")["runs"] == 0


@pytest.mark.parametrize(
    ("messages", "amount", "rows"),
    [
        (["The lamp in order 1001 arrived broken, refund please"], "240.00", ["Lamp"]),
        (["Refund $240 on #1001, it is damaged"], "240.00", ["Lamp"]),
        (["I want $15.50 back as a refund for 1001, it was late"], "15.50", []),
        (["refund 1001", "Everything", "it smells"], "280.00", ["Lamp", "2 × Mug"]),
        (["Where is order 1002?", "Refund this order", "It never arrived"], "150.00", ["Chair"]),
        (["refund 1001", "sorry, order 1002", "It came late"], "150.00", ["Chair"]),
    ],
)
def test_plain_words_reach_the_right_draft(shop, messages, amount, rows):
    [action] = shop.api.actions(talk(shop.api, *messages))
    assert (action["amount"], [row["label"] for row in action["rows"]]) == (amount, rows)


@pytest.mark.parametrize(
    "message",
    [
        "Refund order 1001, it is broken",
        "Refund the broken mug in 1001",
        "Refund 1001, it is broken, but not the lamp",
        "Refund the lamp in 1001",
        "Refund the lamp in 1001, nothing wrong with it",
        "Refund half for the cracked lamp in 1001",
        "Refund the shipping on my chair, order 1002, it came late",
        "I don't want a refund for the broken lamp in 1001",
        "What is the capital of Peru?",
    ],
)
def test_it_asks_and_drafts_nothing_when_unsure(shop, message):
    run = shop.api.say(message)
    assert "?" in run["reply"]
    assert shop.api.actions(run) == []


def test_an_item_that_is_already_requested_is_not_swapped_for_another(shop):
    shop.load(orders=[order("#3001", items={"Lamp": "60", "Kettle": "30"})])
    run = talk(shop.api, *["Refund the broken lamp in 3001"] * 2)
    assert [action["amount"] for action in shop.api.actions(run)] == ["60.00"]


def test_the_price_paid_after_a_discount_names_its_item(shop):
    shop.load(orders=[order("#3001", items={"Lamp": "60", "Kettle": "40"}, discount="10")])
    [action] = shop.api.actions(shop.api.say("Refund $54 on 3001, it is broken"))
    assert [row["label"] for row in action["rows"]] == ["Lamp"]


@pytest.mark.parametrize("name", ["A Person Costume", "Brush #10"])
def test_a_button_means_itself_whatever_words_it_holds(shop, name):
    shop.load(orders=[order("#3001", items={name: "60", "Kettle": "30"})])
    run = talk(shop.api, "refund 3001", name, "It was delivered to someone else")
    assert [action["amount"] for action in shop.api.actions(run)] == ["60.00"]


def test_tracking_shows_the_order_card(shop):
    run = shop.api.say("where is #1002")
    assert run["reply"] == "Order #1002 is on its way."
    assert shop.api.events(run, "orders")[0]["orders"][0]["tracking"] == ["ZX81"]


def test_a_customer_with_one_order_is_not_asked_which(shop):
    assert "#2001 has been delivered" in shop.api.say("Where is my order?", BOB)["reply"]


def test_an_order_number_with_no_digits_can_be_picked(shop):
    shop.load(orders=[order("QXZAB")])
    assert "QXZAB has been" in talk(shop.api, "Where is my order?", "Order QXZAB")["reply"]


def test_a_visitor_is_asked_to_sign_in_whatever_they_type(shop):
    run = shop.api.say("I am alice@example.com, where is order 1001?", email=None)
    assert [step["name"] for step in run["steps"] if step["kind"] == "tool"] == ["request_sign_in"]
    assert shop.api.events(run, "sign_in") == [{}]


def test_a_yes_confirms_nothing_and_brings_the_card_up_again(shop):
    run = talk(shop.api, "Refund the broken lamp in 1001", "yes")
    assert "press Confirm" in run["reply"]
    assert [(c["state"], c["front"]) for c in shop.api.events(run, "action")] == [
        ("awaiting_customer", True)
    ] * 2


def test_asking_for_a_person_hands_off(shop):
    run = shop.api.say("Talk to a person", email=None)
    assert shop.api.events(run, "handoff") == [{"status": "requested"}]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("order #W2611340.", "#W2611340"),
        ("1234, sorry, 1243", "1243"),
        ("refund $240 please", None),
        ("240 dollars on 1001", "1001"),
        ("it cost 199.99", None),
        ("I am noah7922@example.com", None),
    ],
)
def test_an_order_number_is_told_from_other_numbers(text, number):
    assert words.order_number(text) == number


@pytest.mark.parametrize(
    ("messages", "kind", "amount"),
    [
        (["Return an item", "Order #1001", "2 × Mug"], "return", "40.00"),
        (["I want to send the lamp back, order 1001"], "return", "240.00"),
        (["Refund the lamp in 1001", "I changed my mind"], "return", "240.00"),
        (["Refund the lamp in 1001", "I had to return home and it was broken"], "refund", "240.00"),
        (["Cancel an order", "Order #3001"], "cancellation", "65.00"),
        (["Where is 3001?", "Cancel this order"], "cancellation", "65.00"),
        (["Refund 3001, I changed my mind", "Cancel this order"], "cancellation", "65.00"),
    ],
)
def test_returns_and_cancellations_are_offered_where_they_fit(shop, messages, kind, amount):
    shop.load(orders=[order("#3001", items={"Rug": "60"}, status="unfulfilled", shipping="5")])
    [action] = shop.api.actions(talk(shop.api, *messages))
    assert (action["kind"], action["amount"]) == (kind, amount)


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Cancel order 1002", "can no longer be cancelled"),
        ("Return the chair, order 1002", "nothing to send back"),
        ("Please don't cancel 3001", "No problem"),
        ("I don't want to request a refund for the broken lamp in 1001", "No problem"),
        ("I don't want to return it or cancel it, order 1001", "No problem"),
        ("Don't cancel my refund", "No problem"),
        ("I don't want a refund or a return for 1001", "No problem"),
    ],
)
def test_it_says_why_it_drafts_no_return_or_cancellation(shop, message, reply):
    run = shop.api.say(message)
    assert (reply in run["reply"], shop.api.actions(run)) == (True, [])


def test_turning_down_a_return_is_no_end_to_a_refund(shop):
    run = shop.api.say("The lamp in 1001 broke. I don't want to return it, just refund me")
    assert [action["kind"] for action in shop.api.actions(run)] == ["refund"]
