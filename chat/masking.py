"""Card numbers never reach the database or a model."""

import re
import unicodedata
from collections.abc import Iterator

GROUPS = re.compile(r"\d+(?:(?:[^\S\n]{0,3}[-‐-―.][^\S\n]{0,3}|\s{1,3})\d+)*")
CODE = re.compile(r"(\b(?:cv[vc]2?|csc|security code)\b\D{0,12})\d{3,4}\b", re.IGNORECASE)
SHORTEST, LONGEST = 13, 19
# By length. The rest are left alone, so that fewer tracking numbers are taken for cards.
ISSUERS = {
    13: "4",
    14: "3[0689]",
    15: "3[47]",
    16: "[2-6]|8[12]|9792",
    17: "6",
    18: "[56]",
    19: "35|[4-6]",
}


def mask(text: str) -> str:
    return CODE.sub(r"\1•••", GROUPS.sub(_masked, text))


def _masked(run: re.Match[str]) -> str:
    """A date or a code often follows the number, so every stretch of its groups is tried."""
    text, kept, done = run[0], [], 0
    if len(text) < SHORTEST:
        return text
    for start, end, digits in _stretches(list(re.finditer(r"\d+", text))):
        if start >= done and _is_a_card(digits):
            kept += [text[done:start], f"•••• {digits[-4:]}"]
            done = end
    return "".join(kept) + text[done:]


def _stretches(groups: list[re.Match[str]]) -> Iterator[tuple[int, int, str]]:
    for n, first in enumerate(groups):
        digits = ""
        for last in groups[n : n + LONGEST]:
            digits += "".join(str(unicodedata.digit(one)) for one in last[0][: LONGEST + 1])
            if len(digits) > LONGEST:
                break
            if len(digits) >= SHORTEST:
                yield first.start(), last.end(), digits


def _is_a_card(digits: str) -> bool:
    checked = (sum(divmod(int(one) * (1 + n % 2), 10)) for n, one in enumerate(reversed(digits)))
    return bool(re.match(ISSUERS[len(digits)], digits)) and sum(checked) % 10 == 0
