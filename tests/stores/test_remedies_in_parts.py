"""Random orders, made good in random parts by every remedy that their store has.

Each unit is made good once, at its share, and the parts never come to more than was paid.
"""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from approvals.drafting.quotes import CannotQuote
from stores.interface import Ability
from tests.stores import refunding, tills
from tests.support.records import HOME

ORDERS = 8
REMEDIES = {
    Ability.REFUND: ("refund", {"category": "damaged"}),
    Ability.STORE_CREDIT: ("refund", {"category": "damaged", "to": "store_credit"}),
    Ability.REPLACEMENT: ("replacement", {"category": "damaged"}),
    Ability.RETURN: ("return", {}),
    Ability.RETURN_TO_CREDIT: ("return", {"to": "store_credit"}),
}
BEFORE_SHIPPING = {Ability.ITEM_CANCELLATION: ("cancellation", {})}


@pytest.fixture(params=tills.STORES)
def till(request):
    return tills.open_till(request)


def ask(shop, sale, remedy, item_ids):
    kind, more = remedy
    wanted = {"order_number": sale.number, "item_ids": item_ids, "reason": "It broke", **more}
    return shop.request(kind, within=shop.conversation(sale.email), **wanted)


def ask_on_replacement(till, sale, remedy, item_ids):
    """The units are replaced first, and the remedy is asked for the new ones."""
    till.carry_out(ask(till.shop, sale, REMEDIES[Ability.REPLACEMENT], item_ids))
    made = till.shop.store.order(sale.number).replacements
    till.deliver(number := max((one.number for one in made), key=lambda n: (len(n), n)))
    lines = till.shop.store.order(number, sale.email).lines
    new_ids = [line.item_id for line in lines for _ in range(line.quantity)]
    return ask(till.shop, replace(sale, number=number), remedy, new_ids)


@pytest.mark.parametrize("status", ["delivered", "unfulfilled"])
def test_each_unit_is_made_good_once_and_at_its_share(till, status):
    shop, rng, used, on_replacements = till.shop, Random(status), set(), 0
    table = REMEDIES if status == "delivered" else BEFORE_SHIPPING
    remedies = [remedy for ability, remedy in table.items() if ability in shop.store.abilities]
    for n in range(ORDERS):
        row = refunding.random_order(rng, f"#6{n}00") | {"email": f"c{n}@example.com"}
        row |= {"status": status, "address": HOME}
        row |= {} if status == "delivered" else {"delivered_at": None}
        sale = refunding.sale_of(till.sell(row))
        ids = dict(zip(sale.items, shop.ids(sale.number, sale.items), strict=True))
        each = {ids[item]: share / count for item, (count, share) in sale.items.items()}
        units = [ids[item] for item, (count, _) in sale.items.items() for _ in range(count)]
        rng.shuffle(units)
        cash = worth = 0
        while units:
            if n % 2 and len(units) <= 3:  # A code takes no unit, and nothing from the payment.
                code = {"amount": f"{len(units)}.50", "order_number": sale.number, "reason": "Late"}
                till.carry_out(
                    shop.request("discount", within=shop.conversation(sale.email), **code)
                )
            size, remedy = rng.randint(1, min(3, len(units))), rng.choice(remedies)
            part, units = units[:size], units[size:]
            if status == "delivered" and rng.random() < 0.25:
                action = ask_on_replacement(till, sale, remedy, part)
                on_replacements += 1
            else:
                action = ask(shop, sale, remedy, part)
            due = sum(each[unit] for unit in part)
            ends_order = status == "unfulfilled" and not units
            if not ends_order:  # The last one pays the shipping too, and the total checks it.
                assert abs(action.amount - due) <= len(sale.items) + len(part), (sale, remedy)
            cash, worth = cash + till.carry_out(action), worth + action.amount
            assert till.cash(sale) == cash, (sale, remedy)
            used.add(str(remedy))
            for unit, left in ((unit, Counter(units)[unit]) for unit in set(part)):
                with pytest.raises(CannotQuote):
                    ask(shop, sale, rng.choice(remedies), [unit] * (left + 1))
        shipping = sale.shipping if status == "delivered" else 0
        assert worth <= sale.captured, sale
        assert abs(worth + shipping - sale.captured) <= (status == "delivered") * len(each), sale
    assert len(used) == len(remedies)
    assert on_replacements or status != "delivered"
