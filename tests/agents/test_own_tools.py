from types import SimpleNamespace
from uuid import UUID

import pytest

from agents.tools import boundary
from tests.simulators.models import call
from tests.support.records import ALICE, BOB

PAUSE = call("pause_box", months=2)


def add(shop, backend, *replies, **fields):
    body = {"definition": backend.definition(**fields), "authorization": "Bearer hush"}
    shop.api.send("POST", "/tools", body)
    return shop.script(*replies, tools=("pause_box",))


def approved(shop):
    [action] = shop.api.actions(shop.api.say("Pause my box"))
    assert shop.api.answer(action, "confirm")["state"] == "awaiting_staff"
    return shop.api.answer(action, "approve")


def test_a_read_carries_the_verified_customer_and_only_valid_arguments(shop, backend):
    wrong = call("pause_box", months=2, email=BOB), call("pause_box", months="many")
    script = add(shop, backend, *wrong, PAUSE, only_reads=True)
    shop.api.say("Points?")
    [sent] = backend.calls
    assert (sent.body, sent.headers["Makegood-Customer"]) == ({"months": 2}, ALICE)
    assert (sent.headers["Authorization"], "120" in script.requests[-1].results[-1]) == (
        "Bearer hush",
        True,
    )
    script.replies.append(PAUSE)
    shop.api.say("Points?", email=None)
    assert len(backend.calls) == 1
    assert "hush" not in str([shop.api.get("/tools"), shop.desk().get("tools/pause_box/").text])


@pytest.mark.parametrize(("has_read_back", "state"), [(False, "sent"), (True, "verified")])
def test_a_write_waits_for_approval_and_is_verified_only_by_a_read_back(
    shop, backend, has_read_back, state
):
    add(shop, backend, PAUSE, read_back_url=f"{backend.address}/status" if has_read_back else None)
    shop.api.reaches(action := approved(shop), state)
    assert [sent.headers["Makegood-Customer"] for sent in backend.calls] == [ALICE]
    assert ("verified" in shop.api.get(f"/actions/{action['id']}")["status"]) == has_read_back


@pytest.mark.parametrize(("status", "state"), [(500, "unknown"), (422, "failed")])
def test_a_write_in_doubt_is_not_sent_again(shop, backend, status, state):
    add(shop, backend, PAUSE)
    backend.statuses.append(status)
    shop.api.reaches(action := approved(shop), state)
    shop.pass_send_deadlines()
    assert (shop.advance(SimpleNamespace(id=UUID(action["id"]))).state, len(backend.calls)) == (
        state,
        1,
    )


def test_an_approval_does_not_follow_a_tool_that_has_changed(shop, backend):
    add(shop, backend, PAUSE)
    [action] = shop.api.actions(shop.api.say("Pause my box"))
    shop.api.answer(action, "confirm")
    shop.api.send(
        "POST", "/tools", {"definition": backend.definition(url=f"{backend.address}/tool?v=2")}
    )
    shop.api.reaches(shop.api.answer(action, "approve"), "withdrawn")
    assert backend.calls == []


def test_a_saved_secret_is_not_sent_to_another_site(shop, backend):
    add(shop, backend)
    moved = backend.definition(url=f"{shop.models.address}/tool")
    assert (
        "give its Authorization header again" in shop.api.post("/tools", {"definition": moved}).text
    )


def test_the_test_calls_it_as_a_test_and_names_a_failure(shop, backend):
    add(shop, backend)
    trial = {"arguments": {"months": "3"}, "email": ALICE}
    assert shop.api.send("POST", "/tools/pause_box/test", trial) == {"answer": {"points": 120}}
    assert (backend.calls[0].body, backend.calls[0].headers["Makegood-Test"]) == (
        {"months": 3},
        "true",
    )
    backend.statuses.append(401)
    assert "HTTP 401" in shop.api.post("/tools/pause_box/test", trial).text


def test_an_approval_does_not_pass_to_another_tool_of_the_same_name(shop, backend):
    add(shop, backend, PAUSE)
    [action] = shop.api.actions(shop.api.say("Pause my box"))
    shop.api.answer(action, "confirm")
    shop.publish()
    shop.api.send("DELETE", "/tools/pause_box")
    add(shop, backend)
    shop.api.reaches(shop.api.answer(action, "approve"), "withdrawn")
    assert backend.calls == []


def test_a_long_answer_of_any_shape_keeps_its_start():
    assert "sku-0" in boundary.cut({"answer": {f"sku-{n}": n for n in range(600)}})["answer"]


def test_a_true_sentence_about_its_draft_is_not_held_back(shop, backend):
    said = "I've drafted the cancellation of your subscription."
    add(shop, backend, PAUSE, said, title="Cancel subscription")
    assert shop.api.say("Cancel my box")["reply"] == said


def test_another_tool_under_the_same_name_is_not_automatic(shop, backend):
    add(shop, backend)
    shop.set_policy(authority={"tool:pause_box": "automatic"})
    shop.api.send("POST", "/tools", {"definition": backend.definition(url=f"{backend.address}/2")})
    assert shop.api.get("/agents/support/policy")["authority"] == {"tool:pause_box": "ask_staff"}
