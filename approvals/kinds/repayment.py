"""Another try at the refunds of an action that failed. Staff bring it about, and no tool does."""

from uuid import UUID

from approvals.kinds import methods
from approvals.kinds.base import Case, Kind, OrderRequest
from approvals.kinds.refund import REFUNDED
from approvals.models import Action, Leg
from approvals.quotes import CannotQuote, Effect, Quote, Share
from approvals.states import LegState
from stores.orders import RefundStatus

COVERED = "Another refund now covers this, so it should not be paid again."


class Repayment(OrderRequest):
    failed_id: UUID


def quote(request: Repayment, case: Case) -> Quote:
    failed, held = Action.objects.get(pk=request.failed_id), case.holds
    legs, effect = failed.read_legs(), failed.terms
    unpaid = [leg for leg in legs if leg.state != LegState.PAID]
    shares = tuple(Share(leg.payment_id, leg.method_id, leg.label, leg.amount) for leg in unpaid)
    amount = sum(share.amount for share in shares)
    # If any part was paid, that part holds the items already.
    names_items = len(unpaid) == len(legs)
    if (
        _has_landed(unpaid, failed, case)
        or (names_items and not held.has_room_for(failed))
        or not 0 < amount <= held.left
        or any(share.amount > held.left_of(share.payment_id) for share in shares)
    ):
        raise CannotQuote(COVERED)
    title = f"Refund {case.order.money(amount)} to {methods.listed(shares)}"
    rest = Effect(title=title, rows=methods.rows(shares))
    again = effect.model_copy(update={"title": title}) if names_items else rest
    return Quote(again, shares, value=None if any(leg.weight for leg in unpaid) else 0)


def _has_landed(unpaid: list[Leg], failed: Action, case: Case) -> bool:
    """Whether the store now shows a try that was given up, which the ledger may not know yet."""
    made = {refund.key for refund in case.order.refunds if refund.status != RefundStatus.FAILED}
    payments, tries = {leg.payment_id for leg in unpaid}, failed.tries()
    legs = [leg for one in tries[: tries.index(failed) + 1] for leg in one.read_legs()]
    return any(leg.payment_id in payments and (leg.key in made or leg.paid_out) for leg in legs)


KIND = Kind("repayment", "repayment", Repayment, quote, REFUNDED)
