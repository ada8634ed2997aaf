from chat.channels.email import mailboxes, polling
from jobs import lanes, parking
from runs.conversations import closing, customer_summary, email_arrivals, triage
from runs.engine import lifecycle, parked, runner
from runs.reporting import daily, traces

lanes.RUNS.task(lifecycle.PERFORM, runner.perform)
lanes.SHORT_TASKS.task(lifecycle.CLOSE_IDLE, closing.close_if_idle)
lanes.MAILBOXES.task(mailboxes.POLL, email_arrivals.poll_mailbox, outward=True)
lanes.SUMMARIES.task(lifecycle.SUMMARISE_CUSTOMER, customer_summary.summarise_customer)
lanes.TRIAGE.task(triage.TRIAGE, triage.triage)
lanes.TRACES.task(traces.EXPORT_RUN, traces.export_run)
lanes.TRACES.task(traces.EXPORT_ACTION, traces.export_action)
lanes.SHORT_TASKS.task(daily.STORE, daily.store)

parking.on_parked(lifecycle.PERFORM, parked.hand_off)
parking.on_parked(mailboxes.POLL, polling.report_parked)
