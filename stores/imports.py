"""Reads a shop file whole, or says which rows are wrong."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from accounts.refusals import Invalid, Refusal, TooLarge
from stores.orders import match_key
from stores.shopfile import Shop
from stores.spelling import lower

MAX_BYTES = 32 * 2**20
PROBLEMS_SHOWN = 10
NAMED_BY = {"orders": "number", "customers": "email", "products": "id"}
PLAINER = {
    "missing": "is missing or empty",
    "extra_forbidden": "is not a field of the shop file",
    "model_type": "should be an object, in { }",
}


def read(content: bytes) -> Shop:
    if len(content) > MAX_BYTES:
        raise TooLarge(f"A shop file has at most {MAX_BYTES // 2**20} MB. Split it into several.")
    try:
        # Fractions stay text, so that no amount passes through a float.
        given = json.loads(content, parse_float=str, object_pairs_hook=_without_repeats)
    except UnicodeDecodeError:
        raise Refusal("The shop file is not UTF-8 text. Save it again as UTF-8.") from None
    except RecursionError:
        raise Refusal("The shop file is nested too deeply.") from None
    except ValueError as error:
        raise Refusal(f"The shop file is not valid JSON: {error}.") from None
    try:
        shop = Shop.model_validate(given)
    except ValidationError as error:
        problems = [_describe(problem, given) for problem in error.errors()]
    else:
        if not (problems := list(_repeated_rows(shop))):
            return shop
    if len(problems) > PROBLEMS_SHOWN:
        problems[PROBLEMS_SHOWN:] = [f"…and {len(problems) - PROBLEMS_SHOWN:,} more."]
    raise Invalid("\n".join(["Nothing was imported.", *problems]))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        [(name, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"an object has the field {name[:40]!r} twice")
    return fields


def _describe(problem: ErrorDetails, given: Any) -> str:
    cause = PLAINER.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    match problem["loc"]:
        case (str(section), int(index), *inside):
            row = _field(given, section)[index]
            return f"{_row(section, index, _field(row, NAMED_BY[section]))}: {_path(inside)}{cause}"
        case inside:
            return f"The file: {_path(list(inside))}{cause}"


def _field(record: Any, name: str) -> Any:
    fields = record.items() if isinstance(record, dict) else ()
    return next((value for key, value in fields if lower(key) == name), None)


def _row(section: str, index: int, name: object) -> str:
    named = f", {str(name)[:60]!r}" if name else ""
    return f"{section}[{index}] (row {index + 1}{named})"


def _path(parts: list[str | int]) -> str:
    path = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:40]}" for part in parts)
    return f"{path.lstrip('.')}: " if path else ""


def _repeated_rows(shop: Shop) -> Iterator[str]:
    sections = {
        "customers": [(row.email, row.email) for row in shop.customers],
        "products": [(row.id, row.id) for row in shop.products],
        "orders": [(match_key(row.number), row.number) for row in shop.orders],
    }
    for section, rows in sections.items():
        first: dict[str, int] = {}
        for index, (key, name) in enumerate(rows):
            if first.setdefault(key, index) != index:
                cause = f"has the same {NAMED_BY[section]} as row {first[key] + 1}"
                yield f"{_row(section, index, name)}: {cause}"
