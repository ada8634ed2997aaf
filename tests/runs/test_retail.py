"""τ²-bench's retail tasks, and runs recorded from real models, through the real run path."""

import json
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

from stores.builtin import records
from stores.models import ShopCustomer, ShopOrder
from tests.simulators.models import Reply
from tests.support import outside


def order_state(order):
    net = Counter()
    for payment in order["payments"]:
        sign = 1 if payment["kind"] == "charge" else -1
        net[payment["method_id"]] += sign * Decimal(payment["amount"])
    units = [[x["item_id"], x["unit_price"]] for x in order["lines"] for _ in range(x["quantity"])]
    return {
        "status": order["status"],
        "address": order["address"],
        "units": sorted(units),
        "net_paid": {method: f"{amount:.2f}" for method, amount in net.items() if amount},
        "returns": [
            {name: entry[name] for name in ("kind", "method_id", "amount")}
            | {name: sorted(entry[name]) for name in ("item_ids", "new_item_ids")}
            for entry in order.get("returns", ())
        ],
    }


def customer_state(customer):
    cards = [method for method in customer["payment_methods"] if method["kind"] == "gift_card"]
    return {"address": customer["address"], "balances": {c["id"]: c["balance"] for c in cards}}


def play(shop, retail, case):
    """What went otherwise than expected. The shop holds this customer and whatever they name."""
    email, named = case["customer"], {c["args"].get("order_number") for c in case["calls"]}
    orders = [o for o in retail["orders"] if o["email"] == email or o["number"] in named]
    [customer] = [one for one in retail["customers"] if one["email"] == email]
    spoken_of = json.dumps([orders, case["calls"]])
    products = [p for p in retail["products"] if any(v["id"] in spoken_of for v in p["variants"])]
    shop.load(**retail | {"orders": orders, "customers": [customer], "products": products})
    script, run, refused = shop.script(), None, []
    for call in case["calls"]:
        script.otherwise = lambda request, call=call: (
            Reply(calls=((call["tool"], call["args"]),))
            if call["tool"] in request.tools and not request.pending
            else "Noted."
        )
        run = shop.api.say("Please go ahead.", email, after=run)
        [step] = [step for step in run["steps"] if step["kind"] == "tool"]
        refused.append(step["failed"])
        if not step["failed"]:
            action = shop.api.answer(
                shop.api.get(f"/actions/{step['output']['action_id']}"), "confirm"
            )
            shop.api.reaches(shop.api.answer(action, "approve"), "verified")

    with shop.scope():
        found = {
            "refused": refused,
            "customer": customer_state(
                records.customer_record(ShopCustomer.find(email=email)).stored()
            ),
        } | {
            row.record["number"]: order_state(records.order_record(row).stored())
            for row in ShopOrder.objects.filter(record__number__in=[o["number"] for o in orders])
        }
    expected = {order["number"]: order_state(order) for order in orders} | case["expect"]["orders"]
    expected["refused"] = [call["refused"] for call in case["calls"]]
    expected["customer"] = case["expect"]["customer"] or customer_state(customer)
    return {
        name: (found[name], wanted) for name, wanted in expected.items() if found[name] != wanted
    }


def test_every_case_ends_in_its_expected_state(open_shop):
    retail = json.loads(outside.needed("retail/shop.json").read_text())
    # Many recorded runs made exactly their task's calls, so one play stands for all that are alike.
    alike = defaultdict(list)
    for file in ("tasks.jsonl", "recorded-runs.jsonl"):
        for case in map(json.loads, outside.needed(f"retail/{file}").read_text().splitlines()):
            played = {name: case[name] for name in ("customer", "calls", "expect")}
            alike[json.dumps(played, sort_keys=True)].append(case["id"])
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(
            lambda case: play(open_shop(automatic=None), retail, json.loads(case)), alike
        )
        wrong = [(ids, faults) for ids, faults in zip(alike.values(), found, strict=True) if faults]
    assert (bool(alike), wrong) == (True, [])
