from datetime import timedelta

import pytest
from django.db.models import F

from agents.tools.contract import Observation, Shown
from approvals.models import Action, Leg
from runs.models import Step
from tests.simulators.models import call
from tests.support.records import ALICE, BOB, STRIPE_ORDER

DRAFT = call("draft_refund", order_number="1001", item_ids=["lamp"], reason="Broken")


def paid(shop):
    shop.script(call("get_order", order_number="1001"), DRAFT)
    [action] = shop.api.actions(shop.api.say("My <b>lamp</b> broke"))
    shop.api.reaches(shop.api.answer(shop.api.answer(action, "confirm"), "approve"), "verified")
    return action


def test_it_runs_from_the_request_to_the_providers_record(open_shop, stripe):
    shop = open_shop(sandbox=False)
    shop.connect_stripe(stripe, STRIPE_ORDER)
    action = paid(shop)
    receipt, owner = shop.api.get(f"/actions/{action['id']}/receipt"), shop.owner.user.email
    assert (receipt["request"], receipt["arguments"]["item_ids"]) == (
        ["My <b>lamp</b> broke"],
        ["lamp"],
    )
    assert (receipt["shown"][0]["name"], receipt["policy"]["ruling"]) == ("#1001", "Staff decide")
    assert (receipt["confirmation"]["by"], [a["by"] for a in receipt["approvals"]]) == (
        "The customer",
        [owner],
    )
    who = receipt["identities"]
    assert (who["customer"], who["agent_version"], who["policy_owner"], who["credential"][:10]) == (
        ALICE,
        2,
        owner,
        "Stripe key",
    )
    assert (len(receipt["attempts"]), receipt["provider_record"][0]["reference"][:3]) == (1, "re_")
    assert [check["passed"] for check in receipt["checks"]] == [True] * 3
    path = f"approvals/{action['id']}/receipt/"
    assert "My &lt;b&gt;lamp" in shop.desk().get(path).text
    assert shop.desk().get(f"{path}?format=json").json()["digest"] == action["digest"]


BOBS = Observation(result={}, shown=[Shown.of("order", "#2001", "", BOB)]).model_dump_json()


@pytest.mark.parametrize(
    ("tamper", "passed"),
    [
        (lambda: Step.objects.filter(key="m1.t0").update(name="sum_refunds"), [False, True, True]),
        (lambda: Step.objects.filter(key="m1.t0").update(output=BOBS), [True, False, True]),
        (lambda: Leg.objects.update(amount=F("amount") + 1), [True, True, False]),
        (
            lambda: Leg.objects.update(first_sent_at=Action.find().valid_until + timedelta(1)),
            [True, True, False],
        ),
    ],
)
def test_each_check_can_fail(shop, tamper, passed):
    action = paid(shop)
    with shop.scope():
        tamper()
    assert [
        c["passed"] for c in shop.api.get(f"/actions/{action['id']}/receipt")["checks"]
    ] == passed


def test_a_journal_that_is_no_longer_kept_passes_no_check(shop):
    action = paid(shop)
    with shop.scope():
        Step.objects.all().delete()
    checks = shop.api.get(f"/actions/{action['id']}/receipt")["checks"]
    assert [check["name"] for check in checks] == ["Amount and time stayed within the approval"]
