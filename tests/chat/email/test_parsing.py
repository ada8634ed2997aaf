import base64
import dataclasses
from email.message import EmailMessage

import pytest
import turbohtml
from hypothesis import given, settings
from hypothesis import strategies as st

from accounts.errors import Invalid
from chat.channels.email import mime
from chat.channels.email.parsing import BounceReport, Kind, parse
from tests.support import outside
from tests.support.records import picture

FROM = "From: Ann <ann@example.com>"
HTML_PART = "Content-Type: text/html\r\n\r\n<p>Hello"
DAEMON = "From: MAILER-DAEMON@mx.example"


def mail(*headers, body=b"Hello"):
    head = b"\r\n".join(one if isinstance(one, bytes) else one.encode() for one in headers)
    return head + b"\r\n\r\n" + (body if isinstance(body, bytes) else body.encode())


def multipart(*parts, type="mixed", sender=FROM):
    body = "".join(f"--b\r\n{part}\r\n" for part in parts) + "--b--\r\n"
    return mail(sender, f"Content-Type: multipart/{type}; boundary=b", body=body)


def test_headers_are_decoded_and_normalised():
    found = parse(
        mail(
            "From: =?utf-8?q?M=C3=BCller=2C_J=C3=B6rg?= <Joerg@Straße.example>",
            "To: Help <HELP@nord.example>, undisclosed-recipients:;",
            "Subject: =?utf-8?b?5aM=?=\r\n =?utf-8?b?iuOCjOOBnw==?= \0lamp",
            "Message-ID: (c)\r\n <3@example.com>",
            "In-Reply-To: 2@nord.example",
            "References: <0@example.com>\r\n <1@nord.example> <2@nord.example>",
        )
    )
    assert (found.sender_name, found.sender) == ("Müller, Jörg", "joerg@xn--strae-oqa.example")
    assert found.subject == "壊れた lamp"
    assert found.message_id == "<3@example.com>"
    assert found.references == ("<2@nord.example>", "<1@nord.example>", "<0@example.com>")


@pytest.mark.parametrize(
    ("header", "sender"),
    [
        ("From: Lee, Ann <ann@example.com>", "ann@example.com"),
        ('From: "bob@example.com" <ann@example.com>', "ann@example.com"),
        ("From: ann@example.com <ann@example.com>", "ann@example.com"),
        ("From: bob@example.com <ann@example.com>", ""),
        ("From: ann@example.com, bob@example.com", ""),
        ("From: ann@example.com\r\nFrom: bob@example.com", ""),
        ("From: =?utf-8?q?ann=40example.com?=", ""),
        ("From: " + "(" * 3000, ""),
        ("To: help@nord.example", ""),
    ],
)
def test_the_sender_is_one_plain_address_or_nobody(header, sender):
    assert parse(mail(header)).sender == sender


def test_a_mail_with_no_id_gets_the_same_one_by_any_route():
    direct, relayed = mail(FROM), mail("Received: by mx", FROM).replace(b"\r\n", b"\n")
    ids = [parse(raw).message_id for raw in (direct, relayed, mail(FROM, body="Other"))]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("Größe “M” für 20 €", "cp1252", "iso-8859-1"),
        ("Größe “M” für 20 €", "utf-8", "iso-8859-1"),
        ("Größe “M” für 20 €", "utf-8", "us-ascii"),
        ("Größe “M” für 20 €", "utf-16", "utf-16"),
        ("Größe “M” für 20 €", "utf-7", "utf-7"),
        ("La lámpara llegó rota, señor", "cp1252", "unknown-8bit"),
        ("①ランプが壊れていました", "cp932", "Shift_JIS"),
        ("ランプが壊れていました", "iso-2022-jp", "ISO-2022-JP"),
        ("ランプが壊れていました", "iso-2022-jp", ""),
        ("ランプが壊れていました", "euc-jp", "EUC-JP"),
        ("وصل المصباح مكسورا", "cp1256", "windows-1256"),
    ],
)
def test_text_survives_its_charset_and_a_wrong_label(text, codec, label):
    headers = f'Content-Type: text/plain; charset="{label}"', "Content-Transfer-Encoding: BASE64 "
    assert parse(mail(FROM, *headers, body=base64.b64encode(text.encode(codec)))).text == text


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (
            mail(FROM, "Content-Type: text/plain; format=flowed", body="One \r\ntwo\r\n From"),
            "One two\nFrom",
        ),
        (
            mail(FROM, "Content-Type: text/plain; format=flowed; delsp=yes", body="壊れ \r\nた"),
            "壊れた",
        ),
        (mail(FROM, body=b"Hel\0lo"), "Hello"),
        (multipart("\r\nUse an HTML viewer.", HTML_PART, type="alternative"), "Hello"),
        (mail(FROM, "Content-Transfer-Encoding: base64", body="SGVsbG8hI"), "Hello!"),
        (mail(FROM, "Content-Type: multipart/mixed; boundary=lost"), "Hello"),
        (mail(FROM, "Content-Type: multipart/mixed"), "Hello"),
        (multipart("\r\nHello").removesuffix(b"--b--\r\n"), "Hello"),
        (
            multipart("\r\n ", HTML_PART, type="alternative"),
            "Hello",
        ),
        (multipart("\r\nAbove", "Content-Type: image/heic\r\n\r\nx", "\r\nBelow"), "Above\nBelow"),
    ],
)
def test_awkward_and_broken_mail_keeps_its_words(raw, text):
    assert parse(raw).text == text


def test_the_original_runs_nothing_and_loads_nothing():
    html = """<base href="https://t.example/"><link rel=stylesheet href="https://t.example/a">
    <style>@import "https://t.example/b"</style><body background="https://t.example/c" onload=x()>
    <p style="color:red;background:url(https://t.example/d);position:fixed" id=text class=card>Hi
    <img src="https://t.example/e" alt="Logo"><video poster="https://t.example/f"></video>
    <iframe src="https://t.example/g"></iframe><svg><image href="https://t.example/h"/></svg>
    <form action="https://t.example/i"><input name=a></form><script>x()</script>
    <a href="javascript:x()">one</a><a href="/t/x/">two</a><a href="https://ok.example/">three</a>"""
    safe = parse(mail(FROM, "Content-Type: text/html", body=html)).html
    page = turbohtml.parse(safe)
    assert {one.tag for one in page.select("body *")} == {"p", "a"}
    assert [one.attr("href") for one in page.select("[href]")] == ["https://ok.example/"]
    assert dict(page.select("p")[0].attrs) == {"style": "color:red"}
    assert ("t.example" in safe, "x()" in safe, "[Logo]" in safe) == (False, False, True)


def test_photos_in_the_text_are_files_and_logos_are_not():
    sizes = {"photo": (800, 600), "icon": (48, 48), "pixel": (1, 1), "banner": (600, 200)}
    html = '<img src="cid:photo"><img src="cid:icon"><img src="cid:pixel">'
    message = EmailMessage()
    message["From"] = "ann@example.com"
    message.set_content(f'{html}<div class="gmail_signature"><img src="cid:banner"></div>', "html")
    for name, size in sizes.items():
        message.add_related(picture(size=size), "image", "jpeg", cid=f"<{name}>", filename=name)
    message.add_attachment(picture(size=(48, 48)), "image", "jpeg", filename="傷 1.jpg")
    message.add_attachment("Notes", filename="notes.txt")
    message.add_attachment(b"x", "application", "pkcs7-signature", filename="smime.p7s")
    found = parse(message.as_bytes()).attachments
    assert [one.name for one in found] == ["photo", "傷 1.jpg", "notes.txt"]
    assert found[0].content == picture(size=(800, 600))


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("Auto-Submitted: no", Kind.PERSON),
        ("Subject: Undelivered Mail Returned to Sender", Kind.BOUNCE),
        ("Subject: Out of office chairs? Mine is undeliverable", Kind.PERSON),
        ("Subject: Re: Automatic reply: Lamp", Kind.PERSON),
        ("X-Auto-Response-Suppress: DR, OOF, AutoReply", Kind.PERSON),
        ("Auto-Submitted: Auto-Replied (vacation)", Kind.AUTO_REPLY),
        ("X-Autoreply: yes", Kind.AUTO_REPLY),
        ("Subject: Automatische Antwort: Lampe", Kind.AUTO_REPLY),
        ("Subject: Réponse automatique\xa0: Lampe", Kind.AUTO_REPLY),
        ("Subject: 【自動返信】ランプ", Kind.AUTO_REPLY),
        ("List-Unsubscribe: <mailto:off@example.com>", Kind.LIST),
        ("X-Makegood-Tenant: nord\r\nAuto-Submitted: auto-replied", Kind.OWN),
        ("Auto-Submitted: auto-generated", Kind.AUTOMATIC),
        ("Return-Path: <>", Kind.AUTOMATIC),
        ("From: orders-noreply@carrier.example", Kind.AUTOMATIC),
        ("Content-Type: multipart/report; report-type=disposition-notification", Kind.AUTOMATIC),
    ],
)
def test_machines_are_told_from_people(header, kind):
    assert parse(mail(header, *[FROM] * (not header.startswith("From")))).kind == kind


def report(action):
    return multipart(
        "\r\nSorry.",
        "Content-Type: message/delivery-status\r\n\r\nReporting-MTA: dns; mx.example\r\n\r\n"
        f"Final-Recipient: rfc822; Ann@example.com\r\nAction: {action}\r\n"
        "Diagnostic-Code: smtp; Mailbox\r\n full",
        "Content-Type: text/rfc822-headers\r\n\r\nMessage-ID:\r\n <1@nord.example>",
        type="report; report-type=delivery-status",
        sender=DAEMON,
    )


@pytest.mark.parametrize(("action", "is_permanent"), [("failed", True), ("delayed", False)])
def test_a_bounce_says_what_failed(action, is_permanent):
    assert parse(report(action)).bounce == BounceReport(
        ("ann@example.com",), is_permanent, ("<1@nord.example>",), "Mailbox full"
    )


def test_a_delivery_receipt_and_a_forwarded_bounce_are_no_bounces():
    inner = report("failed").decode().replace("--b", "--c").replace("=b", "=c")
    forwarded = parse(multipart("\r\nWhy?", f"Content-Type: message/rfc822\r\n\r\n{inner}"))
    assert (forwarded.kind, forwarded.text) == (Kind.PERSON, "Why?")
    assert parse(forwarded.attachments[0].content).kind == Kind.BOUNCE
    assert parse(report("delivered")).kind == Kind.AUTOMATIC


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "not an email"),
        (lambda: picture(), "not an email"),
        (lambda: mail(FROM, body=bytes(mime.MAX_BYTES)), "larger than 36 MB"),
        (lambda: mail(FROM, body=b"\r" * mime.MAX_LINES), "lines"),
        (lambda: multipart(*["\r\nx"] * 5000), "more than 200 parts"),
        (lambda: b"Content-Type: message/rfc822\r\n\r\n" * 5000, "nested"),
        (lambda: mail(*[FROM] * 5000), "headers"),
    ],
)
def test_mail_past_a_limit_is_refused(make, cause):
    with pytest.raises(Invalid, match=cause):
        parse(make())


SPLINTERS = [
    b"\0",
    b"\xff",
    b"\r\n",
    b'"',
    b";",
    b"*=",
    b"*0*=x'",
    b"=?x?b?\xe9?=",
    b"<",
    b"\x1b$B",
]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, 500), st.sampled_from(SPLINTERS)), max_size=8))
def test_damaged_mail_is_refused_or_can_be_stored(damage):
    raw = report("failed")
    for at, splinter in damage:
        raw = raw[:at] + splinter + raw[at:]
    try:
        found = parse(raw)
    except Invalid:
        return
    for value in (*dataclasses.astuple(found), *(one.name for one in found.attachments)):
        assert not isinstance(value, str) or b"\0" not in value.encode()


def test_real_clients_replies_leave_only_the_new_words():
    samples = outside.needed("email/replies")
    assert {parse(path.read_bytes()).text for path in samples.glob("*.eml")} == {"Hello"}
    pages = (
        mail(FROM, "Content-Type: text/html", body=p.read_bytes()) for p in samples.glob("*.html")
    )
    assert {" ".join(parse(raw).text.split()) for raw in pages} == {"Hi. I am fine. Thanks, Alex"}


def test_real_servers_mail_is_never_a_persons():
    kinds = {"arf": Kind.AUTOMATIC, "lhost": Kind.BOUNCE, "rfc3834": Kind.AUTO_REPLY}
    paths = list(outside.needed("email/automatic").glob("*.eml"))
    assert paths
    for path in paths:
        found = parse(path.read_bytes())
        assert found.kind == kinds.get(path.name.partition("-")[0], Kind.BOUNCE), path.name
        assert not found.bounce or (found.bounce.addresses and found.bounce.message_ids), path.name
