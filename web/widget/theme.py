"""The widget's language and colours. Whatever colour a shop picks, its text stays readable."""

from base64 import b64encode
from hashlib import sha256

from django.http import HttpRequest
from django.utils.translation.trans_real import parse_accept_lang_header

from chat import languages
from chat.languages import Translator

Colour = tuple[float, ...]

MIN_CONTRAST = 4.6  # WCAG asks for 4.5, and rounding to a hex colour can lose a little.
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
DARKEST_LIGHT_SURFACE, LIGHTEST_DARK_SURFACE = "#f0f2f3", "#23272b"


def translator_for(request: HttpRequest) -> Translator:
    """The shop's page can name a locale. Otherwise it is the browser's."""
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    if named := request.GET.get("locale", "")[:40]:
        return languages.translator_for(named)
    return languages.translator_for(*(tag for tag, weight in accepted[:8] if weight))


def text_colour_on(colour: str) -> str:
    return _to_hex(max(WHITE, BLACK, key=lambda text: _contrast(text, _from_hex(colour))))


def theme_css(colour: str) -> str:
    light = _readable_shade(colour, DARKEST_LIGHT_SURFACE, towards=BLACK)
    dark = _readable_shade(colour, LIGHTEST_DARK_SURFACE, towards=WHITE)
    text = text_colour_on(colour)
    return f":root{{--brand:{colour};--on-brand:{text};--accent:light-dark({light},{dark})}}"


def style_policy(css: str) -> str:
    """The content security policy that allows this one inline style."""
    return f"style-src 'self' 'sha256-{b64encode(sha256(css.encode()).digest()).decode()}'"


def _readable_shade(colour: str, surface: str, *, towards: Colour) -> str:
    shades = (
        tuple(a + (b - a) * step / 20 for a, b in zip(_from_hex(colour), towards, strict=True))
        for step in range(21)
    )
    return _to_hex(
        next(one for one in shades if _contrast(one, _from_hex(surface)) >= MIN_CONTRAST)
    )


def _contrast(one: Colour, other: Colour) -> float:
    darker, lighter = sorted((_luminance(one), _luminance(other)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: Colour) -> float:
    parts = (part / 255 for part in colour)
    red, green, blue = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _from_hex(colour: str) -> Colour:
    return tuple(bytes.fromhex(colour[1:]))


def _to_hex(colour: Colour) -> str:
    return f"#{bytes(map(round, colour)).hex()}"
