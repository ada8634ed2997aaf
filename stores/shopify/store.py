import re
from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from itertools import islice
from typing import Any

from accounts.errors import Invalid
from stores import changes, remote
from stores.catalog import STORE_CREDIT, Product
from stores.customers import CustomerSummary, SearchResults
from stores.interface import (
    Ability,
    ChangeInstruction,
    Outcome,
    RefundInstruction,
    StoreRefused,
    StoreUnavailable,
)
from stores.models import Platform
from stores.orders import Order, Refund, RefundStatus, Status, match_key
from stores.shopify import (
    access,
    cancelled_items,
    discounts,
    fulfillment,
    lookup,
    operations,
    orders,
    payments,
    products,
    refunds,
    replacements,
    returns,
    swaps,
)
from stores.shopify.api import Api, error_text, order_gid
from stores.shopify.fields import address_input

MAX_ORDERS = 60
FINDERS: dict[type, Callable[[Api, ChangeInstruction], Outcome | None]] = {
    changes.OpenReturn: returns.find,
    changes.SwapItems: swaps.find,
    changes.CancelItems: cancelled_items.find,
    changes.SendReplacement: replacements.find,
    changes.CreateDiscount: discounts.find,
}
parses_response = remote.parsing_response(Platform.SHOPIFY)


class ShopifyStore(remote.RemoteStore):
    platform = Platform.SHOPIFY
    abilities = access.abilities_for(access.REQUIRED)
    key_lifetime = timedelta(hours=23)  # Shopify keeps a key for 24.
    pays_returns = True
    visibility_note = (
        "An order from more than 60 days ago may not be visible; a person can find it."
    )

    @cached_property
    def api(self) -> Api:
        return Api(self)

    def use_grants(self, grants: Collection[str]) -> None:
        super().use_grants(grants)
        # Version 1 stored none, and connected only with those that are required.
        self.abilities = access.abilities_for(grants or access.REQUIRED)

    @staticmethod
    def clean_url(typed: str) -> str:
        form = r"(?:https?://)?([a-z0-9][a-z0-9-]{0,99})(?:\.myshopify\.com(?:/.*)?)?"
        if not (match := re.fullmatch(form, typed.strip().lower())):
            raise Invalid("Give the shop's address that ends in .myshopify.com.")
        return f"{match[1]}.myshopify.com"

    @parses_response
    def problems(self) -> list[str]:
        granted = access.grants_in(self.api.query(operations.ACCESS))
        if missing := [name for name in access.REQUIRED if name not in granted]:
            return [f"The app needs the scope {name}." for name in missing]
        try:
            self.api.query(operations.CUSTOMER_DATA)
        except StoreUnavailable as error:
            if "not approved" not in str(error):
                raise
            return ["The app needs protected customer data: name, email, phone and address."]
        return []

    @parses_response
    def order(self, number: str, email: str | None = None) -> Order | None:
        key, search = match_key(number), lookup.by_number(number)
        found = self.api.query(operations.FIND, search=search)["orders"]["nodes"] if key else []
        # Shopify's search also returns partial matches, and order names need not be unique.
        exact = [
            node["id"]
            for node in found
            if key in (match_key(node["name"]), match_key(node["confirmationNumber"] or ""))
            and orders.email_for(node)
            and email in (None, orders.email_for(node))
        ]
        return self._fetch_order(exact[0]) if len(exact) == 1 else None

    @parses_response
    def orders_for(self, email: str, limit: int | None = None) -> list[Order]:
        found = self.api.nodes(operations.LIST, ("orders",), search=lookup.by_email(email))
        theirs = (node for node in islice(found, MAX_ORDERS) if orders.email_for(node) == email)
        return [self._summary(node) for node in islice(theirs, limit)]

    @parses_response
    def customer_summary(self, email: str) -> CustomerSummary | None:
        return lookup.summary(self.api, email)

    @parses_response
    def search(self, text: str, limit: int) -> SearchResults:
        return lookup.search(self.api, text, limit)

    def admin_url(self, order: Order) -> str:
        return f"https://{self.address}/admin/orders/{order.id}"

    @parses_response
    def makes_discounts_in(self, currency: str) -> bool:
        return discounts.are_made_in(self.api, currency)

    @parses_response
    def products(self, ids: Collection[str]) -> list[Product]:
        return products.by_id(self.api, ids) if Ability.PRODUCTS in self.abilities else []

    @parses_response
    def search_products(self, words: list[str], limit: int) -> list[Product]:
        return products.search(self.api, words, limit) if Ability.PRODUCTS in self.abilities else []

    @parses_response
    def find_refund(self, refund: RefundInstruction) -> Refund | None:
        return payments.find(self.api.order(operations.MONEY, refund), refund)

    @parses_response
    def refund(self, refund: RefundInstruction) -> None:
        if refund.is_store_credit:
            self._require(Ability.STORE_CREDIT)
        refunds.send(self.api, refund)

    @parses_response
    def find_change(self, order: ChangeInstruction) -> Outcome | None:
        match order.change:
            case changes.SetAddress(after=address):
                node = self.api.order(operations.STATE, order)
                is_done = address.matches_stored(orders.address_for(node))
                return Outcome(RefundStatus.PAID, node["name"]) if is_done else None
            case changes.Cancel():
                if (node := self.api.order(operations.STATE, order))["cancelledAt"]:
                    return Outcome(RefundStatus.PAID, node["name"])
                return self._cancel_job_outcome(order.ticket) if order.ticket else None
            case change:
                # `change` refuses any other, so it was never made.
                find = FINDERS.get(type(change))
                return find(self.api, order) if find else None

    @parses_response
    def change(self, order: ChangeInstruction) -> str:
        if order.change.charge:
            raise StoreRefused("Makegood cannot charge a customer in Shopify.")
        match change := order.change:
            case changes.OpenReturn():
                self._require_swappable(Ability.EXCHANGE, change.swaps)
                returns.create(self.api, order, change)
            case changes.CloseReturn():
                returns.close(self.api, order, change)
            case changes.SwapItems(is_exchange=False):
                self._require_swappable(Ability.ITEM_CHANGE, change.swaps)
                swaps.swap(self.api, order, change)
            case changes.CancelItems():
                self._require(Ability.ITEM_CANCELLATION)
                cancelled_items.cancel(self.api, order, change)
            case changes.SendReplacement():
                self._require(Ability.REPLACEMENT)
                replacements.create(self.api, order, change)
            case changes.CreateDiscount():
                self._require(Ability.DISCOUNT)
                discounts.create(self.api, order, change)
            case changes.SetAddress():
                # An update replaces the whole address, so the recipient has to be given again.
                address = address_input(change.after, self._unfulfilled(order)["shippingAddress"])
                self.api.mutate(operations.SET_ADDRESS, order, id=order_gid(order), address=address)
            case changes.Cancel():
                node = self._unfulfilled(order)
                done = self.api.mutate(operations.CANCEL, order, id=node["id"], note=order.key)
                return str((done["jobResult"] or {}).get("id", ""))
            case _:
                raise StoreRefused("Makegood cannot make that change in Shopify.")
        return ""

    def route_for(self, order: Order, payment_id: str, method_id: str, amount: int) -> str | None:
        if method_id != STORE_CREDIT:
            return super().route_for(order, payment_id, method_id, amount)
        # Shopify pays the credit itself, so the payment may have been a manual one.
        payment = next(payment for payment in order.payments if payment.id == payment_id)
        return payment.intent if Ability.STORE_CREDIT in self.abilities else None

    def _require(self, ability: Ability) -> None:
        if ability not in self.abilities:
            missing = ", ".join(sorted(access.NEEDS[ability] - self.grants))
            raise StoreRefused(f"For that, the Shopify connection needs {missing}.")

    def _require_swappable(self, ability: Ability, wanted: tuple[changes.Swap, ...]) -> None:
        if wanted:
            self._require(ability)
        if any(swap.extra > 0 for swap in wanted):
            raise StoreRefused("Makegood cannot charge a customer in Shopify.")

    def _fetch_order(self, order_id: str) -> Order | None:
        answer = self.api.query(
            operations.ORDER,
            id=order_id,
            withProducts=Ability.PRODUCTS in self.abilities,
            withReplacements=True,
            search=replacements.search_for(order_id),
        )
        if (node := answer["order"]) is None:
            return None
        payments.require_all_transactions(node)
        edits = self.api.nodes(operations.EDITS, ("order", "agreements"), id=order_id)
        is_unsent = not node["cancelledAt"] and node["displayFulfillmentStatus"] != "FULFILLED"
        order = orders.as_order(
            self.api.with_all_pages(node),
            [] if node["returnStatus"] == "NO_RETURN" else returns.fetch(self.api, order_id),
            list(edits) if node["edited"] else [],
            self.api.fulfillment_orders(node) if is_unsent else None,
        )
        return replace(order, replacements=replacements.read(node, answer["replacements"]["nodes"]))

    def _summary(self, node: Any) -> Order:
        # It takes the full order to tell removed or cancelled units from refunded ones. Many old
        # orders have a refund, so of those that have shipped only the edited ones are read.
        has_fewer = any(x["currentQuantity"] < x["quantity"] for x in node["lineItems"]["nodes"])
        is_to_come = fulfillment.status_for(node) == Status.UNFULFILLED
        if (
            has_fewer
            and (node["edited"] or is_to_come)
            and (whole := self._fetch_order(node["id"]))
        ):
            return whole
        # A refund does not say whether Makegood opened its return, so the returns are read too.
        has_paid_one = any(refund["return"] for refund in node["refunds"])
        return orders.as_summary(node, returns.fetch(self.api, node["id"]) if has_paid_one else [])

    def _unfulfilled(self, order: ChangeInstruction) -> Any:
        with remote.before_write():
            self.api.require_unfulfilled(node := self.api.order(operations.STATE, order))
        return node

    def _cancel_job_outcome(self, ticket: str) -> Outcome | None:
        job = self.api.query(operations.CANCEL_JOB, id=ticket)["node"] or {}
        if job.get("status") == "FAILED":
            return Outcome(RefundStatus.FAILED, ticket, error_text(job["errors"]).rstrip("."))
        return Outcome(RefundStatus.PENDING, ticket) if job else None
