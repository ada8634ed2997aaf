"""Statements that wait for the next round trip behave as if they had been sent at once."""

from contextlib import suppress

import pytest
from django.db import IntegrityError, InternalError, connection, transaction

from chat import identity
from chat.models import Customer
from tests.support.waiting import at_once


def emails(shop):
    with shop.scope():
        return sorted(Customer.objects.values_list("email", flat=True))


def test_a_write_is_seen_by_the_next_query_and_its_text_stays_text(still_shop):
    name = "100% '); DROP TABLE x; -- %s \\ é"
    with still_shop.scope():
        Customer(email="a@x.example", name=name).save()
        assert connection.waiting
        assert [found.name for found in Customer.where("name LIKE %s", "100%")] == [name]


@pytest.mark.parametrize("was_sent", [False, True])
def test_a_block_that_raises_loses_its_own_writes_and_no_others(still_shop, was_sent):
    with still_shop.scope():
        Customer(email="before@x.example").save()
        with pytest.raises(ZeroDivisionError), transaction.atomic():  # noqa: PT012
            Customer(email="inside@x.example").save()
            if was_sent:
                Customer.objects.count()
            Customer(email="also@x.example").save()
            _ = 1 / 0
        Customer(email="after@x.example").save()
    with pytest.raises(ZeroDivisionError), still_shop.scope():  # noqa: PT012
        Customer(email="undone@x.example").save()
        _ = 1 / 0
    assert emails(still_shop) == ["after@x.example", "before@x.example"]


def test_a_failed_write_is_raised_by_its_own_block_and_announces_nothing(still_shop):
    announced = []
    with still_shop.scope():
        Customer(email="a@x.example").save()
        with pytest.raises(IntegrityError), transaction.atomic():
            Customer(email="a@x.example").save()
    with pytest.raises(IntegrityError), still_shop.scope():  # noqa: PT012
        transaction.on_commit(lambda: announced.append(True))
        Customer(email="b@x.example").save()
        Customer(email="a@x.example").save()
    assert (emails(still_shop), announced) == (["a@x.example"], [])


def test_racing_to_create_one_customer_gives_everyone_the_same_one(still_shop):
    def create():
        with still_shop.scope():
            return identity.customer("new@x.example").id

    assert len(set(at_once(*[create] * 5))) == 1


def test_a_failed_write_that_was_caught_by_a_later_block_still_fails_the_commit(still_shop):
    with pytest.raises(InternalError, match="none of it is kept"), still_shop.scope():  # noqa: PT012
        for _ in range(2):
            Customer(email="a@x.example").save()
        with suppress(IntegrityError), transaction.atomic():
            Customer.objects.count()
