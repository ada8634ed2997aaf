from jobs import (
    lanes,
    notices,
    outbox,
    parked,
    parking,
    restore_holds,
    retries,
    shop_mail,
    webhooks,
)

lanes.SIGN_IN_CODES.task(outbox.DELIVER_CODE, restore_holds.deliver_email, outward=True)
lanes.MAIL.task(outbox.DELIVER, restore_holds.deliver_email, outward=True)
lanes.SHOP_MAIL.task(outbox.DELIVER_BY_SHOP, shop_mail.deliver, outward=True)
# A restored tenant's mail waits for its store, which may be the very thing that is failing.
lanes.MAIL.task(outbox.DELIVER_TO_OPERATOR, outbox.deliver)
lanes.SLACK.task(notices.POST_TO_SLACK, restore_holds.post_to_slack, outward=True)
lanes.WEBHOOKS.task(webhooks.DELIVER, restore_holds.deliver_webhook, outward=True)
lanes.SHORT_TASKS.task(retries.REPORT_PARKED, parking.report)

parking.on_parked(outbox.DELIVER, parked.report_lost_email)
parking.on_parked(outbox.DELIVER_BY_SHOP, parked.report_lost_email)
