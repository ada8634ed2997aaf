"""Markdown that cannot run a script or fetch anything."""

from collections.abc import Sequence
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token


class _Inert(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("https://", "http://", "mailto:"))


def _link(self: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    tokens[index].attrs |= {"target": "_blank", "rel": "noopener noreferrer nofollow"}
    return self.renderToken(tokens, index, options, env)


def _image(self: RendererHTML, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    return escape(tokens[index].content)


_parser = _Inert("commonmark", {"html": False, "breaks": True})
_parser.disable("reference")  # One long address, cited over and over, would multiply the size.
_parser.add_render_rule("link_open", _link)
_parser.add_render_rule("image", _image)


def render(text: str) -> SafeString:
    return SafeString(_parser.render(text))
