from jobs import lanes
from runs import closing, lifecycle, runner

lanes.RUNS.task(lifecycle.PERFORM, runner.perform)
lanes.ERRANDS.task(lifecycle.CLOSE_IDLE, closing.close_if_idle)
