from chat import absence, handoff, helpdesk, identity
from jobs import lanes

lanes.ERRANDS.task(absence.MAIL_UNSEEN, absence.mail_unseen)
lanes.ERRANDS.task(handoff.ESCALATE, handoff.escalate)
lanes.ERRANDS.task(handoff.FORWARD, helpdesk.forward)
lanes.ERRANDS.task(handoff.BOUNCE, helpdesk.bounce)
lanes.ERRANDS.task(identity.FORGET, identity.forget)
