from html.parser import HTMLParser

import pytest
from bs4 import BeautifulSoup

from chat import helpdesk
from chat.markdown import render, render_reply, render_unfinished, verbatim
from chat.models import Conversation
from tests.support.records import ALICE, order


def tags(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[x](javascript:alert(1))",
        "[x](JaVa&#83;cript:alert(1))",
        "[x](data:text/html,hi)",
        "[x](//elsewhere.example)",
        "<javascript:alert(1)>",
        "![<b>x</b>](https://elsewhere.example/pixel.png)",
    ],
)
def test_markup_that_could_run_or_fetch_is_plain_text(text):
    assert {tag for tag, _ in tags(render(text))} == {"p"}


def test_an_image_by_reference_is_only_its_words_and_its_address():
    html = render("![x][1]\n\n[1]: https://elsewhere.example/pixel.png")
    assert [tag for tag, _ in tags(html)] == ["p", "p", "a"]


def test_a_web_link_opens_apart_from_the_chat():
    link = {
        "href": "https://a.example/%22x",
        "target": "_blank",
        "rel": "noopener noreferrer nofollow",
    }
    assert tags(render('**[x](https://a.example/"x)**')) == [("p", {}), ("strong", {}), ("a", link)]


STAFF_TEXT = (
    "30*20*10 cm, *not* __init__ or a_b_c\n# 5 <b>x</b> &amp; C:\\new\\*\n\n"
    "    1. `a` [b](c)\n> ---"
)


def words_of(html):
    return BeautifulSoup(html, "html.parser").get_text()


@pytest.mark.parametrize("size", ["30*20*10 cm", "30cm*20cm*10cm", '12"*8"*4"', "2**3 or 2**4"])
def test_a_models_multiplication_signs_are_no_emphasis(size):
    html = render(f"It is *about* {size}, or **{size}**.")
    assert words_of(html).strip() == f"It is about {size}, or {size}."
    assert [tag for tag, _ in tags(html)] == ["p", "em", "strong"]


def test_staffs_text_reaches_the_widget_as_it_was_written(shop):
    widget = shop.widget(ALICE)
    widget.say("Talk to a person")
    shop.api.send("POST", f"/conversations/{widget.conversation_id}/reply", {"text": STAFF_TEXT})
    with widget.socket() as tab:
        tab.read()
    assert words_of(tab.of("message")[-1]["html"]) == STAFF_TEXT


def test_an_address_in_staffs_text_is_a_link_and_nothing_else_is_markup():
    text = "See https://a.example/x_y_z?a=1&b=2. <img src=x> javascript:alert(1)"
    assert words_of(verbatim(text)) == text
    assert [(tag, found.get("href")) for tag, found in tags(verbatim(text))] == [
        ("p", None),
        ("a", "https://a.example/x_y_z?a=1&b=2"),
    ]


def test_staffs_text_is_shown_at_the_desk_as_it_was_written(shop):
    run = shop.api.say("Talk to a person")
    shop.api.send("POST", f"/conversations/{run['conversation_id']}/reply", {"text": STAFF_TEXT})
    assert STAFF_TEXT in words_of(shop.desk().get(f"conversations/{run['conversation_id']}/").text)


@pytest.mark.parametrize("around", ["See {}.", "[Your label]({}) **today**", "<{}>"])
def test_a_link_in_staffs_text_leads_exactly_where_it_says(around):
    url = "https://files.example/a%2Fb?b=1&copy=2&sig=a%2Bb%3D"
    assert [found["href"] for tag, found in tags(verbatim(around.format(url))) if tag == "a"] == [
        url
    ]


def test_a_name_in_a_reply_that_code_wrote_shows_as_written(shop):
    name = "Dr. Sale *50%* {x} _a_ [a](https://x) <b>"
    sale = order("#1077", items={"Sale": "20.00"})
    sale["lines"][0]["name"] = name
    shop.load(orders=[sale])
    shop.set_policy(excluded_items=["sale"])
    widget = shop.widget(ALICE)
    widget.say("Return order 1077")
    with widget.socket() as tab:
        tab.read()
    replies = [one for one in tab.of("message") if one["author"] == "agent"]
    refusal = replies[-1]
    assert name in refusal["text"]
    assert name in words_of(refusal["html"])
    assert refusal["html"] in shop.desk().get(f"conversations/{widget.conversation_id}/").text


def test_a_models_reply_and_a_quoted_passage_are_still_markdown():
    assert render_reply({"text": "*a*", "scripted": False}) == "<p><em>a</em></p>\n"
    quoting = {"text": "_a_\n\n*b*\n\n_c_", "scripted": True, "sources": [{"text": "*b*"}]}
    assert render_reply(quoting) == "<p>_a_</p>\n<p><em>b</em></p>\n<p>_c_</p>\n"


TABLE = "Sizes:\n| Size | Chest |\n|:-:|--:|\n| **S** | 90 cm<br>35 in |\n| M | 98 cm |"


def test_a_table_is_a_table_with_no_inline_style():
    html = BeautifulSoup(render(TABLE), "html.parser")
    assert [cell.get_text() for cell in html.select("td")] == ["S", "90 cm\n35 in", "M", "98 cm"]
    assert [cell.attrs for cell in html.select("th")] == [
        {"class": ["align-center"]},
        {"class": ["align-right"]},
    ]


def test_a_table_that_is_being_written_never_shows_its_bars():
    lines = TABLE.split("\n")
    shown = [render_unfinished("\n".join(lines[:count])) for count in range(1, len(lines) + 1)]
    assert ["<table" in html for html in shown] == [False, False, True, True, True]
    assert "|" not in "".join(shown) + render_unfinished(lines[-1])


def test_empty_cells_cannot_inflate_a_reply():
    text = "|a" * 250 + "\n" + "|-" * 250 + "\nb" * 250
    assert len(render(text)) < 5 * len(text)


@pytest.mark.parametrize("show", [render, verbatim])
@pytest.mark.parametrize(
    ("text", "link"),
    [
        ("At https://a.example/_t_/A1?x=1&y=2.", "https://a.example/_t_/A1?x=1&y=2"),
        ("(see www.shop.com/returns), or notes.md", "http://www.shop.com/returns"),
        ("Write to help@shop.com!", "mailto:help@shop.com"),
        ("追跡はhttps://a.example/t/A1をご覧ください。", "https://a.example/t/A1"),
        ("「https://a.example/t/」、または店頭で。", "https://a.example/t/"),
        ("メールはhelp@shop.comまで。", "mailto:help@shop.com"),
        ("تتبع عبر https://a.example/t/A1، شكرا", "https://a.example/t/A1"),
    ],
)
def test_a_bare_address_is_a_link_that_ends_where_the_address_does(show, text, link):
    assert [found["href"] for tag, found in tags(show(text)) if tag == "a"] == [link]
    assert words_of(show(text)).strip() == text


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("交換は**「未開封」**のみ、**（税込）**です。", ["「未開封」", "（税込）"]),
        ("**ご注意：**送料は**50%**です。", ["ご注意：", "50%"]),
        ("**https://a.example/t**から", ["https://a.example/t"]),
        ("`**「a」**`は ** 星 ** です", []),
    ],
)
def test_bold_needs_no_spaces_in_japanese(text, bold):
    assert [one.get_text() for one in BeautifulSoup(render(text), "html.parser")("strong")] == bold


def test_the_helpdesks_email_renders_a_models_reply_and_nobody_elses_text(shop):
    shop.script(TABLE)
    run = shop.api.say("<b>**Sizes?**")
    with shop.scope():
        email = helpdesk._build_email(Conversation.objects.get(pk=run["conversation_id"]))
    _subject, text, html = email.render("Shop")
    assert [cell.get_text() for cell in BeautifulSoup(html, "html.parser")("th")] == [
        "Size",
        "Chest",
    ]
    assert ("&lt;b&gt;**Sizes?**" in html, "> | Size | Chest |" in text) == (True, True)
