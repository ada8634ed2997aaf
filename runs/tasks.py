from jobs import lanes
from runs import closing, lifecycle, remembering, runner, traces

lanes.RUNS.task(lifecycle.PERFORM, runner.perform)
lanes.ERRANDS.task(lifecycle.CLOSE_IDLE, closing.close_if_idle)
lanes.ERRANDS.task(lifecycle.REMEMBER, remembering.summarise_customer)
lanes.ERRANDS.task(traces.EXPORT_RUN, traces.export_run)
lanes.ERRANDS.task(traces.EXPORT_ACTION, traces.export_action)
