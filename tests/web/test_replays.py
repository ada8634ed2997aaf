"""A decision binds to what its maker saw, by whichever way it comes."""

import pytest

from tests.support.records import LAMP_ORDER, charge, refund
from tests.support.waiting import until


def by_api(shop, action, verb, **more):
    body = {"digest": action["digest"]} | more
    return shop.api.post(f"/actions/{action['id']}/{verb}", body).status_code


def by_desk(shop, action, verb, **more):
    form = {"digest": action["digest"], "decision": verb, "note": "Seen"} | more
    status = shop.desk().post(f"approvals/{action['id']}/decide/", **form).status_code
    return 200 if status == 302 else status


def back_with_staff(shop, action):
    def returned():
        now = shop.api.get(f"/actions/{action['id']}")
        return now["state"] == "awaiting_staff" and now["reasons"] != action["reasons"] and now

    return until(returned)


@pytest.fixture
def waiting(open_shop):
    shop = open_shop(automatic=None)
    return shop, shop.api.get(f"/actions/{shop.confirm(shop.draft('mug', 'mug')).id}")


@pytest.mark.parametrize("decide", [by_api, by_desk])
def test_no_decision_from_before_an_action_came_back_is_taken(waiting, decide):
    shop, seen = waiting
    shop.load(orders=[LAMP_ORDER | {"payments": [charge("280"), refund("40")]}])
    assert decide(shop, seen, "approve") == 200
    returned = back_with_staff(shop, seen)
    replayed = [decide(shop, seen, verb) for verb in ("approve", "reject", "handled")]
    assert [*replayed, decide(shop, seen, "reduce", amount="30")] == [409] * 4
    assert shop.refunds() == ["40.00"]

    assert decide(shop, returned, "approve") == 200
    shop.api.reaches(seen, "verified")
    assert shop.refunds() == ["40.00", "40.00"]


def test_an_approval_given_without_sight_of_a_colleagues_refund_is_asked_for_again(waiting):
    shop, seen = waiting
    colleagues = shop.approve(shop.confirm(shop.draft(amount="40")))
    shop.api.reaches({"id": colleagues.id}, "verified")
    assert by_api(shop, seen, "approve") == 200
    returned = back_with_staff(shop, seen)
    assert ("items are unknown" in returned["reasons"][0], shop.refunds()) == (True, ["40.00"])


def test_a_digest_that_was_read_before_an_outside_refund_approves_nothing(open_shop):
    shop = open_shop(automatic=None)
    seen = shop.api.get(f"/actions/{shop.draft('mug').id}")
    shop.load(orders=[LAMP_ORDER | {"payments": [charge("280"), refund("20")]}])
    confirmed = shop.api.answer(seen, "confirm")
    assert [by_api(shop, one, "approve") for one in (seen, confirmed)] == [409, 200]
