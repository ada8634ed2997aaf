"""Every route and socket, tried by everyone. A route that is not in a table fails the suite."""

import re
from types import SimpleNamespace
from uuid import uuid4

import pytest
from django.urls import URLResolver, get_resolver
from websockets import ConnectionClosed, InvalidStatus

from accounts import keys
from accounts.models import Role
from agents import editing, memory, own_models, own_tools
from agents.knowledge import articles
from agents.models import Crawl
from agents.own_models import Wanted
from chat import identity
from chat.models import Photo
from evals.models import EvalRun
from jobs.models import Webhook
from runs import playground
from stores.endpoints.definition import Definition
from stores.models import Upload
from tests.support.clients import Api, Desk
from tests.support.records import ALICE, BOB, order, picture
from tests.support.shop import Shop
from tests.web.access_tables import (
    API,
    DESK,
    PUBLIC,
    SOCKETS,
    TOOL,
    WIDGET,
)
from web import sockets
from web.api.routes import api
from web.widget.routes import api as widget_api

PRIVATE = re.compile("Heirloom|Zelda|zelda@|7777")


@pytest.fixture(scope="module")
def cast(site, models):
    shop, rival = Shop(site=site, models=models), Shop(site=site, models=models)
    shop.load(
        customers=[{"email": "zelda@example.com", "name": "Zelda"}],
        orders=[order("#X7777", items={"Heirloom": "500"})],
    )
    alice = shop.widget(ALICE)
    with alice.socket() as tab:
        alice.send("Refund the broken heirloom in #X7777")
        tab.runs_done()
    members = {role: shop.owner if role == "owner" else shop.member(role) for role in Role.values}
    spare = keys.authenticate(shop.key_for(members["viewer"]))
    sent_back = shop.confirm(shop.request("return", order_number="1001", item_ids=["mug"]))
    shop.api.reaches({"id": sent_back.id}, "verified")
    alice.attach(picture()).raise_for_status()
    with shop.scope():
        photo = Photo.find()
        upload = Upload.objects.create(name="Heirloom.csv", by=shop.owner, stage="done")
        model = own_models.save(
            Wanted(provider="compatible", model="m", address=models.address), by=shop.owner
        )
        own_tools.save(Definition(**TOOL), None, by=shop.owner)
        spare_agent = editing.create("support", "spare", by=shop.owner)
        editing.edit(spare_agent, {"model": model.name, "tools": ["heirloom"]}, by=shop.owner)
        terms = {"agent": shop.agent, "version": shop.agent.live, "by": shop.owner}
        stopped, _running = (
            EvalRun.objects.create(**terms, status=s) for s in ("stopped", "running")
        )
        zelda = identity.customer("zelda@example.com", "Zelda")
        memory.remember(zelda.id, "owns", "An Heirloom")
    chat = playground.start(shop.agent, ALICE, by=shop.member("admin"))
    # Each request that can remove one gets its own.
    fresh = {
        "article_id": lambda: articles.write(None, "Heirloom", "Its care.", by=shop.owner),
        "webhook_id": lambda: Webhook.objects.create(url="https://127.0.0.1/Heirloom", events=[]),
        "site_id": lambda: Crawl.objects.create(url=f"{models.address}/{uuid4()}"),
    }
    ids = {
        "photo_id": str(photo.id),
        "member_id": str(members["staff"].id),
        "table": "conversations",
        "edition": "0",
        "file": "app.js",
        "agent": "support",
        "case": "person",
        "kind": "refund",
        "eval_id": str(stopped.id),
        "name": "heirloom",
        "models": models.address,
        "model_id": str(model.id),
        "customer_id": str(zelda.id),
        "chat_id": str(chat.id),
        "return_id": str(sent_back.id),
        "upload_id": str(upload.id),
        "service": "shopify",
        "slug": "support",
        "conversation_id": alice.conversation_id,
        "run_id": tab.of("run")[0]["run_id"],
        "action_id": tab.of("action")[0]["id"],
        "key_id": str(spare.id),
        "number": "X7777",
        "email": "zelda@example.com",
        "key": shop.tenant.widget_key,
        "uidb36": "1",
        "tenant_id": str(shop.id),
    }

    def named(match):
        with shop.scope():
            return ids.get(match[1]) or str(fresh[match[1]]().id)

    def fill(value):
        if isinstance(value, dict):
            return {name: fill(inner) for name, inner in value.items()}
        if isinstance(value, str):
            return re.sub(r"<(\w+)>", named, value)
        return value

    return SimpleNamespace(shop=shop, rival=rival, members=members, ids=ids, fill=fill)


def expected(least, status):
    return {
        r: status if Role.values.index(r) <= Role.values.index(least) else 403 for r in Role.values
    }


def check(responses, statuses, strangers):
    assert {who: response.status_code for who, response in responses.items()} == statuses
    assert [who for who in strangers if PRIVATE.search(responses[who].text)] == []


@pytest.mark.parametrize(("method", "route", "least", "status", "rivals", "body"), API)
def test_the_api(cast, method, route, least, status, rivals, body):
    shop = cast.shop
    tokens = {role: shop.key_for(member) for role, member in cast.members.items()}
    strangers = {
        "another tenant": cast.rival.key_for(cast.rival.owner),
        "a customer": shop.widget(BOB).token,
        "the widget's key": shop.tenant.widget_key,
    }
    sent = {"files": {"file": ("a.exe", b"")}} if body == "file" else {"json": cast.fill(body)}
    responses = {
        who: Api(shop.site.http, token).request(method, f"/{cast.fill(route)}", **sent)
        for who, token in (tokens | strangers).items()
    }
    responses["a session"] = shop.desk().request(method, f"/api/v1/{cast.fill(route)}")
    refused = dict.fromkeys([*strangers, "a session"], 401) | {"another tenant": rivals}
    check(responses, expected(least, status) | refused, refused)


@pytest.mark.parametrize(("method", "route", "least", "status"), DESK)
def test_the_desk(cast, method, route, least, status):
    desks = {role: cast.shop.desk(member) for role, member in cast.members.items()}
    desks |= {"another tenant": Desk(cast.shop, cast.rival.owner), "nobody": Desk(cast.shop, None)}
    desks["a customer"] = Desk(cast.shop, None)
    desks["a customer"].headers["Authorization"] = f"Bearer {cast.shop.widget(BOB).token}"
    responses = {who: desk.request(method, cast.fill(route)) for who, desk in desks.items()}
    refused = {"another tenant": 404, "nobody": 302, "a customer": 302}
    if "_id>" in route:
        responses["our id at their desk"] = cast.rival.desk().request(
            method, cast.fill(route), text="Hi"
        )
        refused["our id at their desk"] = 404
    check(responses, expected(least, status) | refused, refused)
    assert responses["nobody"].headers["Location"].startswith("/accounts/login/")


def widgets(cast):
    found = {
        "alice": cast.shop.widget(ALICE),
        "bob": cast.shop.widget(BOB),
        "visitor": cast.shop.widget(),
    }
    tokens = {role: cast.shop.key_for(member) for role, member in cast.members.items()}
    for who, token in (
        tokens | {"another tenant": cast.rival.widget(ALICE).token, "nobody": ""}
    ).items():
        found[who] = cast.shop.widget()
        found[who].token = token
    return found


def ask(widget, route, body):
    if body == "file":
        return widget.attach(b"")
    return widget.get(route) if body is None else widget.post(route, body)


@pytest.mark.parametrize(("route", "body", "alice", "bob", "visitor", "others"), WIDGET)
def test_the_widget(cast, route, body, alice, bob, visitor, others):
    responses = {who: ask(widget, cast.fill(route), body) for who, widget in widgets(cast).items()}
    statuses = dict.fromkeys(responses, others) | {"alice": alice, "bob": bob, "visitor": visitor}
    check(responses, statuses, responses.keys() - {"alice"})
    told = [who for who, answer in responses.items() if cast.ids["conversation_id"] in answer.text]
    assert told == (["alice"] if route in ("session", "consent", "conversations") else [])


@pytest.mark.parametrize(("route", "status"), PUBLIC.items())
def test_the_public_pages(cast, route, status):
    response = cast.shop.site.http.get(f"/{cast.fill(route)}")
    assert response.status_code == status
    assert not PRIVATE.search(response.text)


def test_the_widgets_socket(cast):
    def outcome(widget, **where):
        with widget.socket(cast.ids["conversation_id"], **where) as tab:
            try:
                return "events" if tab.read()["events"] else "nothing"
            except ConnectionClosed as closed:
                return closed.rcvd.code

    outcomes = {who: outcome(widget) for who, widget in widgets(cast).items()}
    assert outcomes == dict.fromkeys(outcomes, 4401) | {
        "alice": "events",
        "bob": 4404,
        "visitor": 4404,
    }
    assert outcome(cast.rival.widget(ALICE)) == 4404


def test_the_desks_socket(cast):
    def is_let_in(member):
        try:
            with Desk(cast.shop, member).socket() as socket:
                return socket.recv() == "changed"
        except InvalidStatus:
            return False

    everyone = cast.members | {"another tenant": cast.rival.owner, "nobody": None}
    assert [who for who, member in everyone.items() if is_let_in(member)] == Role.values


def plain(pattern):
    pattern = re.sub(r"\(\?P(<\w+>)[^)]*\)|[\^$]", r"\1", str(pattern))
    return re.sub(r"[<{](?:\w+:)?(\w+)[>}]", r"<\1>", pattern)


def routes(patterns, prefix=""):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + plain(entry.pattern))
        else:
            yield prefix + plain(entry.pattern)


def operations(ninja):
    paths = ninja.get_openapi_schema(path_prefix="")["paths"]
    return {(method.upper(), plain(path).strip("/")) for path in paths for method in paths[path]}


def test_the_tables_hold_every_route_and_socket():
    assert set(routes(get_resolver().url_patterns)) == {
        *PUBLIC,
        *(f"api/v1/{row[1]}" for row in API),
        *(f"t/<slug>/{row[1].partition('?')[0]}" for row in DESK),
        *(f"widget/api/<key>/{row[0]}" for row in WIDGET),
    }
    assert operations(api) == {row[:2] for row in API}
    assert operations(widget_api) == {
        ("GET" if body is None else "POST", f"<key>/{route}") for route, body, *_ in WIDGET
    }
    assert set(routes(sockets.routes)) == SOCKETS
