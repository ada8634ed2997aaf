"""The schema's queries and mutations, over a shop's books."""

import re
from decimal import Decimal
from hashlib import sha256

from graphql import GraphQLError

from tests.simulators.shopify import objects
from tests.simulators.shopify.books import UserError
from tests.simulators.shopify.editing import OrderEdits
from tests.simulators.shopify.objects import connection, denied, refused
from tests.simulators.shopify.sales import gid
from tests.simulators.shopify.selling import Selling

TERM = re.compile(r'(?:(\w+):)?(?:"((?:[^"\\]|\\.)*)"|(\S+))')
FILTERS = {"name": "name", "email": "email", "confirmation_number": "confirmation"}
FILTERS |= {"source_identifier": "source", "tag": "tags"}
REASONS = {
    gid("ReturnReasonDefinition"): handle
    for handle in (
        "damaged-or-defective",
        "received-the-wrong-item",
        "arrived-late",
        "changed-my-mind",
        "too-small",
        "other-reason",
    )
}


class Graph(OrderEdits, Selling):
    def __init__(self, books):
        self.books = books

    def currentAppInstallation(self, _info):  # noqa: N802
        return {"accessScopes": [{"handle": scope} for scope in self.books.scopes]}

    def shop(self, _info):
        accounts = {"customerAccountsVersion": self.books.customer_accounts}
        return {"currencyCode": self.books.currency, "customerAccountsV2": accounts}

    def node(self, _info, id):
        return self.books.jobs.get(id)

    def order(self, _info, id):
        self._need("write_orders")
        return self._order(id) if id in self.books.orders else None

    def refund(self, _info, id):
        every = ((order, one) for order in self.books.orders.values() for one in order["refunds"])
        return next(objects.refund(self.books, *pair) for pair in every if pair[1]["id"] == id)

    def fulfillment(self, _info, id):
        every = (one for order in self.books.orders.values() for one in order["parcels"])
        return next(objects.fulfillment(one) for one in every if one["id"] == id)

    def returnReasonDefinitions(self, info, handles, **paging):  # noqa: N802
        self._need("write_returns")
        found = [{"id": id, "deleted": False} for id, name in REASONS.items() if name in handles]
        return connection(found)(info, **paging)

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
            if name is None:  # The default filter reads several fields.
                texts = order["name"], order["email"], *(order["address"] or {}).values()
                return value.lower() in " ".join(filter(None, texts)).lower()
            return name not in FILTERS or value.lower() in str(order[FILTERS[name]] or "").lower()

        found = [
            id
            for id, order in self.books.orders.items()
            if order["is_indexed"]
            and any(all(matches(order, *term) for term in group) for group in groups)
        ]
        page = connection(found)(info, **paging)
        return page | {"nodes": [self._order(id) for id in page["nodes"]]}

    def returnableFulfillments(self, info, orderId, **paging):  # noqa: N802, N803
        self._need("write_returns")
        order = self.books.orders[orderId]
        lines = [
            {"quantity": self.books.returnable(order, line)}
            | {"fulfillmentLineItem": objects.sent(line)}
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
                return refused("The same idempotency key cannot be used with other parameters.")
            return answer or refused("This request is currently in progress, please try again.")
        self.books.keys[key] = input, None
        try:
            made = self.books.refund(self.books.orders[input["orderId"]], input)
        except UserError as error:
            self.books.keys[key] = input, refused("The refund couldn't be processed.")
            return refused(str(error))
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
            return refused("Province is invalid")
        self.books.orders[input["id"]]["address"] = address
        return {"userErrors": []}

    def returnCreate(self, _info, returnInput):  # noqa: N802, N803
        self._need("write_returns")
        order = self.books.orders[returnInput["orderId"]]
        lines = {line["sent_as"]: line for line in order["lines"]}
        asked = [
            entry | {"line": lines[entry["fulfillmentLineItemId"]]}
            for entry in returnInput["returnLineItems"]
        ]
        if any(e["quantity"] > self.books.returnable(order, e["line"]) for e in asked):
            return refused("Return line item has an invalid quantity.")
        if any(len(e.get("returnReasonNote") or "") > 255 for e in asked):
            return refused("Return reason note is too long (maximum is 255 characters).")
        new, variants = returnInput.get("exchangeLineItems") or (), self.books.catalog.variants
        if any(item["variantId"] not in variants for item in new):
            return refused("The product variant was not found.")
        fee = (returnInput.get("returnShippingFee") or {}).get("amount")
        if fee and fee["currencyCode"] != order["currency"]:
            return refused("The fee must be in the order's presentment currency.")
        for entry in asked:
            entry["reason"] = REASONS.get(entry.get("returnReasonDefinitionId"))
        made = {"id": gid("Return"), "name": f"{order['name']}-R{len(order['returns']) + 1}"}
        made |= {"status": "OPEN", "lines": asked, "fee": fee and Decimal(fee["amount"])}
        made["exchanges"] = [_exchange(variants[item["variantId"]], item) for item in new]
        order["returns"].append(made)
        return {"userErrors": []}

    def returnClose(self, _info, id):  # noqa: N802
        return self._end_return(id, "CLOSED")

    def returnCancel(self, _info, id, **_options):  # noqa: N802
        return self._end_return(id, "CANCELED")

    def _end_return(self, id, status):
        self._need("write_returns")
        [entry] = (r for one in self.books.orders.values() for r in one["returns"] if r["id"] == id)
        if entry["status"] != "OPEN":
            return refused("Return status is invalid.")
        entry |= {"status": status, "is_refunded": False}
        return {"userErrors": []}

    def metafieldsSet(self, _info, metafields):  # noqa: N802
        self._need("write_orders")
        [given] = metafields
        fields = self.books.orders[given["ownerId"]]["metafields"]
        name = given["namespace"], given["key"]
        digest = fields.get(name, {}).get("compareDigest")
        if given.get("compareDigest", digest) != digest:
            return refused("The metafield has been modified since it was loaded.")
        value = given["value"]
        fields[name] = {"value": value, "compareDigest": sha256(value.encode()).hexdigest()}
        return {"userErrors": []}

    def _need(self, scope):
        objects.need(self.books, scope)

    def _protected(self, value):
        def read(info):
            if not self.books.shares_customer_data:
                raise denied(f"This app is not approved to use the {info.field_name} field.")
            return value

        return read

    def _order(self, id):
        order = self.books.orders[id]

        def fulfillment_orders(info, **paging):
            if not any(scope.endswith("_fulfillment_orders") for scope in self.books.scopes):
                raise denied("Access denied for fulfillmentOrders field.")
            return connection(order["fulfillment_orders"])(info, **paging)

        address = order["address"]
        return objects.order(self.books, order) | {
            "id": id,
            "email": self._protected(order["email"]),
            "billingAddress": self._protected(None),
            "shippingAddress": self._protected(
                address and address | {"countryCodeV2": address["countryCode"]}
            ),
            "fulfillmentOrders": fulfillment_orders,
        }


def _exchange(variant, item):
    off = item["appliedDiscount"]["value"]["amount"]["amount"] if "appliedDiscount" in item else 0
    return {"id": gid("ExchangeLineItem"), "line": (variant, item["quantity"], Decimal(off))}
