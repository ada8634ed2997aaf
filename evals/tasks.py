from evals import gate, runner
from jobs import lanes

lanes.EVALS.task(gate.WORK, runner.work)
