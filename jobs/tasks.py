from jobs import lanes, notices, outbox, slack, webhooks

lanes.ERRANDS.task(outbox.DELIVER, outbox.deliver)
lanes.DELIVERIES.task(notices.POST_TO_SLACK, slack.post)
lanes.DELIVERIES.task(webhooks.DELIVER, webhooks.deliver)
