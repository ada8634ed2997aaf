"""The books as the schema's objects. A field with arguments is a function."""

import re
from decimal import Decimal

from graphql import GraphQLError

from tests.simulators.shopify.books import UserError, gid

TERM = re.compile(r'(\w+):(?:"((?:[^"\\]|\\.)*)"|(\S+))|\S+')
FILTERS = {"name": "name", "email": "email", "confirmation_number": "confirmation"}


def denied(message):
    return GraphQLError(message, extensions={"code": "ACCESS_DENIED"})


def connection(nodes):
    def page(_info, first, after=None, **_options):
        start = int(after or 0)
        more = {"hasNextPage": start + first < len(nodes), "endCursor": str(start + first)}
        return {"nodes": nodes[start : start + first], "pageInfo": more}

    return page


class Graph:
    def __init__(self, books):
        self.books = books

    def currentAppInstallation(self, _info):  # noqa: N802
        return {"accessScopes": [{"handle": scope} for scope in self.books.scopes]}

    def node(self, _info, id):
        return self.books.jobs.get(id)

    def order(self, _info, id):
        self._need("write_orders")
        return self._order(id) if id in self.books.orders else None

    def orders(self, info, query="", **paging):
        """Loose, as Shopify's is: a filter that it does not know matches everything."""
        self._need("write_orders")
        groups = [[]]
        for term in TERM.finditer(query):
            if term[0] == "OR":
                groups.append([])
            else:
                groups[-1].append((term[1], re.sub(r"\\(.)", r"\1", term[2] or term[3] or "")))
        self.books.searches.append(groups)

        def matches(order, name, value):
            return name not in FILTERS or value.lower() in (order[FILTERS[name]] or "").lower()

        found = [
            id
            for id, order in reversed(self.books.orders.items())
            if any(all(matches(order, *term) for term in group) for group in groups)
        ]
        page = connection(found)(info, **paging)
        return page | {"nodes": [self._order(id) for id in page["nodes"]]}

    def returnableFulfillments(self, info, orderId, **paging):  # noqa: N802, N803
        self._need("write_returns")
        order = self.books.orders[orderId]
        lines = [
            {"quantity": self.books.returnable(order, line), "fulfillmentLineItem": _sent(line)}
            for line in order["lines"]
        ]
        parcels = [{"returnableFulfillmentLineItems": connection(lines)}] * bool(order["parcels"])
        return connection(parcels)(info, **paging)

    async def refundCreate(self, info, input):  # noqa: N802
        self._need("write_orders")
        if not (directives := info.field_nodes[0].directives):
            raise GraphQLError("The @idempotent directive is required for this mutation.")
        key = info.context[directives[0].arguments[0].value.name.value]
        if key in self.books.keys:
            first, answer = self.books.keys[key]
            if first != input:
                return _refused("The same idempotency key cannot be used with other parameters.")
            return answer or _refused("This request is currently in progress, please try again.")
        self.books.keys[key] = input, None
        try:
            made = self.books.refund(self.books.orders[input["orderId"]], input)
        except UserError as error:
            self.books.keys[key] = input, _refused("The refund couldn't be processed.")
            return _refused(str(error))
        if self.books.on_commit:
            await self.books.on_commit(made)
        self.books.keys[key] = input, {"userErrors": []}
        return {"userErrors": []}

    def orderCancel(self, _info, orderId, refundMethod, **_options):  # noqa: N802, N803
        self._need("write_orders")
        order = self.books.orders[orderId]
        if order["cancelled"] or order["parcels"]:
            return {"orderCancelUserErrors": [{"message": "Cannot cancel this order."}]}
        assert not refundMethod["originalPaymentMethodsRefund"], "It is not simulated."
        job = {"__typename": "OrderCancelJobResult", "id": gid("OrderCancelJobResult")}
        self.books.jobs[job["id"]] = job | {"status": "STARTED", "errors": [], "subject": order}
        if not self.books.jobs_wait:
            self.books.run_jobs()
        return {"jobResult": job, "orderCancelUserErrors": []}

    def orderUpdate(self, _info, input):  # noqa: N802
        self._need("write_orders")
        address = input["shippingAddress"]
        if address["countryCode"] == "US" and len(address.get("provinceCode") or "") != 2:
            return _refused("Province is invalid")
        self.books.orders[input["id"]]["address"] = address
        return {"userErrors": []}

    def returnRequest(self, _info, input):  # noqa: N802
        self._need("write_returns")
        order = self.books.orders[input["orderId"]]
        lines = {line["sent_as"]: line for line in order["lines"]}
        asked = [e | {"line": lines[e["fulfillmentLineItemId"]]} for e in input["returnLineItems"]]
        if any(e["quantity"] > self.books.returnable(order, e["line"]) for e in asked):
            return _refused("Return line item has an invalid quantity.")
        name = f"{order['name']}-R{len(order['returns']) + 1}"
        order["returns"] += [
            {"id": gid("Return"), "name": name, "status": "REQUESTED", "lines": asked}
        ]
        return {"userErrors": []}

    def _need(self, scope):
        if scope not in self.books.scopes:
            raise denied(f"Access denied. Required access: `{scope}` access scope.")

    def _protected(self, value):
        def read(info):
            if not self.books.shares_customer_data:
                raise denied(f"This app is not approved to use the {info.field_name} field.")
            return value

        return read

    def _order(self, id):
        order = self.books.orders[id]

        def money(amount):
            # The shop's own currency differs, so reading the wrong one would show.
            return {"presentmentMoney": {"amount": str(amount)}, "shopMoney": {"amount": "1.0"}}

        def line(given):
            return given | {
                "title": given["name"],
                "refundableQuantity": self.books.refundable(order, given),
                "originalUnitPriceSet": money(Decimal(given["unit_price"])),
                "discountAllocations": [{"allocatedAmountSet": money(given["discount"])}],
                "taxLines": [{"priceSet": money(given["tax"])}],
            }

        def transaction(given):
            is_manual = given["gateway"] == "manual"
            card = {"__typename": "CardPaymentDetails", "company": "Visa", "number": "•••• 4242"}
            return given | {
                "amountSet": money(given["amount"]),
                "parentTransaction": given["parent"] and {"id": given["parent"]},
                "manualPaymentGateway": is_manual,
                "formattedGateway": "Bank deposit" if is_manual else "Shopify Payments",
                "paymentDetails": None if is_manual else card,
            }

        def returned(given):
            lines = [
                entry
                | {"__typename": "ReturnLineItem", "fulfillmentLineItem": _sent(entry["line"])}
                | {"refundedQuantity": entry["quantity"] * (given["status"] == "CLOSED")}
                for entry in given["lines"]
            ]
            return given | {"returnLineItems": connection(lines)}

        address, is_refunded = order["address"], any(r["shipping"] for r in order["refunds"])
        carriage = {"discountedPriceSet": money(order["shipping"]), "taxLines": []}
        return {
            "id": id,
            "name": order["name"],
            "email": self._protected(order["email"]),
            "confirmationNumber": order["confirmation"],
            "createdAt": order["created"],
            "cancelledAt": order["cancelled"],
            "presentmentCurrencyCode": order["currency"],
            "taxesIncluded": False,
            "displayFulfillmentStatus": "FULFILLED" if order["parcels"] else "UNFULFILLED",
            "fulfillments": order["parcels"],
            "disputes": order["disputes"],
            "shippingAddress": self._protected(
                address and address | {"countryCodeV2": address["countryCode"]}
            ),
            "shippingLines": connection([carriage]),
            "totalRefundedShippingSet": money(order["shipping"] * is_refunded),
            "lineItems": connection([*map(line, order["lines"])]),
            "transactions": [*map(transaction, order["transactions"])],
            "refunds": [
                given
                | {"transactions": connection(given["paid"])}
                | {"return": given["return"] and {"id": given["return"]}}
                for given in order["refunds"]
            ],
            "returnStatus": "IN_PROGRESS" if order["returns"] else "NO_RETURN",
            "returns": connection([*map(returned, order["returns"])]),
        }


def _sent(line):
    return {"id": line["sent_as"], "lineItem": {"id": line["id"]}}


def _refused(message):
    return {"userErrors": [{"message": message}]}
