"""Why an order does not allow a request. The customer and the model are both told."""

from chat.languages.texts import Wording


class OrderState:
    UNFULFILLED = Wording("Order {order} has not been shipped yet.")
    SHIPPED = Wording("Order {order} has been shipped.")
    ON_ITS_WAY = Wording("Order {order} is on its way.")
    DELIVERED = Wording("Order {order} has been delivered.")
    CANCELLED = Wording("Order {order} was cancelled.")
    PAYMENT_FAILED = Wording("The payment for order {order} failed, so it has not been shipped.")


class Refusal:
    NOT_OFFERED = Wording("The shop does not offer this in chat.")
    CANNOT_CANCEL = Wording("It cannot be cancelled.")
    CANNOT_REDIRECT = Wording("It cannot be sent elsewhere.")
    CANNOT_RESCHEDULE = Wording("It cannot be rescheduled.")
    CANNOT_CHANGE_ITEMS = Wording("It cannot have its items changed.")
    CANNOT_CHANGE_PAYMENT = Wording("It cannot be paid another way.")
    CANNOT_REPLACE = Wording("There is nothing to replace.")
    ONLY_WHOLE_ORDERS = Wording("Only a whole order can be cancelled here.")
    CANNOT_SEND_BACK = Wording("It cannot be sent back.")
    BEING_PACKED = Wording(
        "Order {order} is being packed, so it is too late to change it here. "
        "You can ask for a person."
    )
    OPEN_REQUEST = Wording(
        "Order {order} has an open {request} request, which must be finished or declined first."
    )
    CHANGED_ONCE = Wording(
        "Order {order} has had the one return, exchange or item change that the shop allows."
    )
    NO_POSTAL_CODE = Wording("An address in that country needs a postal code.")
    NO_ACCOUNT = Wording("The shop has no account for this customer.")

    DATE_PASSED = Wording("That date has passed.")
    DATES_ON_OFFER = Wording("The dates on offer for order {order} are: {dates}.")
    NO_DATES = Wording("No other dates are on offer for order {order}.")
    SAME_DATE = Wording("Order {order} is due on that date already.")

    NO_SUCH_ITEM = Wording("Order {order} has no item with the id '{id}'.")
    FEWER_LEFT = Wording("Only {left} of {item} on order {order} can still be asked for.")
    NONE_LEFT = Wording(
        "{item} is already refunded, replaced, returned or part of an open request."
    )
    ITEM_NOT_HERE = Wording("{item} has not arrived yet, so it cannot be sent back.")
    ITEM_NOT_SHIPPED = Wording("{item} has not shipped yet, so it cannot be sent back.")
    ITEM_SHIPPED = Wording("{item} has shipped already, so it cannot be cancelled.")
    NOT_SENT_YET = Wording("{item} has not shipped yet, so there is nothing to replace.")
    OUT_OF_STOCK = Wording("{item} is out of stock, so it cannot be sent again.")
    SAME_ITEM = Wording("Each new item must differ from the one that it replaces.")
    NO_SUCH_VARIANT = Wording("'{id}' is not a variant of {item}.")
    VARIANT_UNAVAILABLE = Wording("That variant of {item} ({id}) is not available.")
    NO_PRICE = Wording("The shop lists no price in {currency} for that variant of {item}.")

    NOT_PAID = Wording("Order {order} has not been paid for.")
    IS_REPLACEMENT = Wording(
        "Order {order} was a free replacement, so only our team can refund or exchange it. "
        "You can ask for a person."
    )
    NO_STORE_CREDIT = Wording("The shop does not offer store credit for this.")
    NO_CHARGES = Wording("That costs {amount} more, which cannot be charged in chat.")
    NO_ORDERS = Wording("A discount code is only for a customer who has ordered.")
    NO_DISCOUNTS = Wording("The shop cannot make a discount code in {currency}.")
    NO_SUCH_METHOD = Wording("The customer has no payment method with the id '{id}'.")
    OVER_BALANCE = Wording(
        "That comes to {amount}, but only {left} of order {order} is left to refund."
    )
    GIFT_CARD_SHORT = Wording("The gift card has {left} left, which does not cover {amount}.")
    NOT_ONE_PAYMENT = Wording("Order {order} must have exactly one payment, and no refund.")
    SAME_METHOD = Wording("Order {order} is paid with that method already.")
    RETURN_METHOD = Wording("A return is refunded to the original payment method or a gift card.")
    NOTHING_PAID = Wording("Nothing was paid for that, so there is nothing to refund.")
    NO_SHIPPING = Wording("No shipping was charged on order {order}.")
    SHIPPING_TAKEN = Wording("Shipping has been refunded already, or is part of an open request.")

    TOOL_REMOVED = Wording("The shop no longer offers this.")
    TOOL_CHANGED = Wording("The shop has changed what this needs, so it must be asked anew.")


class Withdrawal:
    """Why a request cannot be withdrawn."""

    SENT = Wording("It is too late to withdraw this, because it has been sent already.")
    DONE = Wording("It is too late to withdraw this, because it is done already.")
    WITH_SHOP = Wording("This is with our team to carry out, so only they can stop it.")
    RETURN_OPEN = Wording(
        "This is accepted already, so only our team can close it. "
        "If you keep the items, nothing is refunded or exchanged."
    )
    IN_DOUBT = Wording("This may have been carried out already, so it cannot be withdrawn here.")
    BY_STAFF = Wording("Our team started this, so only they can stop it.")
    CLOSED = Wording("This request is closed already, so there is nothing to withdraw.")
    CHANGED = Wording("This request has been updated, and was not withdrawn. Please try again.")
    BUSY = Wording("This request is being worked on, and was not withdrawn. Please try again.")
