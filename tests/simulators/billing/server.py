import re
import time

from aiohttp import web

from tests.simulators.billing.books import DAY, Customer, listed, made
from tests.simulators.faults import interfere
from tests.simulators.stripe import Account, Error

PAGE = '<!doctype html><title>Stripe</title><form method="post">{}</form>'


def nested(pairs):
    """`items[0][price]=x`, as Stripe reads it."""
    root = {}
    for name, value in pairs:
        *path, last = re.findall(r"[^\[\]]+", name)
        place = root
        for part in path:
            place = place.setdefault(part, {})
        place[last] = value

    def with_lists(node):
        if not isinstance(node, dict):
            return node
        inner = {name: with_lists(value) for name, value in node.items()}
        return list(inner.values()) if inner and all(map(str.isdigit, inner)) else inner

    return with_lists(root)


class Billing:
    def __init__(self, server):
        self.server, self.account = server, Account()
        self.customers, self.sessions, self.portals = {}, {}, {}
        self.meters, self.products, self.prices, self.configurations = [], [], [], []

    def routes(self):
        api = {
            "GET billing/meters": lambda _: listed(self.meters),
            "POST billing/meters": self._add_meter,
            "GET billing/meters/{id}/event_summaries": self._summarise,
            "POST billing/meter_events": self._count,
            "GET products": lambda _: listed(self.products),
            "POST products": self._add_product,
            "GET prices": lambda q: listed(
                p for p in self.prices if p["lookup_key"] in q["lookup_keys"]
            ),
            "POST prices": self._add_price,
            "GET billing_portal/configurations": lambda _: listed(self.configurations),
            "POST billing_portal/configurations": self._add_configuration,
            "POST billing_portal/sessions": self._open_portal,
            "POST customers": self._add_customer,
            "GET checkout/sessions": self._list_sessions,
            "POST checkout/sessions": self._open_checkout,
            "POST checkout/sessions/{id}/expire": self._expire,
            "GET subscriptions": lambda q: listed(self.customers[q["customer"]].subscriptions),
            "GET subscriptions/{id}": lambda q: self._subscription(q)[1],
            "POST subscriptions/{id}": self._update,
            "DELETE subscriptions/{id}": self._cancel,
            "GET invoices": lambda q: listed(self.customers[q["customer"]].invoices),
            "GET invoices/{id}": self._invoice,
        }
        return [
            *(
                web.route(r.split()[0], f"/v1/{r.split()[1]}", self._guard(do))
                for r, do in api.items()
            ),
            web.route("*", "/checkout/{id}", self._checkout_page),
            web.route("*", "/invoice/{id}", self._invoice_page),
            web.route("*", "/portal/{id}", self._portal_page),
        ]

    # What happens at Stripe.

    def pay(self, checkout_url):
        customer = self._complete(self.sessions[checkout_url.rpartition("/")[2]])
        self.send_events(customer)
        return customer

    def send_events(self, customer):
        self.server.call(self._send_events(customer))

    async def _send_events(self, customer):
        while customer.events and not customer.holds_events and self.account.webhook_url:
            id, type, subject = customer.events.pop(0)
            assert await self.account.deliver(*self.account.event(type, subject, id=id)) == 200

    def _complete(self, session):
        assert session["status"] == "open", "This Checkout session is no longer open."
        session["status"], customer = "complete", self.customers[session["customer"]]
        customer.subscribe([self._price(item) for item in session["line_items"]])
        customer.tell("checkout.session.completed", session)
        return customer

    async def _checkout_page(self, request):
        session = self.sessions[request.match_info["id"]]
        if request.method == "GET":
            return web.Response(text=PAGE.format("<button>Pay</button>"), content_type="text/html")
        await self._send_events(self._complete(session))
        raise web.HTTPSeeOther(session["success_url"])

    async def _invoice_page(self, request):
        if request.method == "POST":
            customer = self.customers[request.match_info["id"]]
            customer.authenticate()
            await self._send_events(customer)
        return web.Response(text=PAGE.format("<button>Confirm</button>"), content_type="text/html")

    async def _portal_page(self, request):
        portal = self.portals[request.match_info["id"]]
        if request.method == "GET":
            return web.Response(
                text=PAGE.format("<button>Use a new card</button>"), content_type="text/html"
            )
        customer = self.customers[portal["customer"]]
        customer.card_works = True
        customer.collect()
        await self._send_events(customer)
        raise web.HTTPSeeOther(portal["return_url"])

    # The API.

    def _guard(self, handler):
        async def serve(request):
            given = nested([*request.query.items(), *(await request.post()).items()]) or {}
            payer = self.customers.get(given.get("payload", {}).get("stripe_customer_id"))
            fault = payer and payer.next_fault(acts=True)
            try:
                if request.headers.get("Authorization") != f"Bearer {self.account.key}":
                    raise Error(401, "Invalid API Key provided.")
                await interfere(request, fault, "before")
                if fault in ("429", "500"):
                    raise Error(int(fault), "Not now.", "api_error")
                answer = handler(given | dict(request.match_info))
                if fault == "500_after":
                    raise Error(500, "Something went wrong.", "api_error")
                await interfere(request, fault, "after")
            except Error as error:
                return web.json_response(error.body, status=error.status)
            return web.json_response(answer)

        return serve

    def _add_meter(self, given):
        if any(meter["event_name"] == given["event_name"] for meter in self.meters):
            raise Error(400, "An active meter with this event name exists.")
        self.meters.append(made("mtr", "billing.meter", **given))
        return self.meters[-1]

    def _add_product(self, given):
        if any(product["id"] == given["id"] for product in self.products):
            raise Error(400, "Product already exists.", code="resource_already_exists")
        self.products.append(made("prod", "product", **given))
        return self.products[-1]

    def _add_price(self, given):
        if any(price["lookup_key"] == given["lookup_key"] for price in self.prices):
            raise Error(400, "A price already uses that lookup key.")
        names = {meter["id"]: meter["event_name"] for meter in self.meters}
        self.prices.append(
            made("price", "price", **given, meter=names.get(given["recurring"].get("meter")))
        )
        return self.prices[-1]

    def _add_configuration(self, given):
        self.configurations.append(made("bpc", "billing_portal.configuration", **given))
        return self.configurations[-1]

    def _add_customer(self, given):
        customer = made("cus", "customer", **given)
        self.customers[customer["id"]] = Customer(customer["id"])
        return customer

    def _price(self, item):
        price = next(price for price in self.prices if price["id"] == item["price"])
        if ("quantity" in item) == bool(price["meter"]):
            raise Error(400, "A licensed price needs a quantity, and a metered one takes none.")
        return price

    def _open_checkout(self, given):
        if "payment_method_types" in given or given["mode"] != "subscription":
            raise Error(400, "Invalid parameters.")
        for item in given["line_items"]:
            self._price(item)
        session = made("cs", "checkout.session", status="open", **given)
        session["url"] = f"{self.server.address}/checkout/{session['id']}"
        self.sessions[session["id"]] = session
        return session

    def _list_sessions(self, given):
        return listed(one for one in self.sessions.values() if given.items() <= one.items())

    def _expire(self, given):
        self.sessions[given["id"]]["status"] = "expired"
        return self.sessions[given["id"]]

    def _open_portal(self, given):
        if given.get("configuration") not in [one["id"] for one in self.configurations]:
            raise Error(400, "No configuration provided, and there is no default.")
        portal = made("bps", "billing_portal.session", **given)
        self.portals[portal["id"]] = portal
        return portal | {"url": f"{self.server.address}/portal/{portal['id']}"}

    def _subscription(self, given):
        every = ((c, one) for c in self.customers.values() for one in c.subscriptions)
        return next((customer, one) for customer, one in every if one["id"] == given["id"])

    def _update(self, given):
        customer, subscription = self._subscription(given)
        if "cancel_at_period_end" in given:
            subscription["cancel_at_period_end"] = given["cancel_at_period_end"].lower() == "true"
        if given.get("cancel_at") == "":
            subscription["cancel_at"] = None
        if "items" in given:
            self._change_items(customer, given)
        return subscription

    def _change_items(self, customer, given):
        assert given["billing_cycle_anchor"] == {"type": "now"}, "Only a reset is simulated."
        may_wait = given["payment_behavior"] == "pending_if_incomplete"
        if may_wait and any(set(one) - {"id", "price", "quantity"} for one in given["items"]):
            raise Error(400, "A pending update takes only an item's price and quantity.")
        items = {item["id"]: item for item in customer.subscription["items"]["data"]}
        for one in given["items"]:
            item = items.pop(one["id"]) if "id" in one else made("si", "subscription_item")
            if "deleted" not in one:
                items[item["id"]] = item | {"price": self._price(one)}
        if customer.card_works and not customer.card_needs_authentication:
            owed = customer.owed_for_usage()
            customer.drop_update()
            customer.subscription["items"] = listed(items.values())
            customer.begin_period(int(time.time()), owed)
        elif may_wait:
            customer.hold_update(list(items.values()), self.server.address)
        elif customer.card_works:
            code = "subscription_payment_intent_requires_action"
            raise Error(402, "This payment needs the customer's action.", "card_error", code=code)
        else:
            raise Error(402, "Your card was declined.", "card_error", code="card_declined")

    def _invoice(self, given):
        every = (one for customer in self.customers.values() for one in customer.invoices)
        return next(one for one in every if one["id"] == given["id"])

    def _cancel(self, given):
        customer, subscription = self._subscription(given)
        customer.end(subscription)
        return subscription

    def _count(self, given):
        customer, at = (
            self.customers[given["payload"]["stripe_customer_id"]],
            int(given["timestamp"]),
        )
        if given["identifier"] in customer.identifiers:
            raise Error(400, f"An event already exists with identifier {given['identifier']}.")
        if not time.time() - 35 * DAY < at < time.time() + 300:
            raise Error(400, "The timestamp is out of range.")
        customer.identifiers.add(given["identifier"])
        customer.usage.append((given["event_name"], at, int(given["payload"]["value"])))
        return {"object": "billing.meter_event", **given}

    def _summarise(self, given):
        start, end = int(given["start_time"]), int(given["end_time"])
        if start % 60 or end % 60:
            raise Error(400, "The times must be aligned with minute boundaries.")
        name = next(meter["event_name"] for meter in self.meters if meter["id"] == given["id"])
        total = float(self.customers[given["customer"]].used(name, start, end))
        return listed([made("mtrusg", "billing.meter_event_summary", aggregated_value=total)])
