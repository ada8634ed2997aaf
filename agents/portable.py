"""An agent as YAML. It holds no secret, and no policy, so an import never widens authority."""

from io import StringIO
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.events import AliasEvent, CollectionStartEvent
from ruamel.yaml.scalarstring import LiteralScalarString

from accounts.refusals import Invalid, TooLarge
from agents import editing
from agents.spec import Spec

MOST_BYTES = 100_000
MOST_COLLECTIONS = 20


def dump(spec: Spec) -> str:
    fields = spec.model_dump(mode="json")
    for name, value in fields.items():
        if isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable():
            fields[name] = LiteralScalarString(value)
    YAML().dump(fields, text := StringIO())
    return text.getvalue()


def load(content: bytes) -> Spec:
    """A field that is left out takes its default."""
    if len(content) > MOST_BYTES:
        raise TooLarge(f"An agent's file has at most {MOST_BYTES // 1000} kB.")
    try:
        _check_shape(content)
        given = YAML(typ="safe", pure=True).load(content)
    except (YAMLError, ValueError, TypeError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        where = f" on line {mark.line + 1}" if mark else ""
        raise Invalid(f"The file is not valid YAML{where}: {str(cause)[:200]}.") from None
    if not isinstance(given, dict):
        raise Invalid("The file should name an agent's fields, as an export does.")
    return editing.parse(_tidy(given))


def _check_shape(content: bytes) -> None:
    collections = 0
    for event in YAML(typ="safe", pure=True).parse(content):
        collections += isinstance(event, CollectionStartEvent)
        if isinstance(event, AliasEvent) or collections > MOST_COLLECTIONS:
            raise Invalid("An agent's file has no aliases, and no deep nesting.")


def _tidy(given: dict[Any, Any]) -> dict[str, Any]:
    fields = {str(name).strip().lower(): value for name, value in given.items()}
    if len(fields) < len(given):
        raise Invalid("A field is given twice, in different letter case.")
    return {
        name: _tidy(value) if isinstance(value, dict) else _blank(name) if value is None else value
        for name, value in fields.items()
    }


def _blank(name: str) -> object:
    return {"suggestions": [], "tools": [], "budgets": {}}.get(name, "")
