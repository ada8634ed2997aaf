"""What staff can do about an action, in the state that it is in."""

from dataclasses import dataclass

from approvals import settling
from approvals.models import Action
from approvals.states import IN_FLIGHT, OPEN, State
from stores.orders import Order


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    style: str = ""


LOOK = Option("look", "Ask the provider again")
DISMISS = Option("dismiss", "Close with a note")


def for_page(action: Action, order: Order | None) -> dict[str, object]:
    verb = "done" if action.terms.change else "paid"
    what = "it" if action.terms.change else action.money
    paid = Option("paid", f"I have {verb} it another way")
    match action.state:
        case State.AWAITING_STAFF:
            approve = Option(
                "approve", "Approve" if action.terms.change else f"Approve {what}", "primary"
            )
            handled = Option("handled", "Already handled")
            return {
                "prompt": ("Note", "Needed to reject. The customer does not see it."),
                "options": [approve, Option("reject", "Reject", "danger"), handled],
            }
        case State.AWAITING_SHOP:
            done = Option("done", f"I have {verb} {what}", "primary")
            return {
                "prompt": ("Reference", "Do it in your own system first, then record it here."),
                "options": [done, Option("not_done", f"It could not be {verb}", "danger")],
            }
        case state if state == State.UNKNOWN or (state in IN_FLIGHT and action.flagged):
            if obstacle := settling.obstacle(action, order, paid=False):
                return {"options": [LOOK], "obstacle": obstacle}
            return {
                "prompt": ("Reference or note", "Look it up at the provider first."),
                "options": [LOOK, paid, Option("unpaid", f"It was not {verb}", "danger")],
            }
        case State.FAILED:
            obstacle = settling.obstacle(action, order, paid=True)
            return {
                "prompt": ("Reference or note", "If you do it yourself, give its reference."),
                "options": [paid] * (obstacle is None) + [DISMISS] * action.flagged,
                "obstacle": obstacle,
            }
        case state if action.flagged and state not in OPEN:
            return {"prompt": ("Note", "Say what was done about it."), "options": [DISMISS]}
    return {"options": [LOOK] * action.flagged}
