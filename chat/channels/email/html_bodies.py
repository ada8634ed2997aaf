"""A mail's HTML: as plain text, and as HTML that is safe to show."""

import re

import nh3
import turbohtml
from turbohtml import Document, Text

MAX_TAGS = 20_000  # The rest is ignored. Misnested tags take a parser quadratic time.
UNSEEN = "head, title, style, script, template, svg, object"
# A mail's tables are layout, and its `div`s and Outlook's paragraphs are single lines.
LINES = "div, table, thead, tbody, tfoot, tr, td, th, caption, p.MsoNormal, p.MsoPlainText"
SIGNATURES = (
    ".gmail_signature, .moz-signature, .protonmail_signature_block, #Signature, #signature, "
    "#AppleMailSignature, #ms-outlook-mobile-signature"
)
# Private-use characters, which carry the structure through the conversion to text.
BREAK, QUOTE, UNQUOTE = "\uf8f0", "\uf8f1", "\uf8f2"
MAX_QUOTE_DEPTH = 10

# No property here takes a URL, or can move or hide anything.
STYLES = {
    *("color", "background-color", "direction", "text-align", "vertical-align"),
    *("font-family", "font-size", "font-style", "font-weight", "text-decoration"),
    *("border", "border-left", "border-top", "border-bottom", "border-collapse"),
    *("padding", "padding-left"),
}
CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"img", "area", "map"} | {"font", "tfoot"},
    clean_content_tags={"script", "style", "title", "template", "svg", "object"},
    attributes={
        "*": {"dir", "lang", "style", "align"},
        "a": {"href"},
        "font": {"color"},
        "ol": {"start"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
    },
    attribute_filter=lambda _tag, name, value: _without_functions(name, value),
    filter_style_properties=STYLES,
    url_schemes={"http", "https", "mailto", "tel"},
    url_relative="deny",
    link_rel="noopener noreferrer nofollow",
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


def _without_functions(name: str, value: str) -> str | None:
    if name != "style":
        return value
    plain = [one for one in value.split(";") if not re.search(r"\\|(?<!rgb)(?<!rgba)\(", one)]
    return ";".join(plain) or None


def _parse(html: str) -> Document:
    kept = "<".join(html.split("<", MAX_TAGS + 1)[: MAX_TAGS + 1])
    return turbohtml.parse(re.sub(f"[{BREAK}-{UNQUOTE}]", "", kept)).remove(UNSEEN)


def make_safe(html: str) -> str:
    """Nothing in the result runs or loads. An image leaves its description."""
    page = _parse(html)
    for image in page.select("img[alt]"):
        if description := (image.attr("alt") or "").strip():
            image.replace_with(Text(f"[{description}]"))
    return CLEANER.clean(page.serialize()).strip()


def signature_images(html: str) -> set[str]:
    """The Content-IDs of the images inside what a client marked as a signature."""
    images = [one for one in _parse(html).select("img[src^='cid:']") if one.closest(SIGNATURES)]
    return {(image.attr("src") or "").removeprefix("cid:") for image in images}


def to_text(html: str) -> str:
    """Quoted lines begin with ">", as they would in plain mail."""
    page = _parse(html)
    for link in page.select("a[href^='http']"):
        target, label = link.attr("href") or "", link.text.strip()
        if label and label not in target:
            link.append(Text(f" <{target}>"))
    for block in reversed(page.select(f"{LINES}, blockquote")):
        # Gmail indents the writer's own text with a blockquote that has no border.
        is_indent = re.search(r"border: ?none", block.attr("style") or "")
        is_quote = block.tag == "blockquote" and not is_indent
        block.insert_before(Text(f"{BREAK}{QUOTE}{BREAK}" if is_quote else BREAK))
        block.insert_after(Text(f"{BREAK}{UNQUOTE}{BREAK}" if is_quote else BREAK))
        block.unwrap()
    lines, depth = [], 0
    for piece in page.to_text().split(BREAK):
        if piece.strip() in (QUOTE, UNQUOTE):
            depth += 1 if QUOTE in piece else -1
        elif piece.strip(" "):
            prefix = "> " * min(depth, MAX_QUOTE_DEPTH)
            own = piece.strip(" ").removesuffix("\n").replace("\xa0", " ")
            lines += [f"{prefix}{line}".rstrip() for line in own.split("\n")]
    return "\n".join(lines)
