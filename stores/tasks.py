from jobs import lanes
from stores.stripe import webhooks

lanes.ERRANDS.task(webhooks.READ_PAYMENT, webhooks.read_payment)
