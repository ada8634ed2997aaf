import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property
from itertools import islice
from typing import Any

from accounts.refusals import Invalid
from stores import changes, remote
from stores.interface import (
    Ability,
    ChangeOrder,
    Instruction,
    Outcome,
    RefundOrder,
    StoreRefused,
    StoreUnavailable,
)
from stores.models import Platform
from stores.orders import Order, Refund, RefundStatus, Status, match_key
from stores.shopify import operations, orders
from stores.shopify.client import Client
from stores.shopify.orders import gid

SCOPES = ("write_orders", "write_returns")
NEWEST_ORDERS = 60
understood = remote.understanding(Platform.SHOPIFY)


class ShopifyStore(remote.RemoteStore):
    platform = Platform.SHOPIFY
    abilities = frozenset(
        {Ability.REFUND, Ability.CANCELLATION, Ability.ADDRESS_CHANGE, Ability.RETURN}
    )
    key_lifetime = timedelta(hours=23)  # Shopify keeps a key for 24.
    pays_returns = True
    blind_spot = "An order from more than 60 days ago may be out of sight; a person can find it."

    @cached_property
    def client(self) -> Client:
        return Client(self)

    @staticmethod
    def checked_address(typed: str) -> str:
        form = r"(?:https?://)?([a-z0-9][a-z0-9-]{0,99})(?:\.myshopify\.com(?:/.*)?)?"
        if not (match := re.fullmatch(form, typed.strip().lower())):
            raise Invalid("Give the shop's address that ends in .myshopify.com.")
        return f"{match[1]}.myshopify.com"

    @understood
    def problems(self) -> list[str]:
        app = self.client.ask(operations.ACCESS)["currentAppInstallation"]
        granted = {entry["handle"] for entry in app["accessScopes"]}
        if missing := [name for name in SCOPES if name not in granted]:
            return [f"The app needs the scope {name}." for name in missing]
        try:
            self.client.ask(operations.CUSTOMER_DATA)
        except StoreUnavailable as error:
            if "not approved" not in str(error):
                raise
            return ["The app needs protected customer data: name, email, phone and address."]
        return []

    @understood
    def order(self, number: str, email: str | None = None) -> Order | None:
        key = match_key(number)
        typed = "".join(number.split())
        terms = [f"name:{_quoted(name)}" for name in dict.fromkeys((typed, key, f"#{key}"))]
        search = " OR ".join([*terms, f"confirmation_number:{_quoted(key)}"])
        found = self.client.ask(operations.FIND, search=search)["orders"]["nodes"] if key else []
        # The search is loose, and names can repeat.
        exact = [
            node["id"]
            for node in found
            if key in (match_key(node["name"]), match_key(node["confirmationNumber"] or ""))
            and orders.email_of(node)
            and email in (None, orders.email_of(node))
        ]
        if len(exact) != 1:
            return None
        if (node := self.client.ask(operations.ORDER, id=exact[0])["order"]) is None:
            return None
        lines, page = node["lineItems"]["nodes"], node["lineItems"]["pageInfo"]
        if page["hasNextPage"]:
            path = ("order", "lineItems")
            lines += self._nodes(operations.MORE_LINES, path, page["endCursor"], id=exact[0])
        returns = [] if node["returnStatus"] == "NO_RETURN" else self._returns(exact[0])
        return orders.whole(node, lines, returns)

    @understood
    def orders_of(self, email: str) -> list[Order]:
        found = self._nodes(operations.LIST, ("orders",), search=f"email:{_quoted(email)}")
        newest = islice(found, NEWEST_ORDERS)
        return [self._outline(node) for node in newest if orders.email_of(node) == email]

    @understood
    def find_refund(self, refund: RefundOrder) -> Refund | None:
        node = self._read(operations.MONEY, refund)
        made = [entry for entry in orders.refunds(node) if entry.key == refund.key]
        if not made and any(remote.key_in(r["note"]) == refund.key for r in node["refunds"]):
            raise StoreUnavailable("Shopify has the refund, and no payment for it.")
        return made[-1] if made else None

    @understood
    def refund(self, refund: RefundOrder) -> None:
        payment = {
            "orderId": _order_id(refund),
            "gateway": refund.route.partition("/")[2],
            "kind": "REFUND",
            "amount": str(refund.money.decimal),
            "parentId": gid("OrderTransaction", refund.payment_id),
        }
        wanted = {
            "orderId": _order_id(refund),
            "currency": refund.money.currency,
            "note": refund.key,
            "notify": False,
            "refundLineItems": [
                {"lineItemId": gid("LineItem", item), "quantity": n, "restockType": "NO_RESTOCK"}
                for item, n, _amount in refund.units
            ],
            "shipping": {"fullRefund": True} if refund.shipping else None,
            "transactions": [payment],
        }
        self._act(operations.REFUND, refund, input=wanted, key=refund.key)

    @understood
    def find_change(self, order: ChangeOrder) -> Outcome | None:
        if isinstance(order.change, changes.OpenReturn):
            found = map(orders.returned, self._returns(_order_id(order)))
            ours = next((entry for entry in found if entry.key == order.key), None)
            return Outcome(RefundStatus.PAID, ours.reference) if ours else None
        node = self._read(operations.STATE, order)
        if isinstance(order.change, changes.SetAddress):
            is_done = order.change.after.is_kept_as(orders.address_of(node))
        elif not (is_done := bool(node["cancelledAt"])) and order.ticket:
            return self._cancelling(order.ticket)
        return Outcome(RefundStatus.PAID, node["name"]) if is_done else None

    @understood
    def change(self, order: ChangeOrder) -> str:
        if isinstance(order.change, changes.OpenReturn):
            self._request_return(order, order.change)
            return ""
        # Shopify itself would readdress a parcel that has left.
        with remote.before_acting():
            node = self._read(operations.STATE, order)
        if (status := orders.status_of(node)) != Status.UNFULFILLED:
            raise StoreRefused(f"The order is now {status}.")
        if not isinstance(order.change, changes.SetAddress):
            done = self._act(operations.CANCEL, order, id=_order_id(order), note=order.key)
            return str((done["jobResult"] or {}).get("id", ""))
        # An update replaces the whole address, so the recipient has to be given again.
        old, new = node["shippingAddress"] or {}, order.change.after
        address = {name: old.get(name) for name in ("firstName", "lastName", "company", "phone")}
        address |= {name: getattr(new, name) for name in ("address1", "address2", "city", "zip")}
        address |= {"provinceCode": new.state or None, "countryCode": new.country}
        self._act(operations.SET_ADDRESS, order, id=_order_id(order), address=address)
        return ""

    def _outline(self, node: Any) -> Order:
        """Only the return says whether its refund is for one that Makegood opened."""
        has_paid_a_return = any(refund["return"] for refund in node["refunds"])
        return orders.outline(node, self._returns(node["id"]) if has_paid_a_return else [])

    def _cancelling(self, ticket: str) -> Outcome | None:
        job = self.client.ask(operations.CANCEL_JOB, id=ticket)["node"] or {}
        if job.get("status") == "FAILED":
            return Outcome(RefundStatus.FAILED, ticket, _said(job["errors"]).rstrip("."))
        return Outcome(RefundStatus.PENDING, ticket) if job else None

    def _request_return(self, order: ChangeOrder, change: changes.OpenReturn) -> None:
        path, wanted, lines = ("returnableFulfillments",), Counter(change.item_ids), []
        with remote.before_acting():
            parcels = list(self._nodes(operations.RETURNABLE, path, id=_order_id(order)))
        for entry in (e for p in parcels for e in p["returnableFulfillmentLineItems"]["nodes"]):
            sent = entry["fulfillmentLineItem"]
            item = orders.number_in(sent["lineItem"]["id"])
            if count := min(wanted[item], entry["quantity"]):
                wanted[item] -= count
                # A return takes no idempotency key, so the note is how it is found again.
                lines.append(
                    {"fulfillmentLineItemId": sent["id"], "quantity": count}
                    | {"customerNote": order.key}
                )
        if wanted.total():
            raise StoreRefused("Shopify does not list all of those items as returnable.")
        request = {"orderId": _order_id(order), "returnLineItems": lines}
        self._act(operations.REQUEST_RETURN, order, input=request)

    def _act(self, mutation: str, instruction: Instruction, **variables: object) -> Any:
        result = self.client.ask(mutation, instruction.send_by, **variables)["result"]
        if errors := result["userErrors"]:
            is_under_way = "in progress, please try again" in _said(errors)
            kind = StoreUnavailable if is_under_way else StoreRefused
            raise kind(f"Shopify said: {_said(errors)}")
        return result

    def _read(self, query: str, instruction: Instruction) -> Any:
        if (node := self.client.ask(query, id=_order_id(instruction))["order"]) is None:
            raise StoreUnavailable("Shopify no longer shows the order to this app.")
        return node

    def _returns(self, order_id: str) -> list[Any]:
        return list(self._nodes(operations.RETURNS, ("order", "returns"), id=order_id))

    def _nodes(
        self, query: str, path: tuple[str, ...], after: str | None = None, **variables: Any
    ) -> Iterator[Any]:
        while True:
            page = self.client.ask(query, after=after, **variables)
            for name in path:
                page = page[name]
            yield from page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                return
            after = page["pageInfo"]["endCursor"]


def _order_id(instruction: Instruction) -> str:
    return gid("Order", instruction.route.partition("/")[0])


def _quoted(text: str) -> str:
    """GraphQL variables do not protect Shopify's own search syntax."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _said(errors: list[Any]) -> str:
    return " ".join(error["message"] for error in errors)[:300]
