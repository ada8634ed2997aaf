import pytest

from tests.simulators.models import Failure, call
from tests.support.shop import ANTHROPIC

KEY = "sk-the-tenants-own-key"


def add(shop, provider="compatible", **fields):
    address = shop.models.address + ("" if provider == "anthropic" else "/v1")
    wanted = {"provider": provider, "model": shop.slug, "address": address} | fields
    return shop.api.send("POST", "/models", wanted)


@pytest.mark.parametrize("provider", ["compatible", "openai", "anthropic"])
@pytest.mark.parametrize("key", [KEY, ""])
def test_a_tenants_address_gets_their_key_and_never_the_operators(shop, provider, key):
    model = add(shop, provider, api_key=key)
    script = shop.script("Hello!", model=model["name"])
    assert shop.api.say("Hi")["reply"] == "Hello!"
    headers = str(script.requests[0].headers)
    assert ("sk-test" in headers, KEY in headers) == (False, bool(key))
    assert KEY not in str([shop.api.get("/models"), shop.desk().get("models/").text])
    assert KEY not in shop.api.request("GET", "/agents/support/yaml").text


def test_an_admins_prices_give_the_cost(shop):
    shop.script("Hello!", model=add(shop, input_price="2", output_price="10")["name"])
    assert float(shop.api.say("Hi")["usage"]["cost"]) == pytest.approx(0.0025)


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (lambda request: call("look_up", code=request.said[0].split()[-1]), ""),
        ("I would look it up.", "The model answered, but did not call"),
        (Failure(401, {"message": f"Bad key {KEY}"}), "The provider does not accept the key."),
    ],
)
def test_the_test_passes_only_a_model_that_calls_tools(shop, reply, problem):
    shop.models.script(shop.slug, reply)
    tested = shop.api.send("POST", f"/models/{add(shop, api_key=KEY)['id']}/test")
    assert (tested["problem"][: len(problem) or None], KEY in tested["problem"]) == (problem, False)


def test_the_prompt_only_grows_at_its_end_and_is_marked_for_caching(shop):
    script = shop.script(call("search_orders"), "Here.", "Bye.", model=ANTHROPIC)
    shop.api.say("Thanks", after=shop.api.say("My orders?"))
    first, _, last = (request.body for request in script.requests)
    assert (first["tools"], first["system"][0]) == (last["tools"], last["system"][0])
    assert all("cache_control" in part for part in (last["tools"][-1], last["system"][0]))
