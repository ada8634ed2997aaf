"""Why an action is in its state, for staff."""

from chat.languages.texts import PluralWording, StaffWording, Wording


class Denial:
    """The policy does not allow it, and an admin may override that."""

    NOT_OFFERED = StaffWording("The policy does not offer this in chat.")
    FINAL_SALE = Wording("{item} cannot be returned or exchanged.")
    PAST_WINDOW = PluralWording(
        "Items can be sent back for {count} day after delivery.",
        "Items can be sent back for {count} days after delivery.",
    )
    OTHER_REMEDIES = Wording("For this problem, the shop offers: {remedies}.")
    NO_REMEDIES = Wording("Our team deals with this kind of problem in person.")
    PHOTO_NEEDED = Wording("Please attach a photo of the problem first, and then ask again.")


class Risk:
    """Whoever approves must have been shown these."""

    DISPUTED = StaffWording("The payment is disputed.")
    ON_REPLACEMENT = StaffWording("This order is itself a replacement.")
    NOTHING_FROM_ORIGINAL = StaffWording(
        "This pays nothing from the first order. Refund there whatever is still owed for the items."
    )
    CARRIER_PROBLEM = StaffWording(
        "The carrier reports a problem. The parcel may be lost, or waiting to be collected."
    )
    MAY_BE_MADE_GOOD = StaffWording("A refund made outside Makegood may cover these items already.")
    WAS_FREE = StaffWording("Nothing was paid for these items, so no limit can weigh them.")
    TRACKING_UNCLEAR = StaffWording(
        "It was promised if the parcel did not arrive, and the tracking does not show if it has."
    )
    REPEAT = StaffWording("The same thing was done in the last 30 days.")
    REPAID = StaffWording(
        "It was asked for twice, and one is paid again after failing. Check that both are owed."
    )
    CLOSED_IN_DOUBT = StaffWording(
        "An earlier refund of this order was closed in doubt, and may yet be paid."
    )
    UNITEMISED_REFUND = StaffWording("This order has an earlier refund whose items are unknown.")
    PAID_UNCLEAR = StaffWording(
        "The store does not show what was paid for each item, so check the amount."
    )
    REJECTED_BEFORE = StaffWording("Staff have rejected a request for this before.")
    SETTLED_ELSEWHERE = StaffWording(
        "Staff closed an earlier request for this, and may have made it good."
    )
    NO_ITEMS = StaffWording("It is a bare amount, with no items behind it.")
    NO_RETURN_DATE = StaffWording("No date shows that it is within the return window.")
    FINAL_SALE = StaffWording("Final sale: {items}.")
    OTHER_COUNTRY = StaffWording("It is to another country, so tax and shipping may differ.")
    OUTSIDE_REFUND = StaffWording("The order was refunded outside Makegood after this was drafted.")
    NEW_DISPUTE = StaffWording("The payment has been disputed since this was drafted.")


class Reason:
    # From the policy.
    WITHIN_LIMITS = StaffWording("It is within the automatic limits.")
    WITHIN_USES = StaffWording("It names no amount, and is within the number of uses.")
    BY_STAFF = StaffWording("Staff drafted it.")
    OVERRIDDEN = StaffWording("Overridden: {rule}")
    STAFF_DECIDE = StaffWording("The policy has a person decide each request of this kind.")
    CATEGORY_NOT_AUTOMATIC = StaffWording("The reason “{category}” is never automatic.")
    NOT_SHIPPED = StaffWording("The order has not shipped, and a refund would not stop it.")
    OTHER_MODEL = StaffWording("Automatic actions were granted to another model than this one.")
    DELIVERED_LONG_AGO = StaffWording("The order was delivered more than {days} days ago.")
    DUE_LONG_AGO = StaffWording("The order was due more than {days} days ago.")
    PLACED_LONG_AGO = StaffWording("The order was placed more than {days} days ago.")
    NO_DATE = StaffWording("The store has no date that shows the order is recent.")
    NOT_DELIVERED = StaffWording("The store does not show it as delivered.")
    NOT_DUE = StaffWording("The parcel is not due yet.")
    DELIVERED = StaffWording("The store shows it as delivered.")
    LATENESS_UNKNOWN = StaffWording("The store does not show whether the parcel is late.")
    ON_TIME = StaffWording("It arrived on time.")
    NOT_OVERDUE = StaffWording("The parcel is not overdue yet.")
    MAY_STILL_ARRIVE = StaffWording("The parcel is late, but does not count as lost yet.")
    NOT_REPLACEABLE = StaffWording("Only a damaged, wrong or lost item is replaced automatically.")
    SECOND_CODE = StaffWording("The customer already has a discount code for this.")
    NO_PURCHASE = StaffWording("No recent, undisputed order is worth as much as the code.")
    NO_REASON_GIVEN = StaffWording("It gives no reason, and some reasons have stricter rules.")
    OVER_REASON_LIMIT = StaffWording(
        "It brings this order's total to {total}, over the limit of {limit} for its reason."
    )
    NO_LIMIT = StaffWording("The policy has no automatic limit in {currency}.")
    OVER_KIND_LIMIT = StaffWording(
        "It brings this order's requests of this kind to {total}, "
        "over the automatic limit of {limit}."
    )
    OVER_ORDER_LIMIT = StaffWording(
        "It brings this order's total to {total}, over the automatic limit of {limit}."
    )
    OVER_CUSTOMER_LIMIT = StaffWording(
        "It brings this customer's total in 30 days to {total}, "
        "over the automatic limit of {limit}."
    )
    OVER_DAY_LIMIT = StaffWording(
        "It brings the shop's total in 24 hours to {total}, over the automatic limit of {limit}."
    )
    OVER_CUSTOMER_USES = StaffWording(
        "It is this tool's use number {total} for this customer in 30 days, "
        "over the automatic limit of {limit}."
    )
    OVER_DAY_USES = StaffWording(
        "It is this tool's use number {total} in 24 hours, over the automatic limit of {limit}."
    )
    TWO_APPROVERS = StaffWording("Two people must approve more than {amount} on one order.")
    TWO_APPROVERS_NO_AMOUNT = StaffWording(
        "Two people must approve: the policy names no amount in {currency}."
    )
    MEMBER_LIMIT = StaffWording("{member} can approve up to {limit} on one order.")
    NO_MEMBER_LIMIT = StaffWording("{member} has no approval limit in {currency}.")

    # It ended before it was carried out.
    SUPERSEDED = StaffWording("A newer request replaces it.")
    RUN_STOPPED = StaffWording("The reply it was part of was stopped.")
    REDUCED = StaffWording("A smaller amount replaces it.")
    OFFERED_INSTEAD = StaffWording("Staff offered another remedy in its place.")
    HANDLED = StaffWording("It was handled already.")
    ARRIVED = StaffWording("The parcel was delivered, so it is no longer needed.")
    PROMISE_CANCELLED = StaffWording("Staff cancelled the promise.")
    UNANSWERED = StaffWording("Nobody answered in time.")
    NOT_THEIRS = StaffWording("The order is no longer theirs.")
    TEST_OVER = StaffWording("The test is over.")
    LEFT_TEST_MODE = StaffWording("Test mode ended.")

    # A promise.
    WAITS_FOR_PARCEL = StaffWording("It waits until the parcel counts as lost.")
    NOW_DUE = StaffWording("The promised date has come.")

    # The check just before it is carried out.
    APPROVAL_EXPIRED = StaffWording("The approval ran out before it could be carried out.")
    TERMS_DIFFER = StaffWording("Its terms are not the ones that were approved.")
    ORDER_GONE = StaffWording("The store no longer shows the order as this customer's.")
    OTHER_STORE = StaffWording("Another store has been connected since it was drafted.")
    OVERRIDER_GONE = StaffWording("The person who overrode the policy can no longer do so.")
    APPROVER_GONE = StaffWording("The person who approved it can no longer approve.")
    ORDER_CHANGED = StaffWording("The order changed after it was approved.")
    REDRAFTED = StaffWording("The order changed, so it was drafted anew.")
    ALREADY_COVERED = StaffWording(
        "Another refund now covers this, so it should not be paid again."
    )

    # While it is carried out, and afterwards.
    SHOP_MUST_CHANGE = StaffWording("No connection can make the change, so the shop has to.")
    SHOP_MUST_MAKE_CODE = StaffWording(
        "No connection can make a discount code, so the shop has to: {code}, for {amount}, "
        "to be used once."
    )
    SHOP_MUST_ADD_BONUS = StaffWording("Add a bonus of {amount} to the store credit.")
    SHOP_MUST_PAY = StaffWording("No connection can pay {amount} to {method}, so the shop has to.")
    RETURN_LEFT_OPEN = StaffWording("This return is finished here. Close it in the store too.")
    SENT_AGAIN = StaffWording("The store had no record of it, so it is sent again.")
    UNCONFIRMED = StaffWording("The store has not confirmed it.")
    SLOW = StaffWording("It is taking longer than it should.")
    NEW_STATUS = StaffWording("The provider now shows {what} as {status}.")
    MANUAL_REFUND_GONE = StaffWording("The refund that staff made for {what} is gone.")
    MANUAL_REFUND_FAILED = StaffWording(
        "The provider now shows the refund that staff made for {what} as failed."
    )
    PAID_TWICE = StaffWording(
        "The provider has now paid this too, after it was paid by hand. It was paid twice."
    )
    REPAID_TWICE = StaffWording(
        "The first try and its repayment have both gone through, so it was paid twice."
    )
    DONE_SINCE_BACKUP = StaffWording(
        "The store shows that it was carried out after the backup that was restored."
    )
    MAYBE_DONE_SINCE_BACKUP = StaffWording(
        "A backup was restored, and this may have been done since. Check before doing it."
    )
