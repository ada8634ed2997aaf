"""What staff can do about an action, in the state that it is in."""

from dataclasses import dataclass

from approvals import settling
from approvals.models import Action
from approvals.states import IN_FLIGHT, State
from stores.orders import Order


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    style: str = ""


LOOK = Option("look", "Ask the provider again")
DISMISS = Option("dismiss", "Close with a note")


def for_page(action: Action, order: Order | None) -> dict[str, object]:
    paid = Option("paid", "I have paid it another way")
    match action.state:
        case State.AWAITING_STAFF:
            approve = Option("approve", f"Approve {action.money}", "primary")
            return {
                "prompt": ("Note", "Needed to reject. The customer does not see it."),
                "options": [approve, Option("reject", "Reject", "danger")],
            }
        case State.AWAITING_SHOP:
            done = Option("done", f"I have paid {action.money}", "primary")
            return {
                "prompt": ("Payment reference", "Pay the customer first, then record it here."),
                "options": [done, Option("not_done", "It could not be paid", "danger")],
            }
        case state if state == State.UNKNOWN or (state in IN_FLIGHT and action.flagged):
            if obstacle := settling.obstacle(action, order, paid=False):
                return {"options": [LOOK], "obstacle": obstacle}
            return {
                "prompt": ("Reference or note", "Look the payment up at the provider first."),
                "options": [LOOK, paid, Option("unpaid", "It was not paid", "danger")],
            }
        case State.FAILED:
            obstacle = settling.obstacle(action, order, paid=True)
            return {
                "prompt": ("Reference or note", "If you pay it, give that payment's reference."),
                "options": [paid] * (obstacle is None) + [DISMISS] * action.flagged,
                "obstacle": obstacle,
            }
        case State.VERIFIED if action.flagged:
            return {"prompt": ("Note", "Say what was done about it."), "options": [DISMISS]}
    return {"options": [LOOK] * action.flagged}
