"""An action whose job is parked keeps its state and its hold. Its customer gets a person."""

from uuid import UUID

from accounts import members
from accounts.models import Role
from approvals.models import Action
from approvals.states import IN_FLIGHT, State
from chat import feed, handoff
from jobs import notices
from jobs.models import Topic

TITLE = "An approved request is stuck"
DETAIL = (
    "Makegood keeps failing on an approved request, and its operator has been told. Do not carry "
    "it out another way: it may have been sent, and it goes on once the operator retries it."
)


def hand_off(action_id: UUID) -> None:
    states = (State.SCHEDULED, State.APPROVED, *IN_FLIGHT)
    under_way = Action.live().filter(pk=action_id, state__in=states)
    # Only the ids are read, since the rest of the row may be what fails.
    for action in under_way.only("id", "conversation_id"):
        conversation = feed.lock(action.conversation_id)
        if not conversation.handed_off_at or handoff.awaits_only_reply(conversation):
            handoff.request(conversation, DETAIL)
        notices.notify(members.with_min_role(Role.ADMIN), Topic.OVERDUE, TITLE, DETAIL, action.path)
