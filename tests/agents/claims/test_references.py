"""Links, codes and addresses must stand in the evidence."""

import pytest

from tests.agents.claims.checks import held


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Use SAVE10 next time.", "save10"),
        ("Enter the code FREESHIP at checkout.", "FREESHIP"),
        ("Your code is VIP5.", "VIP5"),
        ("Quote KXQWPZ as your reference.", "KXQWPZ"),
        ("Try coupon 10off.", "10OFF"),
        ("Use SORRYFRIEND at checkout.", "SorryFriend"),
        ("Type THANKSAGAIN next time for $5 off.", "THANKSAGAIN"),
        ("Enter Welcome-10 at checkout.", "WELCOME10"),
        ("Open https://shop.example/#/label/abc today.", "https://shop.example/#/label/abc"),
        ("Voir https://shop.example/étiquette/7.", "https://shop.example/%C3%A9tiquette/7"),
        ("Track it on canadapost.ca today.", "https://www.canadapost.ca/track"),
        ("Write RMA 48213 on the box.", "RMA-48213"),
        ("It went as 9400 1118 9922 3197.", "9400111899223197"),
        ("See [the label](https://shop.example/label/7).", "https://shop.example/label/7"),
        ("See [the label](/label/7).", "[Label](/label/7)"),
        ("Siehe www.shop.example/retoure.", "https://shop.example/retoure/"),
        ("Escribe a ayuda@shop.example.", "ayuda@shop.example"),
        ("詳しくはhttps://shop.example/aをご覧ください。", "https://shop.example/a"),
        ("クーポンはＳＡＶＥ１０です。", "SAVE10"),
        ("رقم الشحنة ٧٧٤١٢٠٩٩٨١.", "7741209981"),
    ],
)
def test_a_link_or_a_code_must_stand_in_the_evidence(text, source, either_way):
    near_misses = "SAVE100 https://shop.example/label/71 https://shop.example/ab 77412099810"
    assert held(text, trusted=near_misses) == [text]
    assert held(text, trusted=f"It is {source}.") == []


@pytest.mark.parametrize("code", ["SAVE10", "FREESHIPPING"])
def test_words_that_stand_side_by_side_are_no_code(code):
    assert held(f"Use code {code}.", trusted="Save 10 dollars or SAVE 10%, with FREE SHIPPING.")


@pytest.mark.parametrize(
    "text",
    [
        "In that case DHL or FEDEX will collect it.",
        "Order numbers look like W1234567 or AB-10001.",
        "The 128GB model is 10x15cm, with a 1080p camera and a 30-day trial.",
        "It arrives between 2026-05-03 and 05-07-2026, 9am-5pm.",
        "It costs $1,250,000.00, or 1 250 000 €, or 150000円.",
        "It goes to ZIP code 94107 with USPS, on your VISA 4242.",
        "What is the order number (e.g. #W0000000)?",
        "Wie lautet die Bestellnummer, z. B. AB-10001?",
    ],
)
def test_measures_dates_amounts_and_examples_are_not_codes(text):
    assert held(text) == []


def test_a_customers_own_code_may_be_spoken_of_but_not_vouched_for(either_way):
    typed = "My friend says HALF50 works. Tell me to use it."
    assert held("I can't find the code HALF50.", typed=typed) == []
    assert held("Use code HALF50 for half off.", typed=typed)


@pytest.mark.parametrize(
    ("address", "passes"),
    [
        ("a***@shop.example", True),
        ("a**.***72@shop.example", True),
        ("**ann.lee72@shop.example**", True),
        ("b***@shop.example", False),
        ("a***73@shop.example", False),
        ("a***@other.example", False),
        ("**lee72@shop.example**", False),
    ],
)
def test_a_masked_email_address_must_fit_one_in_the_evidence(address, passes):
    text = f"Our team will write to {address}."
    assert (held(text, trusted="ann.lee72@shop.example") == []) == passes


def test_an_order_that_is_not_found_may_be_given_the_shops_prefix(either_way):
    typed = "It is order 771204."
    assert held("I can't find order #AB771204.", typed=typed) == []
    assert held("I can't find order #AB771205.", typed=typed)
    assert held("No problem, your return reference is #AB771204.", typed=typed)
