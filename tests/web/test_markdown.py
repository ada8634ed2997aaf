from html.parser import HTMLParser

import pytest

from web.markdown import render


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
        "![x][1]\n\n[1]: https://elsewhere.example/pixel.png",
    ],
)
def test_markup_that_could_run_or_fetch_is_plain_text(text):
    assert {tag for tag, _ in tags(render(text))} == {"p"}


def test_a_web_link_opens_apart_from_the_chat():
    link = {
        "href": "https://a.example/%22x",
        "target": "_blank",
        "rel": "noopener noreferrer nofollow",
    }
    assert tags(render('**[x](https://a.example/"x)**')) == [("p", {}), ("strong", {}), ("a", link)]
