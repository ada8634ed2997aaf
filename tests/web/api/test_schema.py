"""schemathesis sends every operation what its schema allows, and what it does not."""

import re
from functools import cache

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings, strategies
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from tests.web.cast import assemble
from web.api.routes import api

ADDRESS = re.compile(r"url|address|shop$|^host$")
schemathesis.serializer.alias("message/rfc822", "application/octet-stream")

config = schemathesis.Config.from_dict({"phases": {"coverage": {"enabled": False}}})
config.projects.default.generation.update(modes=list(GenerationMode))
schema = schemathesis.openapi.from_dict(
    api.get_openapi_schema(path_prefix="/api/v1/"), config=config
)
OPERATIONS = {found.ok().label: found.ok() for found in schema.get_all_operations()}


@cache
def cases_for(label):
    return strategies.one_of([OPERATIONS[label].as_strategy(mode) for mode in GenerationMode])


@pytest.fixture(scope="module")
def cast(site, models):
    cast = assemble(site, models)
    cast.shop.set_policy()
    return cast


def kept_at_home(value, home):
    """A made-up address could be somebody's, so each becomes one of the simulators'."""
    if isinstance(value, list):
        return [kept_at_home(inner, home) for inner in value]
    if not isinstance(value, dict):
        return value
    return {
        name: home if ADDRESS.search(name) and isinstance(inner, str) else kept_at_home(inner, home)
        for name, inner in value.items()
    }


@pytest.mark.parametrize("label", OPERATIONS)
@given(data=strategies.data())
@settings(
    max_examples=12,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
def test_no_request_is_a_server_error(label, data, cast):
    case = data.draw(cases_for(label))
    case.body = kept_at_home(case.body, cast.ids["models"])
    # Made-up ids would all end at a 404, before the body is looked at.
    for name in case.path_parameters or ():
        if name.endswith("_id") or name in ("slug", "kind"):
            case.path_parameters[name] = cast.fill(f"<{name}>")
    session = cast.shop.api
    case.call_and_validate(
        cast.shop.site.address, headers=session.headers, checks=[not_a_server_error]
    )
