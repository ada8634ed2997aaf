from jobs import lanes, notices, outbox, slack, webhooks

lanes.ERRANDS.task(outbox.DELIVER, outbox.deliver, outward=True)
lanes.DELIVERIES.task(notices.POST_TO_SLACK, slack.post, outward=True)
lanes.DELIVERIES.task(webhooks.DELIVER, webhooks.deliver, outward=True)
