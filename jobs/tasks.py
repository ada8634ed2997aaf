from jobs import lanes, outbox

lanes.ERRANDS.task(outbox.DELIVER, outbox.deliver)
