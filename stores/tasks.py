from jobs import lanes
from stores import former
from stores.imports import uploads
from stores.stripe import webhooks

lanes.ERRANDS.task(webhooks.READ_PAYMENT, webhooks.read_payment)
lanes.ERRANDS.task(former.FORGET, former.forget_when_due)
lanes.READING.task(uploads.WORK, uploads.work)
