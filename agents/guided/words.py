"""The few plain words that guided mode understands."""

import re
from decimal import Decimal
from enum import StrEnum

from approvals.policy import Category


class Intent(StrEnum):
    PERSON = "person"
    STOP = "stop"
    NEWS = "news"
    QUESTION = "question"
    CANCEL = "cancel"
    RETURN = "return"
    REFUND = "refund"
    TRACK = "track"


UNWANTED = r"(don'?t|do not|no longer) (want|need|like)"
ASKS = "(refund|return|cancel|request)"
DECLINES = rf"({UNWANTED} (an?|the|any|to) {ASKS}|(don'?t|do not) cancel)\b"
DECLINED = re.compile(
    rf"{DECLINES}.*?(?=[,.;!?]|\b(but|just|instead)\b|$)", re.IGNORECASE | re.MULTILINE
)
INTENTS = {
    Intent.PERSON: r"(talk|speak|chat) (to|with)|a (real )?person|human|representative|^person$",
    Intent.STOP: rf"never ?mind|start (over|again)|forget it|cancel (that|(my|the) {ASKS})$",
    Intent.NEWS: r"any (news|updates?)|(where is|where'?s|status of) (my|the) (refund|return)",
    Intent.QUESTION: r"polic(y|ies)|how (long|much|does|many)|do you|(what|when) (is|are) your",
    Intent.CANCEL: "cancel",
    Intent.RETURN: r"return|send (\w+ ){0,3}back",
    Intent.REFUND: r"refund\w*|money back|reimburse\w*",
    Intent.TRACK: r"where(s|'s)?|track\w*|status|my orders|look ?up|show",
}
CATEGORIES = {
    Category.CHANGED_MIND: rf"changed my mind|{UNWANTED}",
    Category.DAMAGED: r"damaged|broke\w*|cracked|torn|faulty|defective|smashed|dented|leak\w*"
    "|soaked|crushed|shattered",
    Category.WRONG_ITEM: r"wrong",
    Category.NOT_RECEIVED: r"(never|not|n't) (\w+ )?(arrived?|received?|came|come)|missing|lost",
    Category.LATE: r"late|delayed",
}
MONEY = re.compile(
    r"[$€£¥]\s?(\d+(?:,\d{3})*(?:\.\d{1,2})?)(?![.,]?\d)"
    r"|(?<![\d.,])(\d+(?:,\d{3})*(?:\.\d{1,2})?)\s?(?:dollars|euros|pounds|usd|eur|gbp)\b",
    re.IGNORECASE,
)
ORDER_NUMBER = re.compile(
    r"#\s?[\w-]*\d[\w-]*|(?<![\w.,/@-])[a-z-]*\d{3,}[\w-]*(?![\w@/]|[.,]\d)", re.IGNORECASE
)


def has(pattern: str, text: str) -> bool:
    return (
        re.search(rf"(?:\b|(?=n't))(?:{pattern})\b", text.replace("’", "'"), re.IGNORECASE)
        is not None
    )


def intent(text: str, besides: Intent | None = None) -> Intent | None:
    """What they do not want is no request, and means stop if they ask for nothing else."""
    rest, declined = DECLINED.subn(" ", text.replace("’", "'"))
    found = (name for name in INTENTS if name != besides and has(INTENTS[name], rest))
    return next(found, Intent.STOP if declined and besides != Intent.STOP else None)


def category(text: str) -> Category | None:
    """None if the words name no reason, or more than one."""
    text = re.sub(DECLINES, " ", text.replace("’", "'"), flags=re.IGNORECASE)
    found = [name for name, pattern in CATEGORIES.items() if has(pattern, text)]
    denied = any(has(rf"(not|n't|nothing|no) (\w+ )?({CATEGORIES[name]})", text) for name in found)
    return found[0] if len(found) == 1 and not denied else None


def without_reasons(text: str) -> str:
    return re.sub("|".join(CATEGORIES.values()), " ", text, flags=re.IGNORECASE)


def amount(text: str) -> Decimal | None:
    found = MONEY.findall(text)
    return Decimal("".join(found[-1]).replace(",", "")) if found else None


def order_number(text: str) -> str | None:
    """The last one, because a correction comes after the mistake."""
    found: list[str] = ORDER_NUMBER.findall(MONEY.sub(" ", text))
    marked = [number for number in found if number.startswith("#")]
    return (marked or found)[-1][:100] if found else None


def names(product: str, text: str) -> bool:
    """Whether the text has the product's last word, which in English is the thing itself."""
    words = re.findall(r"[^\W\d]{3,}", product.split(",")[0])
    return bool(words) and has(rf"{re.escape(words[-1].removesuffix('s'))}s?", text)
