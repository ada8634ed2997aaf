import pytest

from chat.channels.email.parsing import parse

OLD = "We are sorry about the lamp."
SHOP = "Nord <help@nord.example>"
ON = f"On Mon, Jan 4, 2027 at 9:14 AM {SHOP} wrote:"
ATTRIBUTIONS = [
    ON,
    ON.replace(" ", "\xa0"),
    "On Mon, Jan 4, 2027 at 9:14 AM Nord Customer Care <\nhelp@nord.example>\nwrote:",
    "On 04/01/2027 09:14, Nord wrote:",
    "Am Mo., 4. Jan. 2027 um 09:14 Uhr schrieb Nord <\nhelp@nord.example>:",
    "Am 04.01.27 um 09:14 schrieb Nord:",
    f"{SHOP} schrieb am Mo. 4. Jan. 2027 um 09:14:",
    "El lun, 4 ene 2027 a las 9:14, Nord (<help@nord.example>)\nescribió:",
    f"Le lun. 4 janv. 2027 à 09:14, {SHOP} a\nécrit\xa0:",
    f"2027年1月4日(月) 9:14 {SHOP}:",
    f"2027/01/04 9:14、{SHOP}のメール:",
    "\u202bفي الاثنين، ٤ يناير ٢٠٢٧ في ٩:١٤ ص تمت كتابة ما يلي بواسطة "
    "\u202aNord\u202c\u200f <\u202a\nhelp@nord.example\u202c\u200f>:\u202c",
]
HEADER_BLOCKS = [
    f"{'_' * 32}\nFrom: {SHOP}\nSent: Monday, January 4, 2027 9:14 AM\nTo: Ann\nSubject: Lamp",
    f"*Von:* {SHOP}\n*Gesendet:* Montag, 4. Januar 2027 09:14\n*An:* Ann\n*Betreff:* Lampe",
    "De: Nord\nEnviado el: lunes, 4 de enero de 2027 9:14\nPara: Ann\nAsunto: Lámpara",
    f"De\xa0: {SHOP}\nEnvoyé\xa0: lundi 4 janvier 2027 09:14\nÀ\xa0: Ann\nObjet\xa0: Lampe",
    f"差出人: {SHOP}\n送信日時: 2027年1月4日 9:14\n宛先: Ann\n件名: ランプ",
    f"\u200fمن: {SHOP}\n\u200fتم الإرسال: 4 يناير 2027 9:14\nإلى: Ann\n\u200fالموضوع: مصباح",
    "-------- Ursprüngliche Nachricht --------",
    f"    On Monday, January 4, 2027, 09:14:02 AM GMT, {SHOP} wrote:",
]


def read(body, subject="Re: Lamp", type="plain"):
    head = f"From: ann@example.com\nSubject: {subject}\nContent-Type: text/{type}; charset=utf-8"
    return parse(f"{head}\n\n{body}".encode())


@pytest.mark.parametrize(
    "history",
    [f"{one}\n\n> {OLD}\n>\n> Nord" for one in ATTRIBUTIONS]
    + [f"{one}\n\n{OLD}" for one in HEADER_BLOCKS]
    + [f"> {ON}\n>\n> {OLD}"],
)
def test_history_is_folded_in_each_language(history):
    mail = read(f"Please send another.\nAnn\n{history}\n")
    assert mail.text == "Please send another.\nAnn"
    assert mail.quoted.split() == history.split()


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (f"{ON}\n> {OLD}\n\nPlease send another.", "Please send another."),
        (f"Hello,\n\n{ON}\n> {OLD}\n\nAnother, please.", "Hello,\n\nAnother, please."),
        (
            f"{ON}\n> {OLD}\n>\n> Which size?\nMedium\n> Which colour?\nBlue\n> Nord",
            "> Which size?\nMedium\n> Which colour?\nBlue",
        ),
        (f"Yes.\n\n{ON}\n> {OLD}\n\n-- \nAnn Lee\nLee & Co.", "Yes."),
        (f"Yes.\n\nSent from my iPhone\n\n> {OLD}", "Yes."),
        ("Ja.\n\nVon meinem iPhone gesendet\n\nUnd die Tasse.", "Ja.\n\nUnd die Tasse."),
        ("はい。\n\niPhoneから送信", "はい。"),
        (
            f"On 3 January 2027 at 10:30 it broke.\n{ON}\n> {OLD}",
            "On 3 January 2027 at 10:30 it broke.",
        ),
    ],
)
def test_only_what_is_new_is_left(body, text):
    assert read(body).text == text


@pytest.mark.parametrize(
    "body",
    [
        "Broken:\n- the mug\n- the plate\n\nBest regards\nAnn\n\nPS It was order 1001",
        "The lamp is fine.\n--\nBut the mug came in pieces.",
        "Thanks\n-- \nAnn\nP.S. Order 1001",
        "The label says\nFrom: Nord Ltd\nTo: Ann Lee\nDate: 2 January\nand that is not me.",
        "Your site says\n> Free returns\nso why was I charged?",
        "On Monday your colleague wrote:\nyou will get a refund. Where is it?",
        "It is\n>5 days late",
        "Sent from my office on Monday, and still not there",
        f"My answers are below.\n\n{HEADER_BLOCKS[0]}\n\nWhich size? Medium",
        f"{HEADER_BLOCKS[0]}\n\n{OLD}\n\nPlease send another.",
        f"Look.\n\n---------- Forwarded message ---------\n{HEADER_BLOCKS[1]}\n\nOrder 1001",
        "Look.\n\nBegin forwarded message:\n\n> From: Nord\n> Order 1001",
    ],
)
def test_what_may_be_the_customers_own_stays(body):
    assert read(body).text == body.replace("-- \n", "--\n")


def test_outlooks_forward_is_known_by_its_subject():
    assert "Order 1001" in read(f"Look.\n\n{HEADER_BLOCKS[1]}\n\nOrder 1001", "WG: Lampe").text


@pytest.mark.parametrize(
    ("html", "text"),
    [
        (
            '<div>One</div><div><br></div><div>Two <a href="https://a.example/1">here</a></div>'
            f"<div>{ON.replace('<', '&lt;')}<blockquote>{OLD}</blockquote></div>",
            "One\n\nTwo here <https://a.example/1>",
        ),
        (
            "<blockquote type=cite>Size?</blockquote>M<blockquote>Colour?</blockquote>Red",
            "> Size?\nM\n> Colour?\nRed",
        ),
        ('Items<blockquote style="margin:0 0 0 40px;border:none">Mug</blockquote>', "Items\nMug"),
        ("<style>p{}</style><table><tr><td><p>One</p><p>Two</p></td></tr></table>", "One\n\nTwo"),
    ],
)
def test_html_alone_is_read_like_plain_text(html, text):
    assert read(html, type="html").text == text
