from pydantic import Field

from agents.tools.contract import (
    Access,
    Arguments,
    Caller,
    Commit,
    Contract,
    Observation,
    Permission,
    Undo,
    tool,
)
from approvals.drafting.drafts import Origin
from approvals.kinds.base import ReasonText
from chat import handoff
from chat.models import Conversation

ASKS_TO_SIGN_IN = Contract(
    access=Access.READ,
    undo=Undo.IDEMPOTENT,
    permission=Permission.ANYONE,
    safe_to_retry="Any error.",
    partial_success="None: the form is shown or it is not.",
    confirmed_by="The conversation's sign-in event.",
    data_leaving="None.",
)
HANDS_OFF = Contract(
    access=Access.WRITE,
    undo=Undo.REVERSIBLE,
    permission=Permission.ANYONE,
    safe_to_retry="Any error: a second request only replaces the summary.",
    partial_success="It stays a request until a person takes the conversation.",
    confirmed_by="The conversation's hand-off events.",
    data_leaving="None: the summary is shown to staff.",
)


class Summary(Arguments):
    summary: ReasonText = Field(
        description="For staff: what the customer needs, and what was tried"
    )


@tool(Arguments, ASKS_TO_SIGN_IN)
def request_sign_in(caller: Caller, _nothing: Arguments) -> Observation:
    """Show the sign-in form to a visitor who needs their orders. An address or an order number
    typed in the chat proves nothing."""
    if caller.email:
        return Observation(result={"note": "The customer is signed in already."})
    note = "A sign-in form will appear under your reply. Ask the visitor to use it."
    return Observation(result={"note": note}, asks_sign_in=True)


@tool(Summary, HANDS_OFF)
def hand_off(caller: Caller, request: Summary) -> Observation | Commit:
    """Ask a person on the support team to take over. Use it when the customer asks for one, or
    when you cannot help."""
    if caller.only_suggests:
        note = "Whoever sends your reply will take over. Say that the team is looking into it."
        return Observation(result={"note": note}, note_for_staff=request.summary)

    def commit(conversation: Conversation, _origin: Origin) -> Observation:
        handoff.request(conversation, request.summary)
        note = "The team has been asked, and nobody has joined yet. Promise no time."
        return Observation(result={"note": note})

    return commit
