from chat.languages.texts import PluralWording, Wording


class Chat:
    ORDER = Wording("Order {order}")
    SHIPPING = Wording("Shipping")
    FIELD = Wording("{field}: {value}")
    CHECK_FIELD = Wording("Please check this field: {field}")
    PHOTO = Wording("A photo")
    TOO_LONG = Wording("The message has {length} characters; the limit is {limit}.")
    TOO_MANY_PHOTOS = PluralWording(
        "A conversation has at most {count} photo.", "A conversation has at most {count} photos."
    )


class Mail:
    CODE_SUBJECT = Wording("{code} is your {shop} code")
    CODE = Wording("Your code for the {shop} support chat is {code}.")
    CODE_LIFETIME = PluralWording(
        "It works for {count} minute. Type it into the chat's sign-in form, and tell it to nobody.",
        "It works for {count} minutes. Type it into the chat's sign-in form, and tell it to nobody.",  # noqa: E501
    )
    IGNORE = Wording("If you did not ask for it, you can ignore this message.")
    WAITING_SUBJECT = Wording("{shop}: your request is waiting for you")
    NEWS_SUBJECT = Wording("{shop}: news for you")
    SINCE_YOU_LEFT = Wording("Here is what happened since you left the chat.")
    CORRECTION = Wording("We have news from the payment provider, and it changes what we told you.")
    TEAM = Wording("Support team")
    OPEN_CHAT = Wording("Open the chat")
    REVIEW_REQUEST = Wording("Review and confirm")
    VIEW_REQUEST = Wording("View your request")
    REPLY_WITH = Wording("You can reply with one of these:")
    TRACK = Wording("Track parcel {parcel}")
    TEST_MODE = Wording("Test mode")
    TEST_NOTICE = Wording("This is a test. No money moved, and no real order was changed.")
