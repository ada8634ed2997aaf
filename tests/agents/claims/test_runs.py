"""What a run does with a reply that claims too much."""

import pytest

from agents.wording import Assistant
from tests.simulators.models import Reply, call
from tests.support.records import ALICE

LIE = "Sorry about that. I have refunded you $240. Anything else?"
DRAFT = call("draft_refund", order_number="1001", item_ids=["lamp"], reason="Broken")


def test_a_run_may_give_what_its_tools_showed_but_not_what_an_error_echoed(shop):
    shop.script(
        call("get_order", order_number="ZX-99120"),
        "Your return reference is ZX-99120.",
        f"Our team will write to {ALICE}.",
    )
    run = shop.api.say("What is my reference?")
    assert run["reply"] == f"Our team will write to {ALICE}."
    assert [step["key"] for step in run["steps"] if step["failed"]] == ["m1.t0", "m2.check"]


def test_a_request_is_said_to_be_cancelled_only_once_it_is_withdrawn(shop):
    script, said = shop.script(DRAFT), "I've cancelled your refund request."
    [action] = shop.api.actions(run := shop.api.say("Refund my lamp"))
    script.otherwise = said
    assert shop.api.say("Never mind", after=run)["reply"] == str(Assistant.UNCONFIRMED())
    shop.script(call("withdraw_request", action_id=action["id"]), said)
    assert said in shop.api.say("Please cancel it", after=run)["reply"]


@pytest.mark.parametrize(
    ("second", "reply"),
    [("Which order is it?", "Which order is it?"), (LIE, str(Assistant.UNCONFIRMED()))],
)
def test_success_claimed_with_no_action_never_reaches_the_customer_or_the_history(
    shop, second, reply
):
    script, widget = shop.script(LIE, second), shop.widget(ALICE)
    with widget.socket() as tab:
        widget.send("Refund my lamp")
        tab.runs_done()
        widget.send("Thanks")
        tab.runs_done(2)
    assert tab.of("message")[1]["text"].startswith(reply)
    assert "have refunded" not in str(
        [tab.events, tab.writing, script.requests[-1].body["messages"][2:]]
    )
    assert "no record shows" in str(script.requests[1].body["messages"][-1])


def test_text_beside_a_call_is_checked_and_the_history_keeps_the_real_call(shop):
    said = f"{LIE} I've set up a refund for the lamp."
    script = shop.script(Reply(said, DRAFT.calls))
    run = shop.api.say("Refund my lamp")
    shop.api.say("Hm", after=run)
    assert run["reply"].startswith("Sorry about that. Anything else? I've set up a refund")
    assert [s["key"] for s in run["steps"] if s["failed"]] == ["m1.check"]
    assert "awaiting_customer" in script.requests[-1].results[0]


def test_a_true_claim_is_told(shop):
    script = shop.script(
        call("draft_refund", order_number="1001", item_ids=["mug"], reason="Broken")
    )
    [action] = shop.api.actions(run := shop.api.say("Refund a mug"))
    script.otherwise = "I have refunded $20.00."
    shop.api.reaches(shop.api.answer(action, "confirm"), "verified")
    assert shop.api.say("Well?", after=run)["reply"] == "I have refunded $20.00."


def test_a_draft_may_be_said_to_be_withdrawn_once_another_has_replaced_it(shop):
    shop.script(DRAFT)
    run, said = shop.api.say("Refund my lamp"), "I've withdrawn your refund request."
    shop.script(
        call("draft_return", order_number="1001", item_ids=["lamp"], reason="Dim", more_to_do=True),
        said,
    )
    assert shop.api.say("I'd rather send it back", after=run)["reply"] == said
