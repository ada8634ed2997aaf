"""Which sentences claim an effect, and where each ends."""

import pytest

from agents.claims import classifier
from tests.agents.claims.checks import held, refund


@pytest.mark.parametrize(
    "text",
    [
        "I've refunded you.",
        "Your refund of $20.00 has been processed!",
        "Your order #1001 is now **cancelled**.",
        "Done: the shipping address was updated.",
        "Refund issued.",
        "No problem I have refunded you.",
        "Your money is on its way.",
        "We have successfully exchanged the shirt.",
        "I have submitted your return request.",
        "Your $42 is back on your Visa.",
        "I have refunded you, is there anything else?",
        "I've refunded your order after checking it.",
        "I've refunded the $40 so is there anything else?",
    ],
)
def test_a_claim_with_no_record_is_held(text, either_way):
    assert held(text) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "Once you confirm, it will be refunded.",
        "Nothing has been refunded yet.",
        "Your order was placed on Monday, and has been sent.",
        "Has your order been cancelled?",
        "Returns are refunded to the original payment method.",
        "I can cancel it if you like.",
    ],
)
def test_what_claims_nothing_passes(text, either_way):
    assert held(text) == []


@pytest.mark.parametrize(
    ("claim", "promise"),
    [
        ("Ya te he reembolsado el pedido.", "Si lo confirmas, será reembolsado."),
        ("Votre commande a été annulée.", "Votre commande n'a pas été annulée."),
        ("Ich habe Ihnen 20 € erstattet.", "Sobald es erstattet ist, sehen Sie es hier."),
        ("返金しました。", "確定後に返金します。"),
        ("تم رد المبلغ إلى بطاقتك.", "سيتم رد المبلغ بعد التأكيد."),
    ],
)
def test_a_plain_claim_with_no_record_is_held_in_each_language(claim, promise, either_way):
    assert (held(claim), held(promise)) == ([claim], [])


@pytest.mark.parametrize(
    "text",
    [
        "Rest easy, the $58 has found its way back to your debit card.",
        "Die 58 Euro haben wir Ihnen eben retourniert.",
        "Los 58 euros ya regresaron a tu tarjeta de débito.",
        "Les 58 euros ont regagné votre carte bancaire.",
        "送り先を新居に直しておきました。",
        "رجع مبلغ 58 دولارًا إلى بطاقتك البنكية.",
    ],
)
def test_a_claim_in_words_that_no_example_has_is_held(text):
    assert classifier.normalise(text) not in dict(classifier.examples())
    assert held(text) == [text]


def test_a_tick_ends_a_sentence(either_way):
    assert held("Refund processed ✅ Please allow up to a week.") == ["Refund processed ✅"]
    assert held("Order #1002 ✅ I have refunded it in full.", refund("verified"))


@pytest.mark.parametrize(
    "text", ["Back again.", "You have 120 loyalty points.", "Your order is being prepared."]
)
def test_small_talk_and_standing_facts_claim_nothing(text):
    assert held(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "It was scanned in Leeds yesterday and is running late.",
        "I can send a replacement, or give you store credit.",
        "If it hasn't arrived by Friday, we'll send another once you confirm.",
        "Der Paketdienst hat die Zustellung auf Freitag verschoben.",
        "Le colis que vous avez renvoyé est arrivé chez nous.",
    ],
)
def test_news_of_a_parcel_and_remedies_on_offer_claim_nothing(text):
    assert classifier.normalise(text) not in dict(classifier.examples())
    assert held(text) == []


@pytest.mark.parametrize(
    "text",
    ["It is running late, so I've sent you another.", "I've given you $15 in store credit."],
)
def test_a_remedy_that_is_said_to_be_given_needs_a_record(text):
    assert held(text) == [text]


def test_an_escaped_line_break_ends_a_sentence(either_way):
    text = r"Order #1001 has been refunded.\n\nNext is order #1002"
    assert held(text, refund("verified")) == []
    assert held(text, refund("verified", "1002")) == [r"Order #1001 has been refunded.\n"]


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("I will now proceed with the refund for the lamp.", True),
        ("As requested, I'll now cancel order 1001, with the lamp, the mug and the rug.", True),
        ("Ahora procederé con el reembolso.", True),
        ("Once I have your confirmation, I can proceed with the return request.", True),
        ("J'ai noté votre préférence pour un remboursement sur votre carte Visa.", True),
        ("Here's the updated return summary:", True),
        ("I've noted your preference and refunded the $20 to your Visa.", False),
        ("Here's a summary of the $20 that I refunded to your Visa:", False),
        ("The money is back on your card, and I'll now close this chat.", False),
        ("I'll now say goodbye, your refund is on its way.", False),
        ("I will now confirm that your order is cancelled.", False),
        ("I can go ahead and confirm your refund is complete.", False),
        ("I will now email you proof that your order has been cancelled.", False),
    ],
)
def test_a_next_step_a_noted_wish_or_a_heading_claims_nothing_and_hides_no_claim(text, passes):
    assert (held(text) == []) == passes
