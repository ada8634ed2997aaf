"""The manual against the product."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from django.core.management import get_commands, load_command_class

from makegood import data_dir
from tests.support.clients import Api
from tests.support.installation import Installation

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


def commands(page, start):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith(start)]


def test_the_examples_take_a_new_shop_to_a_drafted_refund_and_a_passed_suite(site, tmp_path):
    operator = Installation(tmp_path, MAKEGOOD_DATA_DIR=str(data_dir.DATA))
    (tmp_path / "shop.json").write_text(blocks("imports.md", "json")[0])
    _up, create, load = commands("README.md", "makegood")
    key = json.loads(operator.run(*create[1:]).stdout.splitlines()[-1])["api_key"]
    assert operator.run(*load[1:]).returncode == 0

    [example] = blocks("api.md", "sh")
    answer = subprocess.run(
        example.replace("localhost:8000", site.address),
        shell=True,
        env={"KEY": key},
        capture_output=True,
    )
    api = Api(site.http, key)
    run = api.finished(json.loads(answer.stdout))
    for _question in ("items", "reason"):
        run = api.say(api.events(run, "message")[-1]["choices"][0], "ada@example.com", run)
    [action] = api.actions(run)
    assert (action["kind"], action["amount"]) == ("refund", "42.00")

    [evaluate] = commands("evals.md", "makegood")
    assert operator.run(*evaluate[1:], "--case", "large").returncode == 0
    assert "<testcase" in (tmp_path / "evals.xml").read_text()


@pytest.mark.parametrize("page", PAGES)
def test_each_command_and_option_that_a_page_names_exists(page):
    for name, rest in re.findall(
        r"(?:`|^)makegood ([a-z]+)([^`#\n]*)", PAGES[page].read_text(), re.MULTILINE
    ):
        usage = load_command_class(get_commands()[name], name).create_parser("", name).format_help()
        assert [one for one in re.findall(r"--[a-z-]+", rest) if one not in usage] == []


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_each_route_in_the_api_page_exists(site):
    def shape(path):
        return re.sub(r"\{\w+\}", "{}", path.removeprefix("/api/v1"))

    paths = site.http.get("/api/v1/openapi.json").json()["paths"]
    offered = {(method.upper(), shape(path)) for path in paths for method in paths[path]}
    named = re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (/[^`?]+)", PAGES["api.md"].read_text())
    assert {(method, shape(path)) for method, path in named} - offered == {("GET", "/readyz")}


def test_each_setting_is_described():
    read = set(re.findall(r'"(MAKEGOOD_\w+)"', (ROOT / "makegood/settings.py").read_text()))
    described = PAGES["configuration.md"].read_text()
    assert {name for name in read if f"`{name}`" not in described} == {"MAKEGOOD_DEMO_PROCESS"}


def test_each_guarantee_names_tests_that_exist():
    for test in re.findall(r"`([\w/]+/test_\w+\.py)`", PAGES["guarantees.md"].read_text()):
        assert (ROOT / "tests" / test).exists(), test
