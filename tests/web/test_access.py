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
from evals.models import EvalRun
from runs import playground
from stores.endpoints.definition import Definition
from stores.models import Upload
from tests.support.clients import Api, Desk
from tests.support.records import ALICE, BOB, order
from tests.support.shop import Shop
from web import sockets
from web.api.routes import api
from web.widget.routes import api as widget_api

DIGEST = {"digest": "stale"}
SHOPIFY = dict.fromkeys(("shop", "client_id", "client_secret"), "")
WOOCOMMERCE = dict.fromkeys(("url", "consumer_key", "consumer_secret"), "")
NO_ARTICLE = {"title": "", "text": ""}
TOOL = {"name": "heirloom", "title": "Heirloom", "description": "None", "url": "http://127.0.0.1/"}
MODEL = {"provider": "compatible", "model": "m", "address": "<models>"}
CASE = {"title": "A", "turns": ["Hi"], "shop": {"as_of": "2030-01-01"}}
GO_ON = {"message": "Hi", "conversation_id": "<conversation_id>", "customer": {"email": ALICE}}

# Method, route, the least role, the status that role gets, the status of another tenant's owner.
# Anything but 404 there means that the route names nothing, and so acts on their own tenant.
API = [
    ("POST", "runs", "staff", 202, 404, GO_ON),
    ("GET", "runs/<run_id>", "viewer", 200, 404, None),
    ("POST", "runs/<run_id>/cancel", "staff", 200, 404, None),
    ("GET", "conversations/<conversation_id>/events", "viewer", 200, 404, None),
    ("PUT", "conversations/<conversation_id>/rating", "staff", 200, 404, {"helpful": True}),
    ("GET", "actions", "viewer", 200, 200, None),
    ("GET", "actions/<action_id>", "viewer", 200, 404, None),
    ("POST", "actions/<action_id>/confirm", "staff", 409, 404, DIGEST),
    ("POST", "actions/<action_id>/decline", "staff", 409, 404, DIGEST),
    ("POST", "actions/<action_id>/approve", "staff", 409, 404, DIGEST),
    ("POST", "actions/<action_id>/reject", "staff", 409, 404, DIGEST),
    ("POST", "actions/<action_id>/complete", "staff", 409, 404, {"outcome": "failed"}),
    ("POST", "actions/<action_id>/settle", "staff", 409, 404, {"outcome": "failed"}),
    ("PUT", "connections/stripe", "admin", 422, 422, {"api_key": "none"}),
    ("PUT", "connections/shopify", "admin", 422, 422, SHOPIFY),
    ("PUT", "connections/woocommerce", "admin", 422, 422, WOOCOMMERCE),
    ("PUT", "pause", "admin", 200, 200, {"paused": False}),
    ("PUT", "pause", "staff", 404, 404, {"paused": True, "agent": "none"}),
    ("GET", "connections", "admin", 200, 200, None),
    ("POST", "connections/<service>/test", "admin", 404, 404, None),
    ("DELETE", "connections/store", "admin", 404, 404, None),
    ("GET", "agents/<slug>/policy", "viewer", 200, 200, None),
    ("PUT", "agents/<slug>/policy", "admin", 200, 200, {}),
    ("POST", "agents/<slug>/policy/preview", "admin", 200, 200, {}),
    ("GET", "agents", "viewer", 200, 200, None),
    ("POST", "agents", "admin", 409, 409, {"slug": "support"}),
    ("GET", "agents/<slug>", "viewer", 200, 200, None),
    ("PATCH", "agents/<slug>/draft", "admin", 200, 200, {"changes": {}}),
    ("GET", "agents/<slug>/yaml", "viewer", 200, 200, None),
    ("PUT", "agents/<slug>/yaml", "admin", 422, 422, {"none": 1}),
    ("GET", "agents/<slug>/tools", "viewer", 200, 200, None),
    ("GET", "agents/<slug>/versions", "viewer", 200, 200, None),
    ("POST", "agents/<slug>/publish", "admin", 409, 409, {}),
    ("PUT", "agents/<slug>/live", "admin", 200, 200, {"version": 1}),
    ("POST", "agents/<slug>/playground", "admin", 201, 201, {}),
    ("GET", "agents/<slug>/evals", "admin", 200, 200, None),
    ("POST", "agents/<slug>/evals", "admin", 422, 422, {"tries": 99}),
    ("GET", "evals/<eval_id>", "admin", 200, 404, None),
    ("POST", "evals/<eval_id>/stop", "admin", 200, 404, None),
    ("POST", "evals/<eval_id>/override", "owner", 409, 404, {"reason": "None"}),
    ("GET", "agents/<slug>/cases", "admin", 200, 200, None),
    ("POST", "agents/<slug>/cases", "admin", 201, 201, CASE),
    ("PUT", "agents/<slug>/cases/<case>", "admin", 409, 409, CASE),
    ("DELETE", "agents/<slug>/cases/<case>", "admin", 409, 409, None),
    ("GET", "agents/<slug>/authority/<kind>", "admin", 200, 200, None),
    ("POST", "conversations/<conversation_id>/case", "admin", 201, 404, None),
    ("GET", "actions/<action_id>/receipt", "viewer", 200, 404, None),
    ("GET", "models", "admin", 200, 200, None),
    ("POST", "models", "admin", 200, 200, MODEL),
    ("POST", "models/<model_id>/test", "admin", 200, 404, None),
    ("DELETE", "models/<model_id>", "admin", 409, 404, None),
    ("GET", "tools", "admin", 200, 200, None),
    ("POST", "tools", "admin", 422, 422, {"definition": TOOL | {"name": "get_order"}}),
    ("POST", "tools/<name>/test", "admin", 422, 404, {}),
    ("DELETE", "tools/<name>", "admin", 409, 404, None),
    ("GET", "articles", "viewer", 200, 200, None),
    ("POST", "articles", "admin", 422, 422, NO_ARTICLE),
    ("POST", "articles/upload", "admin", 422, 422, "file"),
    ("GET", "articles/<article_id>", "viewer", 200, 404, None),
    ("PUT", "articles/<article_id>", "admin", 409, 404, {"title": "A", "text": "B", "version": 9}),
    ("DELETE", "articles/<article_id>", "admin", 204, 404, None),
    ("GET", "sites", "viewer", 200, 200, None),
    ("POST", "sites", "admin", 422, 422, {"url": "ftp://none"}),
    ("DELETE", "sites/<site_id>", "admin", 204, 404, None),
    ("GET", "passages", "viewer", 200, 200, None),
    ("GET", "memory/<email>", "staff", 200, 404, None),
    ("PUT", "memory/<email>", "staff", 409, 404, {"version": 9}),
    ("DELETE", "memory/<email>", "staff", 204, 404, None),
    ("POST", "actions/<action_id>/handled", "staff", 409, 404, DIGEST),
    ("GET", "returns", "viewer", 200, 200, None),
    ("POST", "returns/<return_id>/receive", "staff", 409, 404, {"positions": [9]}),
    ("POST", "returns/<return_id>/cancel", "staff", 409, 404, {"positions": [9]}),
    ("POST", "shop", "admin", 200, 200, {}),
    ("GET", "orders/<number>", "viewer", 200, 404, None),
    ("GET", "customers/<email>", "viewer", 200, 404, None),
    ("GET", "usage", "viewer", 200, 200, None),
]  # fmt: skip
DESK = [
    ("GET", "", "viewer", 302),
    ("GET", "counts/", "viewer", 200),
    ("GET", "approvals/", "viewer", 200),
    ("GET", "approvals/<action_id>/", "viewer", 200),
    ("POST", "approvals/<action_id>/decide/", "staff", 409),
    ("GET", "conversations/", "viewer", 200),
    ("GET", "conversations/<conversation_id>/", "viewer", 200),
    ("POST", "conversations/<conversation_id>/reply/", "staff", 422),
    ("POST", "conversations/<conversation_id>/hand-back/", "staff", 302),
    ("GET", "runs/", "viewer", 200),
    ("GET", "runs/<run_id>/", "viewer", 200),
    ("GET", "returns/", "viewer", 200),
    ("GET", "returns/<return_id>/", "viewer", 200),
    ("POST", "returns/<return_id>/close/", "staff", 422),
    ("GET", "customers/<customer_id>/memory/", "staff", 200),
    ("POST", "customers/<customer_id>/memory/save/", "staff", 422),
    ("POST", "pause/", "staff", 302),
    ("GET", "agents/", "staff", 200),
    ("POST", "new-agent/", "admin", 422),
    ("GET", "agents/<agent>/", "admin", 200),
    ("POST", "agents/<agent>/save/", "admin", 422),
    ("GET", "agents/<agent>/export/", "admin", 200),
    ("POST", "agents/<agent>/import/", "admin", 422),
    ("POST", "agents/<agent>/try/", "admin", 200),
    ("GET", "agents/<agent>/ask/", "staff", 404),
    ("POST", "agents/<agent>/ask/start/", "staff", 404),
    ("GET", "agents/<agent>/policy/", "staff", 200),
    ("POST", "agents/<agent>/policy/save/", "admin", 422),
    ("POST", "agents/<agent>/policy/preview/", "admin", 200),
    ("GET", "agents/<agent>/review/", "admin", 200),
    ("POST", "agents/<agent>/publish/", "admin", 409),
    ("GET", "agents/<agent>/versions/", "admin", 200),
    ("POST", "agents/<agent>/live/", "admin", 404),
    ("GET", "chats/<chat_id>/", "staff", 404),
    ("POST", "chats/<chat_id>/act/", "staff", 404),
    ("GET", "agents/<agent>/authority/", "admin", 200),
    ("POST", "agents/<agent>/authority/grant/", "admin", 302),
    ("GET", "agents/<agent>/evals/", "admin", 200),
    ("POST", "agents/<agent>/evals/start/", "admin", 409),
    ("GET", "agents/<agent>/new-case/", "admin", 200),
    ("POST", "agents/<agent>/new-case/save/", "admin", 422),
    ("GET", "agents/<agent>/cases/<case>/", "admin", 200),
    ("POST", "agents/<agent>/cases/<case>/save/", "admin", 422),
    ("POST", "agents/<agent>/cases/<case>/remove/", "admin", 409),
    ("GET", "evals/<eval_id>/", "admin", 200),
    ("POST", "evals/<eval_id>/stop/", "admin", 302),
    ("POST", "evals/<eval_id>/override/", "owner", 409),
    ("POST", "conversations/<conversation_id>/case/", "admin", 302),
    ("GET", "approvals/<action_id>/receipt/", "viewer", 200),
    ("GET", "models/", "admin", 200),
    ("POST", "models/add/", "admin", 422),
    ("POST", "models/<model_id>/", "admin", 409),
    ("GET", "tools/", "admin", 200),
    ("GET", "new-tool/", "admin", 200),
    ("POST", "new-tool/save/", "admin", 422),
    ("GET", "tools/<name>/", "admin", 200),
    ("POST", "tools/<name>/save/", "admin", 422),
    ("POST", "tools/<name>/test/", "admin", 422),
    ("POST", "tools/<name>/remove/", "admin", 409),
    ("GET", "knowledge/", "admin", 200),
    ("POST", "knowledge/upload/", "admin", 422),
    ("POST", "knowledge/sites/", "admin", 422),
    ("POST", "knowledge/sites/<site_id>/remove/", "admin", 302),
    ("GET", "knowledge/new/", "admin", 200),
    ("POST", "knowledge/new/save/", "admin", 422),
    ("GET", "knowledge/<article_id>/", "admin", 200),
    ("POST", "knowledge/<article_id>/save/", "admin", 422),
    ("POST", "knowledge/<article_id>/remove/", "admin", 302),
    ("GET", "connections/", "admin", 200),
    ("GET", "connections/<service>/", "admin", 200),
    ("POST", "connections/<service>/change/", "admin", 422),
    ("GET", "imports/", "admin", 200),
    ("POST", "imports/upload/", "admin", 422),
    ("GET", "imports/<upload_id>/", "admin", 200),
    ("POST", "imports/<upload_id>/answer/", "admin", 409),
    ("GET", "setup/", "admin", 200),
    ("POST", "setup/secret/", "admin", 200),
    ("POST", "setup/keys/", "admin", 422),
    ("POST", "setup/keys/<key_id>/revoke/", "admin", 302),
]
# Route, body, and the status of Alice, of Bob, of a visitor, and of any token not issued here.
WIDGET = [
    ("session", {}, 200, 200, 200, 200),
    ("messages", {"text": " ", "id": "1"}, 422, 422, 422, 401),
    ("code", {"email_or_order": "0"}, 409, 409, 204, 401),
    ("verify", {"code": "0"}, 429, 429, 429, 401),
    ("actions/<action_id>", DIGEST | {"answer": "confirm"}, 409, 404, 404, 401),
    ("actions/<action_id>", DIGEST | {"answer": "decline"}, 409, 404, 404, 401),
    ("sign-out", {}, 204, 204, 204, 401),
]
# Anyone may ask, and gets this status with no tenant's data.
PUBLIC = {
    "": 302,
    "readyz": 200,
    "hooks/stripe/<tenant_id>": 405,
    "widget.js": 200,
    "widget/<key>/": 200,
    "widget/api/": 404,
    "api/v1/": 404,
    "api/v1/openapi.json": 200,
    "accounts/login/": 200,
    "accounts/logout/": 302,
    "accounts/inactive/": 200,
    "accounts/signup/": 200,
    "accounts/password/change/": 302,
    "accounts/password/set/": 302,
    "accounts/password/reset/": 200,
    "accounts/password/reset/done/": 200,
    "accounts/password/reset/key/done/": 200,
    "accounts/password/reset/key/<uidb36>-<key>/": 200,
}
SOCKETS = {"ws/widget/<key>/", "ws/t/<slug>/", ""}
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
    with shop.scope():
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
        "site_id": lambda: Crawl.objects.create(url=f"{models.address}/{uuid4()}"),
    }
    ids = {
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


@pytest.mark.parametrize(("route", "body", "alice", "bob", "visitor", "others"), WIDGET)
def test_the_widget(cast, route, body, alice, bob, visitor, others):
    responses = {who: widget.post(cast.fill(route), body) for who, widget in widgets(cast).items()}
    statuses = dict.fromkeys(responses, others) | {"alice": alice, "bob": bob, "visitor": visitor}
    check(responses, statuses, responses)
    told = [who for who, answer in responses.items() if cast.ids["conversation_id"] in answer.text]
    assert told == (["alice"] if route == "session" else [])


@pytest.mark.parametrize(("route", "status"), PUBLIC.items())
def test_the_public_pages(cast, route, status):
    check(
        {"nobody": cast.shop.site.http.get(f"/{cast.fill(route)}")}, {"nobody": status}, ["nobody"]
    )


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
        *(f"t/<slug>/{row[1]}" for row in DESK),
        *(f"widget/api/<key>/{row[0]}" for row in WIDGET),
    }
    assert operations(api) == {row[:2] for row in API}
    assert operations(widget_api) == {("POST", f"<key>/{row[0]}") for row in WIDGET}
    assert set(routes(sockets.routes)) == SOCKETS
