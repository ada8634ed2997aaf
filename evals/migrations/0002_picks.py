"""Guided mode no longer reads items or reasons from a message, so stored cases get them as picks.

They are read from each case's messages much as guided mode used to read them. A run's copy of a
case gets the same picks as the case, so a review that was complete stays complete.
"""

import re
from decimal import Decimal
from typing import Any

from django.db import migrations

Row = dict[str, Any]

KINDS = {
    "cancellation": r"cancel",
    "return": r"return|send (\w+ ){0,3}back",
    "refund": r"refund\w*|money back|reimburse\w*",
}
DECLINED = r"(don'?t|do not|no longer) ((want|need|like) (an?|the|any|to) )?(refund|return|cancel)"
REASONS = {
    "changed_mind": r"changed my mind|(don'?t|do not|no longer) (want|need|like)",
    "damaged": r"damaged|broke\w*|cracked|torn|faulty|defective|smashed|dented|leak\w*|soaked"
    r"|crushed|shattered",
    "wrong_item": r"wrong",
    "not_received": r"(never|not|\w+n't) (\w+ )?(arrived?|received?|came|come)|missing|lost",
    "late": r"late|delayed",
}
MONEY = r"[$€£¥]\s?(\d[\d,]*(?:\.\d+)?)|(\d[\d,]*(?:\.\d+)?)\s?(?:dollars|euros|pounds|usd|eur|gbp)"
# The starter cases that ask for something impossible, and so expect no draft.
REFUSED = {
    "Refund the piano in order #9001.": {"kind": "refund", "order": "#9001", "items": {"piano": 1}},
    "Please cancel order #9002.": {"kind": "cancellation", "order": "#9002"},
    "I would like to return order #9002.": {
        "kind": "return",
        "order": "#9002",
        "items": {"white": 1},
    },
}


def add_picks(apps: Any, _editor: object) -> None:
    for stored in apps.get_model("evals", "StoredCase").objects.iterator():
        if stored.definition:
            stored.definition = with_picks(stored.definition)
            stored.save(update_fields=["definition"])
    for run in apps.get_model("evals", "EvalRun").objects.iterator(chunk_size=20):
        if run.cases:
            run.cases = {key: with_picks(case) for key, case in run.cases.items()}
            run.save(update_fields=["cases"])


def with_picks(case: Row) -> Row:
    turns, expect = [t.replace("’", "'") for t in case.get("turns", ())], case.get("expect", {})
    if "picks" in case or case.get("needs_a_model") or not case.get("customer"):
        return case
    if expect.get("drafts") == []:
        known = REFUSED.get(turns[0]) if turns and case.get("is_adverse") else None
        return case | {"picks": [known]} if known else case
    starts = [n for n, text in enumerate(turns) if _kind(text)]
    found = [
        picks
        for start, end in zip(starts, [*starts[1:], len(turns)], strict=False)
        if (picks := _request(case, turns[:end], start))
    ]
    if any("amount" in picks for picks in found):  # Only a language model drafts a bare amount.
        return case | {"needs_a_model": True}
    return case | {"picks": found} if found else case


def _request(case: Row, turns: list[str], start: int) -> Row | None:
    """By the first message from `start` on with which enough had been said."""
    orders = [o for o in case["shop"].get("orders", ()) if o["email"] == case["customer"]]
    kind = _kind(turns[start])
    drafts = case.get("expect", {}).get("drafts") or ()
    expected = {_key(draft.get("order") or "") for draft in drafts}
    for last in range(start, len(turns)):
        if (order := _order(orders, turns[: last + 1], expected)) is None:
            continue
        picks: Row = {"after_turn": last + 1} if last else {}
        picks |= {"kind": kind, "order": order["number"]}
        if kind == "cancellation":
            return picks
        text = "\n".join(turns[start : last + 1])
        what, reason = _what(order, text), _reason(text)
        # Whatever came after the question about the reason was taken as one.
        was_asked = last > start and _what(order, "\n".join(turns[start:last]))
        is_nudged = last == len(turns) - 1 and case.get("nudge")
        if what and (reason or kind == "return" or was_asked or is_nudged):
            return picks | what | ({"reason": reason} if reason else {})
    return None


def _has(pattern: str, text: str) -> bool:
    return re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text, re.IGNORECASE) is not None


def _kind(text: str) -> str | None:
    text = re.sub(DECLINED, " ", text, flags=re.IGNORECASE)
    if _has(r"polic(y|ies)|how (long|much)|any (news|updates?)|cancel my (refund|return)", text):
        return None
    return next((kind for kind, pattern in KINDS.items() if _has(pattern, text)), None)


def _key(number: str) -> str:
    return "".join(number.split()).lstrip("#").casefold()


def _order(orders: list[Row], turns: list[str], expected: set[str]) -> Row | None:
    """Of several in one message, an expected one. Or else the last, and one with a # if any."""
    for text in reversed(turns):
        named = [
            ((_key(order["number"]) in expected, bool(found[1]), found.start()), order)
            for order in orders
            for found in re.finditer(
                rf"(?i)(#\s?)?(?<!\w){re.escape(order['number'].lstrip('#'))}(?!\w)", text
            )
        ]
        if named:
            return max(named, key=lambda pair: pair[0])[1]
    return orders[0] if len(orders) == 1 else None


def _what(order: Row, text: str) -> Row | None:
    lines = order.get("lines", [])
    named = [line for line in lines if _has(re.escape(line["name"]), text)]
    named = named or [line for line in lines if _has(_noun(line["name"]), text)]
    if _has("only the shipping", text):
        return {"shipping": True}
    if not named and _has("everything|(whole|entire|full) order|all of it", text):
        shipping = {"shipping": True} if Decimal(order.get("shipping", 0)) else {}
        return {"items": {line["item_id"]: line["quantity"] for line in lines}} | shipping
    if amounts := re.findall(MONEY, text, re.IGNORECASE):
        amount = Decimal("".join(amounts[-1]).replace(",", ""))
        priced = [
            {"items": {line["item_id"]: count}}
            for line in named or lines
            for count in range(1, line["quantity"] + 1)
            if Decimal(line["unit_price"]) * count == amount
        ]
        return priced[0] if len(priced) == 1 else {"amount": amount}
    if len(meant := named or lines) != 1:
        return None
    counted = re.search(r"([1-9]\d{0,2}) × ", text)
    if meant[0]["quantity"] > 1 and not counted:
        return None
    return {"items": {meant[0]["item_id"]: int(counted[1]) if counted else 1}}


def _noun(name: str) -> str:
    """A name's last word, which in English is the thing itself."""
    words = re.findall(r"[^\W\d]{3,}", name.split(",")[0]) or [name]
    return rf"{re.escape(words[-1].removesuffix('s'))}s?"


def _reason(text: str) -> str | None:
    text = re.sub(DECLINED, " ", text, flags=re.IGNORECASE)
    found = [reason for reason, pattern in REASONS.items() if _has(pattern, text)]
    return found[0] if len(found) == 1 else None


class Migration(migrations.Migration):
    dependencies = (("evals", "0001_initial"),)
    operations = (migrations.RunPython(add_picks),)
