"""Every request on a replacement goes to staff, and any money comes from the first order."""

from uuid import uuid4

import pytest

from approvals import cards, returns
from approvals.drafting.quotes import CannotQuote
from approvals.execution import store_returns
from approvals.wording import Reason, Risk
from stores.interface import Ability
from tests.stores import refunding, tills
from tests.support.records import HOME, SHIRT, shirts

NAVY = {"id": "navy", "options": {"colour": "navy"}, "price": "40", "available": True}
EACH = 36_00  # Two shirts at $40, less $8.


class Case:
    """An order of two shirts, and the replacement for some of them."""

    def __init__(self, till, units=1):
        self.till, self.shop = till, till.shop
        till.stock(SHIRT | {"variants": [*SHIRT["variants"], NAVY]})
        row = shirts("#7", discount="8", address=HOME, email=f"{uuid4().hex[:8]}@example.com")
        self.sale = refunding.sale_of(till.sell(row))
        self.first = self.sale.number
        till.carry_out(self.ask("replacement", self.first, units))
        [self.second] = (one.number for one in self.order(self.first).replacements)

    def order(self, number):
        return self.shop.store.order(number, self.sale.email)

    def ask(self, kind, number, units=1, **more):
        more |= {"item_ids": [self.order(number).lines[-1].item_id] * units} if units else {}
        more |= {"category": "damaged"} if kind in ("refund", "replacement") else {}
        within = self.shop.conversation(self.sale.email)
        return self.shop.request(kind, within, order_number=number, reason="It broke", **more)

    def swap(self, kind, number, colour):
        [product] = self.shop.store.products([self.order(number).lines[0].product_id])
        new = [one.id for one in product.variants if colour in one.options.values()]
        return self.ask(kind, number, new_item_ids=new)

    def decide(self, draft):
        """The policy would allow it on any other order."""
        action = self.shop.advance(self.shop.confirm(draft))
        assert (action.state, self.shop.inbox()) == ("awaiting_staff", ["awaiting_staff"])
        assert Risk.ON_REPLACEMENT() in action.reasons
        action = self.shop.advance(self.shop.advance(self.shop.approve(action)))
        assert action.state == "verified", action.reasons
        return action

    def receive(self, action):
        if action.terms.store_pays:
            self.till.books.process_return(action.order_number, "0")
            self.shop.advance(action)
        else:
            payout = returns.receive(action.id, [0], by=self.shop.owner)
            assert self.shop.advance(payout).state == "verified"

    def check_made_good(self, *replacements, cash=EACH):
        """Only the other shirt is left, and it takes the first order to exactly nothing."""
        assert (self.order(self.first).refunded, self.till.cash(self.sale)) == (EACH, cash)
        for number, units in ((self.first, 2), *((one, 1) for one in replacements)):
            for kind in ("refund", "replacement", "return"):
                with pytest.raises(CannotQuote):
                    self.ask(kind, number, units)
        self.till.carry_out(self.ask("refund", self.first))
        assert self.till.cash(self.sale) == cash + EACH


@pytest.fixture(params=tills.STORES)
def till(request):
    return tills.open_till(request)


@pytest.fixture
def case(till):
    return Case(till)


def test_a_refund_is_paid_once_from_the_first_order(case):
    case.till.deliver(case.second)
    draft = case.ask("refund", case.second)
    with case.shop.scope():
        card = cards.card_for(draft)
    assert (card.amount, card.order_number, draft.value) == ("36.00", case.second, EACH)
    assert str(card.rows[-1].label) == f"From your payment for order {case.first}"
    case.decide(draft)
    with pytest.raises(CannotQuote, match=r"only \$0\.00"):
        case.ask("refund", case.second, 0, amount="0.01")
    case.check_made_good(case.second)


def test_store_credit_is_taken_off_the_first_order(case):
    case.till.deliver(case.second)
    if Ability.STORE_CREDIT in case.shop.store.abilities:
        case.decide(case.ask("refund", case.second, to="store_credit"))
        case.check_made_good(case.second, cash=0)
    else:
        with pytest.raises(CannotQuote, match="does not offer store credit"):
            case.ask("refund", case.second, to="store_credit")


def test_a_return_holds_the_first_orders_money_and_is_paid_when_it_arrives(case):
    case.till.deliver(case.second)
    action = case.decide(case.ask("return", case.second))
    with pytest.raises(CannotQuote, match=r"only \$36\.00"):
        case.ask("refund", case.first, 0, amount="36.01")
    assert case.till.cash(case.sale) == 0
    case.receive(action)
    case.check_made_good(case.second)


@pytest.mark.parametrize("till", ["shopify"], indirect=True)
@pytest.mark.parametrize(
    ("end", "status"), [(returns.receive, "done"), (returns.cancel, "cancelled")]
)
def test_its_return_ends_in_shopify_with_its_last_unit(till, end, status):
    case, shop = Case(till, units=2), till.shop
    till.deliver(case.second)
    action = case.decide(case.ask("return", case.second, 2))
    for position in (0, 1):
        assert shop.jobs(returns.CLOSE_IN_STORE) == []
        shop.advance(end(action.id, [position], by=shop.owner))
    [job] = shop.jobs(returns.CLOSE_IN_STORE)
    for _twice in range(2):
        shop.do_job(job.task, job.subject, store_returns.close)
    assert [one.status for one in case.order(case.second).returns] == [status]
    assert (till.cash(case.sale), shop.inbox()) == (2 * EACH * (status == "done"), [])
    if status == "done":
        with pytest.raises(CannotQuote, match="already refunded"):
            case.ask("refund", case.second)
    else:
        case.decide(case.ask("return", case.second, 2))


@pytest.mark.parametrize("till", ["shopify"], indirect=True)
def test_staff_are_asked_to_close_a_return_that_shopify_will_not(case):
    case.till.deliver(case.second)
    case.receive(action := case.decide(case.ask("return", case.second)))
    case.till.books.named(case.second)["returns"][0]["status"] = "REQUESTED"
    case.shop.do_job(returns.CLOSE_IN_STORE, action.id, store_returns.close)
    assert case.shop.inbox() == ["verified"]
    assert case.shop.reload(action).reasons[0] == Reason.RETURN_LEFT_OPEN()


def test_a_chain_of_replacements_carries_the_worth_to_its_end(case):
    case.till.deliver(case.second)
    assert case.decide(case.ask("replacement", case.second)).value == EACH
    [third] = (one.number for one in case.order(case.second).replacements)
    case.till.deliver(third)
    with pytest.raises(CannotQuote, match="already refunded"):
        case.ask("refund", case.second)
    case.decide(case.ask("refund", third))
    case.check_made_good(case.second, third)


def test_an_exchange_is_even_and_its_new_unit_carries_the_worth(case):
    case.till.deliver(case.second)
    with pytest.raises(CannotQuote, match=r"free replacement|lists no price"):
        case.swap("exchange", case.second, "grey")
    case.receive(case.decide(case.swap("exchange", case.second, "navy")))
    sent_apart = [one.number for one in case.order(case.second).replacements]
    for number in sent_apart:
        case.till.deliver(number)
    last = case.order([case.second, *sent_apart][-1])
    assert (last.lines[-1].detail, case.till.cash(case.sale)) == ("navy", 0)
    case.decide(case.ask("refund", last.number))
    case.check_made_good(case.second, *sent_apart)


def test_before_it_ships_it_can_be_redirected_or_cancelled_for_its_worth(case):
    case.decide(case.ask("address_change", case.second, 0, **HOME | {"address1": "9 Elm Road"}))
    assert case.order(case.second).address.address1 == "9 Elm Road"
    assert case.decide(case.ask("discount", case.second, 0, amount="5")).value == 5_00
    if Ability.ITEM_CHANGE in case.shop.store.abilities:
        assert case.decide(case.swap("item_change", case.second, "navy")).amount == 0
    assert case.decide(case.ask("cancellation", case.second, 0)).amount == EACH
    assert [case.order(n).status == "cancelled" for n in (case.first, case.second)] == [False, True]
    case.check_made_good(case.second)


def test_its_units_can_be_cancelled_one_by_one(till):
    case = Case(till, units=2)
    for paid, status in ((EACH, "unfulfilled"), (2 * EACH, "cancelled")):
        case.decide(case.ask("cancellation", case.second))
        assert (till.cash(case.sale), case.order(case.second).status) == (paid, status)


@pytest.mark.parametrize("till", ["woocommerce"], indirect=True)
def test_cancelling_an_exchanges_order_for_a_refund_does_not_free_the_old_unit(case):
    case.till.carry_out(case.swap("exchange", case.first, "navy"))
    sent = case.order(case.first).replacements[-1].number
    assert case.decide(case.ask("cancellation", sent, 0)).amount == EACH
    assert case.till.cash(case.sale) == EACH
    with pytest.raises(CannotQuote, match="already refunded"):
        case.ask("refund", case.first)


@pytest.mark.parametrize("till", ["shopify", "woocommerce"], indirect=True)
@pytest.mark.parametrize(("by_hand", "state"), [("10.00", "verified"), ("40.00", "denied")])
def test_a_refund_of_the_first_order_meanwhile_is_shown_and_never_exceeded(case, by_hand, state):
    shop = case.shop
    action = shop.approve(shop.confirm(case.ask("refund", case.second)))
    case.till.books.refund_by_hand(case.first, by_hand)
    assert Risk.OUTSIDE_REFUND() in shop.advance(action).reasons
    assert shop.advance(shop.approve(action)).state == state
    assert case.till.cash(case.sale) == (46_00 if state == "verified" else 40_00)
