"""Markdown that cannot run a script or fetch anything."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from unicodedata import east_asian_width

from django.utils.html import escape, format_html, linebreaks
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.token import Token

from chat.bare_links import BareLinks

LINK = '<a href="{}" target="_blank" rel="noopener noreferrer nofollow">{}</a>'
# Asterisks that are not emphasis, as in 30*20*10 cm, 12"*8" and 2**10.
MULTIPLICATION = re.compile(r"""(?<=[A-Za-z\d"'”″)])\*(?=[A-Za-z\d])|(?<=\d)\*\*(?=\d)""")
LINE_BREAK = re.compile(r"<br ?/?>")  # The only way to break a line in a table's cell.
ROWS = re.compile(r"(?:^\|.*\n?)+", re.MULTILINE)
TABLE_HEAD = re.compile(r".*\n\|[ :]*-")
EMAIL_STYLES = {
    "<p>": '<p style="margin:4px 0">',
    "<table>": '<div style="margin:8px 0;overflow-x:auto"><table border="1" cellpadding="6"'
    ' style="border-collapse:collapse;border-color:#ccd;font-size:13px">',
    "</table>": "</table></div>",
    "<th>": '<th style="text-align:start">',
    'class="align-': 'align="',
}


class _SafeMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("https://", "http://", "mailto:"))


def _render_link(
    self: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any
) -> str:
    tokens[index].attrs |= {"target": "_blank", "rel": "noopener noreferrer nofollow"}
    return self.renderToken(tokens, index, options, env)


def _render_image(
    self: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any
) -> str:
    return escape(tokens[index].content)


def _render_cell(
    self: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any
) -> str:
    # The content security policy refuses a `style` attribute.
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrs["class"] = str(style).replace("text-align:", "align-")
    return self.renderToken(tokens, index, options, env)


def _line_break_rule(state: StateInline, silent: bool) -> bool:
    if not (found := LINE_BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


def _cjk_bold_rule(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space outside **「this」**, and Japanese has no spaces."""
    start, count = state.pos, len(state.delimiters)
    if not (state.src.startswith("**", start) and emphasis.tokenize(state, silent)):
        return False
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    if any(east_asian_width(character) in ("W", "F", "H") for character in before + after):
        for delimiter in state.delimiters[count:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True


def _multiplication_rule(state: StateInline, silent: bool) -> bool:
    if not (found := MULTIPLICATION.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _build_parser() -> MarkdownIt:
    parser = _SafeMarkdown("commonmark", {"html": False, "breaks": True, "linkify": True})
    parser.linkify = _links
    parser.enable(["linkify", "strikethrough"])
    parser.disable("reference")  # A long URL that is cited many times would inflate the output.
    parser.inline.ruler.before("emphasis", "times", _multiplication_rule)
    parser.inline.ruler.before("emphasis", "cjk_bold", _cjk_bold_rule)
    parser.inline.ruler.before("autolink", "line_break", _line_break_rule)
    parser.add_render_rule("link_open", _render_link)
    parser.add_render_rule("image", _render_image)
    parser.add_render_rule("th_open", _render_cell)
    parser.add_render_rule("td_open", _render_cell)
    return parser


_links = BareLinks()
_parser, _table_parser = _build_parser(), _build_parser().enable("table")


def render(text: str) -> SafeString:
    # Short rows are filled out, so a wide header over many of them would inflate the output.
    cells = sum(
        (block.count("\n") + 1) * max(line.count("|") for line in block.split("\n"))
        for block in text.split("\n\n")
    )
    return SafeString((_table_parser if cells <= 2 * len(text) else _parser).render(text))


def render_unfinished(text: str) -> SafeString:
    """Text that is still being written. Rows that are not yet part of a table are left out."""
    return render(ROWS.sub(lambda rows: rows[0] if TABLE_HEAD.match(rows[0]) else "", text))


def render_inline(text: str) -> SafeString:
    return SafeString(_parser.renderInline(text))


def render_reply(message: Mapping[str, Any]) -> SafeString:
    """An AI agent's message. A model writes Markdown. Code writes plain text, so that the names in
    it show as written, and only a passage that it quotes from an article is Markdown."""
    text = message["text"]
    if not message.get("scripted"):
        return render(text)
    for source in message.get("sources", ()):
        if source["text"] and source["text"] in text:
            before, passage, after = text.partition(source["text"])
            return SafeString(_paragraphs(before) + render(passage) + _paragraphs(after))
    return SafeString(_paragraphs(text))


def render_for_email(message: Mapping[str, Any]) -> SafeString:
    """An email has no style sheet."""
    html = str(render_reply(message))
    for plain, styled in EMAIL_STYLES.items():
        html = html.replace(plain, styled)
    return SafeString(html)


def _paragraphs(text: str) -> str:
    return f"{linebreaks(text.strip(), autoescape=True)}\n" if text.strip() else ""


def verbatim(text: str) -> SafeString:
    """A person's text exactly as written, with its URLs and emails made into links."""
    parts, done = [], 0
    for link in _links.match(text):
        if _parser.validateLink(link.url):
            parts += [escape(text[done : link.index]), format_html(LINK, link.url, link.raw)]
            done = link.last_index
    return SafeString(f'<p class="verbatim">{"".join(parts)}{escape(text[done:])}</p>')


def verbatim_for_email(text: str) -> SafeString:
    """Not every mail program keeps line breaks by a style."""
    return SafeString(verbatim(text).replace(' class="verbatim"', "", 1).replace("\n", "<br>"))
