"""Starts PostgreSQL and Valkey before Django's settings load.

Each test makes a tenant of its own, so nothing is rolled back or cleared between tests.
"""

import logging
import os
import tempfile
from collections import Counter
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.support")

SLOW = (
    "journeys/",
    *(f"makegood/test_{name}.py" for name in ("up", "backups", "doctor")),
    *(f"runs/test_{name}.py" for name in ("retail", "traces")),
)


def pytest_addoption(parser):
    parser.addoption(
        "--require-browser", action="store_true", help="fail, and do not skip, without Chromium"
    )


def pytest_collection_modifyitems(items):
    ids = Counter(item.nodeid for item in items)
    for number, item in enumerate(items):
        # schemathesis gives all its tests one id, of which xdist would run only the first.
        if ids[item.nodeid] > 1:
            item._id = item.id.with_params(str(number))
        if item.nodeid.removeprefix("tests/").startswith(SLOW):
            item.add_marker("slow")


def pytest_configure(config):
    from tests.support.installation import OUTSIDE

    if config.getoption("numprocesses") and not hasattr(config, "workerinput"):
        return  # This process only hands out the tests. Each of the others has services of its own.
    stack = ExitStack()
    config.add_cleanup(stack.close)
    for name in [name for name in os.environ if OUTSIDE.match(name)]:
        del os.environ[name]
    os.environ["PGOPTIONS"] = "-c synchronous_commit=off"  # `make chaos` is what crashes it.
    os.environ["MAKEGOOD_DATA_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())

    import django
    from django.core.management import call_command
    from django.db import connection

    from makegood import home, tuning
    from makegood.local import services

    tuning.collect_less_often()
    home.prepare()
    stack.enter_context(services.running(print))
    django.setup()
    stack.callback(connection.close_pool)
    stack.callback(logging.disable)  # The background loop's listeners outlive Valkey by a moment.
    call_command("prepare")
    config.pluginmanager.import_plugin("tests.support.fixtures")
