from chat import (
    attachments,
    handoff,
    helpdesk,
    identity,
    parked,
    photos,
    round_robin,
    snoozing,
    turns,
)
from chat.channels.email import bounces, replies, round_trips, set_aside
from chat.channels.widget import missed_messages
from jobs import lanes, parking

lanes.SHORT_TASKS.task(missed_messages.MAIL_UNSEEN, missed_messages.mail_unseen)
lanes.SHORT_TASKS.task(replies.SEND, replies.send_pending)
lanes.SHORT_TASKS.task(bounces.RECORD_LOSS, bounces.record_loss)
lanes.SHORT_TASKS.task(set_aside.EXPIRE, set_aside.expire)
lanes.SHORT_TASKS.task(handoff.ESCALATE, handoff.escalate)
lanes.SHORT_TASKS.task(handoff.FORWARD, helpdesk.forward)
lanes.SHORT_TASKS.task(handoff.BOUNCE, helpdesk.handle_bounce)
lanes.SHORT_TASKS.task(snoozing.WAKE, snoozing.wake_if_due)
lanes.SHORT_TASKS.task(turns.ASSIGN_NEXT, round_robin.assign_next)
lanes.SHORT_TASKS.task(identity.FORGET, identity.delete_unused_visitor)
lanes.SHORT_TASKS.task(round_trips.MARK_UNSENT, round_trips.mark_unsent)
lanes.FILE_DELETIONS.task(photos.DELETE_IF_UNUSED, photos.delete_if_unused)
lanes.FILE_DELETIONS.task(attachments.DELETE_IF_UNUSED, attachments.delete_if_unused)

parking.on_parked(handoff.FORWARD, parked.return_to_inbox)
parking.on_parked(missed_messages.MAIL_UNSEEN, parked.report_unsent_reply)
parking.on_parked(replies.SEND, parked.report_unsent_reply)
