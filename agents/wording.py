"""The agent's fixed sentences, for when no language model writes the reply."""

from chat.languages.texts import Wording


class Button:
    """API clients send a button's English back to press it, so that must stay as it is."""

    TRACK = Wording("Where is my order?")
    REFUND = Wording("I'd like a refund")
    RETURN = Wording("Return an item")
    CANCEL = Wording("Cancel an order")
    PERSON = Wording("Talk to a person")
    NEWS = Wording("Any news on my refund?")
    REFUND_THIS = Wording("Refund this order")
    RETURN_THIS = Wording("Return from this order")
    CANCEL_THIS = Wording("Cancel this order")
    KEEP_ORDER = Wording("Keep the order")
    OTHER_ORDERS = Wording("Other orders")
    ANOTHER_ORDER = Wording("Choose another order")
    ADD_ITEM = Wording("Add another item")
    MORE_ITEMS = Wording("Show more items")
    MORE = Wording("Something else")
    EXCHANGE = Wording("Exchange an item")
    ADDRESS = Wording("Change an address")
    ACCOUNT_ADDRESS = Wording("Change my account's address")
    DELIVERY = Wording("Change a delivery date")
    PAYMENT = Wording("Pay another way")
    TAKE_BACK = Wording("Take back a request")
    QUESTION = Wording("I have a question")
    EXCHANGE_THIS = Wording("Exchange from this order")
    ADDRESS_THIS = Wording("Change this order's address")
    DELIVERY_THIS = Wording("Choose another delivery date")
    KEEP_REQUESTS = Wording("Leave it as it is")
    REFUND_INSTEAD = Wording("Refund me instead")
    REPLACEMENT_INSTEAD = Wording("Send a replacement instead")
    CREDIT_INSTEAD = Wording("Store credit instead")
    RETURN_INSTEAD = Wording("Send it back instead")
    EXCHANGE_INSTEAD = Wording("Exchange it instead")
    DISCOUNT_INSTEAD = Wording("A discount code instead")
    DISCOUNT_FOR_DELAY = Wording("A discount code for the delay")
    PHOTO_ATTACHED = Wording("I have attached a photo")
    CANCEL_SOME = Wording("Cancel only some items")
    CANCEL_PICKED = Wording("Cancel the items I chose")
    NOT_ARRIVED = Wording("My parcel has not arrived")
    PROBLEM = Wording("Something is wrong with an item")
    PROBLEM_HERE = Wording("Report a problem with this order")


class AddressPart:
    STREET = Wording("Street and number")
    UNIT = Wording("Apartment or floor")
    CITY = Wording("City")
    REGION = Wording("State/region")
    POSTAL_CODE = Wording("Postal code")
    COUNTRY = Wording("Country")


class Complaint:
    DAMAGED = Wording("It arrived damaged")
    WRONG_ITEM = Wording("It is the wrong item")
    NOT_RECEIVED = Wording("It never arrived")
    LATE = Wording("It came late")
    CHANGED_MIND = Wording("I changed my mind")
    OTHER = Wording("Another reason")


class Assistant:
    GREETING = Wording("Hello! I can look up your orders, and help with refunds and returns.")
    APOLOGY = Wording(
        "I'm sorry, I couldn't finish that. I have asked our team to pick it up here."
    )
    LEFT_OUT = Wording("This replaces your earlier request, and leaves out: {items}.")
    UNCONFIRMED = Wording(
        "Our records do not confirm that. If there is a card, it shows where things stand."
    )


class Tracking:
    ABOUT = Wording("{parcel}: {news}")
    ON_TIME = Wording("The parcel is on time, and is expected on {date}.")
    LATE = Wording("The parcel is late. It was expected on {date}.")
    STALLED = Wording("The parcel has not moved since {date}.")
    MOVING = Wording("The parcel was last scanned on {date}.")
    DELIVERED = Wording("The parcel has been delivered.")
    UNKNOWN = Wording("The carrier has no news of the parcel.")
    PROBLEM = Wording("The carrier has reported a problem.")
    NEXT_STEP = Wording("Sorry about that. You can report it below, and see what we can do.")
    ASK_A_PERSON = Wording("Sorry about that. A person can look into it.")
    REFUNDED = Wording("A refund of {amount} has been sent.")
    REFUNDED_ON = Wording("A refund of {amount} was sent on {date}.")
    CREDITED = Wording("A refund of {amount} went to your store credit.")
    REFUND_PENDING = Wording("A refund of {amount} is being processed.")
    REFUND_FAILED = Wording("A refund of {amount} did not go through.")
    NO_REFUND = Wording("The shop's records show no refund for it.")


class Menu:
    FALLBACK = Wording("Our AI assistant is unavailable, so this is a simple menu.")
    PROMPT = Wording("I can help with an order, or fetch a person. Which of these would you like?")
    CHOOSE = Wording("Which of these would you like?")
    ANYTHING_ELSE = Wording("Is there anything else I can help with?")
    WELCOME = Wording("You're welcome. If you need anything else, choose below.")
    NO_CHANGE = Wording("I have not changed anything.")
    CANNOT = Wording("I can't do that here.")
    PERSON_CAN = Wording("I can't do that here, but a person can.")
    SIGN_IN = Wording("Please sign in first, so that I show your orders to nobody else.")
    MAY_HELP = Wording("This may help:")
    NO_ANSWER = Wording("I don't know the answer to that.")
    NOT_SURE = Wording("I may not have understood. Is it one of these?")
    IN_STOCK = Wording("In stock")
    SOLD_OUT = Wording("Sold out")
    ASK_AWAY = Wording("What would you like to know?")
    USE_THE_CARD = Wording(
        "A message can't answer the card. To go ahead, press Confirm; to drop it or choose again, "
        "press “No, thanks”."
    )
    USE_THE_PICKER = Wording("I can't take that from a message, so please choose below.")

    TEAM_ASKED = Wording("I have asked our team to join.")
    NO_TEAM = Wording("I can't fetch a person here. Please contact the shop directly.")
    TEAM_WILL_READ = Wording(
        "Our team will read that. While you wait, you can still use these buttons."
    )

    ONE_AT_A_TIME = Wording("I take one request at a time.")
    WHICH_FIRST = Wording("Which would you like first?")
    ASK_AGAIN = Wording(
        "If you asked for anything else, please ask again after this, or ask for a person."
    )
    UNFINISHED = Wording("Your earlier request was not finished, so it has not been sent.")
    ALSO_MENTIONED = Wording(
        "You mentioned something else too. Choose it below if you still need it."
    )
    ALSO_ORDER = Wording("You also mentioned order {order}.")
    PART_NEEDS_A_PERSON = Wording("Part of what you asked for needs a person.")
    STILL_OPEN = Wording("Your {request} is still open.")
    TO_STOP = Wording("To change or stop a request, ask for a person.")
    CANNOT_WITHDRAW = Wording("I can't take a request back, so it may still go ahead.")
    TAKE_BACK_THIS = Wording("Take back: {request}")
    WHICH_REQUEST = Wording("Choose the request to take back. Until you do, it stands.")
    TOO_LATE_TO_WITHDRAW = Wording("Your {request} can no longer be taken back here.")

    STORE_UNAVAILABLE = Wording(
        "I can't reach the shop's orders just now. Please try again shortly."
    )
    NO_ORDERS = Wording("I can't find any orders under your email address.")
    NO_SUCH_ORDER = Wording("I can't find that order under your email address.")
    WHICH_ORDER = Wording("Which order is it?")
    OLDER_ORDER = Wording("For an older one, type its number.")
    DUE_ON = Wording("It is due on {date}.")

    TOO_LATE_TO_CANCEL = Wording("It can no longer be cancelled.")
    NOTHING_TO_RETURN = Wording("There is nothing to send back.")
    NOTHING_LEFT = Wording("Order {order} has nothing left to refund that isn't already requested.")
    USED_UP = Wording("Already refunded, replaced, returned or part of an open request: {items}.")
    CANCEL_ALL = Wording("Would you like to cancel the whole order?")
    REST_CAN_BE_CANCELLED = Wording("Only the items that have not been sent can be cancelled.")
    WHAT_TO_CANCEL = Wording("What would you like to cancel from order {order}?")
    CANCEL_PICKED = Wording("Would you like to cancel the items that you chose?")
    WHAT_IS_MISSING = Wording("What has not arrived from order {order}?")
    WHAT_TO_REFUND = Wording("What would you like refunded from order {order}?")
    NO_REFUNDS = Wording(
        "I can't refund an item here, but there may be another way to put it right."
    )
    WHAT_IS_WRONG = Wording("Which items of order {order} is it about?")
    WHAT_TO_RETURN = Wording("What would you like to send back from order {order}?")
    WHY_REFUND = Wording("Sorry about that. What went wrong?")
    WHY_RETURN = Wording("Why are you sending it back?")
    WHAT_TO_EXCHANGE = Wording("What would you like to exchange from order {order}?")
    CANNOT_EXCHANGE = Wording("Its items can't be exchanged now.")
    NOTHING_TO_EXCHANGE = Wording("Order {order} has nothing that I can exchange here.")
    WHICH_VARIANT = Wording("What would you like in place of {item}?")
    SAME_AGAIN = Wording("The same again")
    NO_VARIANTS = Wording("Nothing is available in place of {item} in order {order}.")
    WHICH_DATE = Wording("When should order {order} arrive?")
    WHICH_METHOD = Wording("How would you like to pay for order {order}?")
    NO_OTHER_METHOD = Wording("Your account has no other payment method.")
    NEW_ADDRESS = Wording("Where should order {order} go?")
    NEW_ACCOUNT_ADDRESS = Wording(
        "What is your new address? Orders that you have already placed keep their own."
    )
    SAME_ADDRESS = Wording("That is the present address. Please change what is wrong.")
    DETAILS_FOR = Wording("{request}: please fill in the details.")
    PICK_TO_ASK = Wording("Choose it below to ask for it.")
    CANNOT_DRAFT = Wording("I can't draft that.")
    ASKED_ALREADY = Wording("You have asked for this already.")
    RETURN_FIRST = Wording("For a change of mind, the items are sent back first.")
    CHECK_AND_CONFIRM = Wording("Please check the details, and press Confirm if they are right.")
    OR_INSTEAD = Wording("If you would prefer something else, choose it below.")
    CONFIRMED_ALREADY = Wording("You have already confirmed a request for this.")
    ATTACH_PHOTO = Wording("Please attach a photo of the problem, and I will carry on.")
    NO_PHOTO_YET = Wording("I can't see a photo yet. Please attach one, or ask for a person.")
    TEAM_WILL_REVIEW = Wording("Our team will then review it.")
