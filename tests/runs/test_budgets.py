import threading

import pytest

from runs.endings import APOLOGY
from tests.simulators.models import Failure, Reply, call

LOOK = ("search_orders", {})


def check_gave_up(shop, run, reason):
    assert (run["status"], run["stop_reason"], run["reply"]) == ("failed", reason, APOLOGY)
    assert shop.api.replies(run)[-1] == APOLOGY
    assert shop.api.events(run, "handoff") == [{"status": "requested"}]
    assert shop.api.get("/usage")["runs"] == 0


@pytest.mark.parametrize(
    ("budgets", "reply", "reason", "calls"),
    [
        ({"model_calls": 3}, Reply(calls=(LOOK,)), "step_budget", 3),
        ({"model_calls": 3}, call("no_such_tool"), "step_budget", 3),
        ({"tool_calls": 4}, Reply(calls=(LOOK,) * 50), "step_budget", 1),
        ({"tokens": 12_000}, Reply(calls=(LOOK,), tokens=(5500, 50)), "token_budget", 2),
        ({"tokens": 100}, Reply("Never asked."), "token_budget", 0),
        ({"cost": "0.00001"}, Reply("Never asked."), "cost_budget", 0),
        (
            {"cost": "0.01", "tokens": 10**9},
            Reply(calls=(LOOK,), tokens=(10**6, 5)),
            "cost_budget",
            1,
        ),
    ],
)
def test_a_run_stops_at_its_budget_tells_the_customer_and_hands_off(
    shop, budgets, reply, reason, calls
):
    script = shop.script(budgets=budgets)
    script.otherwise = reply
    run = shop.api.say("Hi")
    check_gave_up(shop, run, reason)
    assert len(script.requests) == calls
    assert sum(step["kind"] == "tool" for step in run["steps"]) <= budgets.get("tool_calls", 16)


def test_a_model_that_hangs_is_cut_off_and_its_call_is_still_counted(shop):
    shop.script("Warm.")
    shop.api.say("Hi")
    shop.script(Reply("Never.", gate=threading.Event()), budgets={"seconds": 1})
    run = shop.api.say("Hi")
    assert run["stop_reason"] == "time_budget"
    assert [(step["key"], step["failed"]) for step in run["steps"]] == [("m1.x0", True)]
    assert run["usage"]["input_tokens"] > 0


def test_a_run_that_fails_takes_back_its_drafts_unseen(shop):
    lamp = call("draft_refund", order_number="1001", reason="Broken", item_ids=["lamp"])
    shop.script(lamp, budgets={"model_calls": 1})
    run = shop.api.say("Hi")
    assert [action["state"] for action in shop.api.actions(run)] == ["withdrawn"]
    assert shop.api.events(run, "action") == []


def test_no_tool_runs_from_a_response_that_was_cut_off(shop):
    shop.script(Reply(calls=(LOOK,), cut_off=True))
    run = shop.api.say("Hi")
    check_gave_up(shop, run, "model_error")
    assert [step["kind"] for step in run["steps"]] == ["model"]


def test_a_providers_error_text_stays_out_of_the_tenants_view(shop):
    shop.script(Failure(401, {"message": "Incorrect API key provided: sk-te***st"}))
    run = shop.api.say("Hi")
    check_gave_up(shop, run, "model_error")
    assert "401" in str(run["steps"])
    assert "sk-te" not in str(run)
