from jobs import lanes
from stores.imports import uploads
from stores.stripe import webhooks

lanes.ERRANDS.task(webhooks.READ_PAYMENT, webhooks.read_payment)
lanes.READING.task(uploads.WORK, uploads.work)
