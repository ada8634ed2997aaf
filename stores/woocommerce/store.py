from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic import HttpUrl, ValidationError

from accounts.errors import Invalid
from stores import remote
from stores.catalog import Product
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
from stores.money import Money, decimal_places
from stores.orders import Order, Refund, RefundStatus, match_key
from stores.woocommerce import (
    coupons,
    customers,
    fields,
    lookup,
    order_changes,
    orders,
    products,
    reading,
    refund_lines,
    replacements,
    shares,
)
from stores.woocommerce.client import Client, KeyRefused, RefundError

MAX_ORDERS = 60
parses_response = remote.parsing_response(Platform.WOOCOMMERCE)


class WooCommerceStore(remote.RemoteStore):
    """WooCommerce has no idempotency keys, so `key_lifetime` is None and no refund is resent."""

    platform = Platform.WOOCOMMERCE
    abilities = frozenset(
        {
            Ability.REFUND,
            Ability.CANCELLATION,
            Ability.ADDRESS_CHANGE,
            Ability.ITEM_CANCELLATION,
            Ability.REPLACEMENT,
            Ability.DISCOUNT,
            Ability.RETURN,
            Ability.EXCHANGE,
            Ability.PRODUCTS,
        }
    )

    @cached_property
    def client(self) -> Client:
        return Client(self)

    @cached_property
    def refunding_gateways(self) -> set[str]:
        return self._read_gateways()

    @staticmethod
    def clean_url(typed: str) -> str:
        try:
            url = HttpUrl(typed.strip() if "://" in typed else f"https://{typed.strip()}")
        except ValidationError:
            raise Invalid("Give the site's address, such as https://shop.example.com.") from None
        if url.scheme != "https":
            raise Invalid("WooCommerce takes a key only over HTTPS, so give the https address.")
        if url.username or url.query or url.fragment:
            raise Invalid("Give only the site's address, with no login, ? or # in it.")
        return str(url).partition("/wp-json")[0].partition("/wp-admin")[0].rstrip("/")

    @parses_response
    def problems(self) -> list[str]:
        try:
            self.client.get("orders", per_page=1, _fields="id")
            self.client.get("payment_gateways", **fields.GATEWAY)
        except KeyRefused as refusal:
            return [
                f"{refusal} The key needs Read/Write permission and a shop manager as its user, "
                "and the host must pass the Authorization header on."
            ]
        try:
            self.client.post("orders/batch", {})  # An empty batch tests the Write permission.
        except KeyRefused:
            return ["The key can only read. It needs Read/Write permission."]
        return []

    @parses_response
    def order(self, number: str, email: str | None = None) -> Order | None:
        if (given := self._find(match_key(number), email)) is None:
            return None
        children = replacements.children(self.client, int(given["id"]))
        order = self._full_order(given, reading.refunds(self.client, given), children)
        return replace(order, email=email) if email else order

    @parses_response
    def orders_for(self, email: str, limit: int | None = None) -> list[Order]:
        theirs = list(islice(customers.orders_for(self.client, email), limit or MAX_ORDERS))
        found = (
            orders.as_order(one, reading.refunds(self.client, one), others=theirs) for one in theirs
        )
        return [replace(order, email=email) for order in found]

    @parses_response
    def customer_summary(self, email: str) -> CustomerSummary | None:
        return lookup.summary(self.client, email)

    @parses_response
    def search(self, text: str, limit: int) -> SearchResults:
        return lookup.search(self.client, text, limit)

    def admin_url(self, order: Order) -> str:
        """The posts storage's URL. With the orders table, WooCommerce redirects it."""
        return f"{self.address}/wp-admin/post.php?post={order.id}&action=edit"

    @parses_response
    def makes_discounts_in(self, currency: str) -> bool:
        return coupons.are_made_in(self.client, currency)

    @parses_response
    def products(self, ids: Collection[str]) -> list[Product]:
        return products.by_ids(self.client, ids)

    @parses_response
    def search_products(self, words: list[str], limit: int) -> list[Product]:
        return products.search(self.client, words, limit)

    @parses_response
    def find_refund(self, refund: RefundInstruction) -> Refund | None:
        # A missing refund is taken to have failed, so the order and the list must both lack it.
        records = reading.listed_refunds(self.client, reading.order_for(self.client, refund))
        made = [orders.as_refund(record, refund.money.currency) for record in records]
        ours = next((one for one in made if one.key == refund.key), None)
        if ours and ours.status != RefundStatus.PAID:
            raise StoreUnavailable("WooCommerce has the refund, but not the gateway's payment.")
        return ours

    @parses_response
    def refund(self, refund: RefundInstruction) -> None:
        with remote.before_write(), remote.parsing_response(self.platform):
            given = reading.order_for(self.client, refund)
            records = reading.refunds(self.client, given)
            order = self._full_order(given, records)
            lines = refund_lines.lines_for(refund, order, given, records)
        if objection := _rejection_reason(refund, order):
            raise StoreRefused(objection)
        wanted = {
            "amount": str(refund.money.decimal),
            # The key goes here: the reason is saved before the gateway call, metadata only after.
            "reason": f"Support request {refund.key}",
            "meta_data": [{"key": "makegood_action", "value": refund.action_id}],
            "line_items": lines,
            "api_refund": True,
            "api_restock": False,
        }
        try:
            self.client.post(f"orders/{refund.route}/refunds", wanted, refund.send_by)
        except RefundError as error:
            with suppress(StoreUnavailable):
                if self._never_reached_the_gateway(refund):
                    raise StoreRefused(str(error)) from None
            raise

    @parses_response
    def find_change(self, order: ChangeInstruction) -> Outcome | None:
        reference = None if order.change.charge else order_changes.find(self.client, order)
        return Outcome(RefundStatus.PAID, reference) if reference else None

    @parses_response
    def change(self, order: ChangeInstruction) -> str:
        order_changes.send(self.client, order)
        return ""

    def _find(self, key: str, email: str | None) -> Any:
        def is_it(given: Any) -> bool:
            return customers.is_visible(given) and match_key(str(given["number"])) == key

        # The number is the id unless a plugin renumbers orders. The API cannot filter by number.
        if fields.is_id(key) and is_it(given := self.client.get(f"orders/{key}", **fields.ORDER)):
            found = [given] if email is None or customers.owns(self.client, email, given) else []
        elif not key:
            found = []
        elif email:
            found = list(filter(is_it, customers.orders_for(self.client, email)))
        else:
            found = list(filter(is_it, customers.search(self.client, key, **fields.ORDER)))
        return found[0] if len(found) == 1 and (email or fields.billing_email(found[0])) else None

    def _full_order(
        self, given: Any, refund_records: list[Any], children: Sequence[Any] = ()
    ) -> Order:
        path, read = f"orders/{int(given['id'])}", self.client.get_optional_list
        return orders.as_order(
            given,
            refund_records,
            self.refunding_gateways,
            notes=read(f"{path}/notes", _fields="id,author,date_created_gmt,note"),
            fulfillments=reading.fulfillments(self.client, given),
            others=children,
            step=self._rounding_step(given),
        )

    def _read_gateways(self) -> set[str]:
        """The ids of the gateways that support refunds through the API."""
        gateways = self.client.get("payment_gateways", **fields.GATEWAY)
        return {one["id"] for one in gateways if "refunds" in one["method_supports"]}

    def _rounding_step(self, given: Any) -> int:
        """What the shop rounds to, in minor units. An amount read without `dp` reveals it."""
        if shares.order_total(given) % 10:
            return 1
        shown = self.client.get(f"orders/{int(given['id'])}", _fields="total")["total"]
        return int(10 ** max(0, decimal_places(given["currency"]) - len(shown.partition(".")[2])))

    @parses_response
    def _never_reached_the_gateway(self, refund: RefundInstruction) -> bool:
        """Whether the order now fails one of the checks that WooCommerce makes before paying."""
        given, currency = reading.order_for(self.client, refund), refund.money.currency
        if any(remote.find_key(one["reason"]) == refund.key for one in given["refunds"]):
            return False
        made = [-fields.minor(one["total"], currency) for one in given["refunds"]]
        is_too_much = refund.money.minor > shares.max_refundable(
            given, made, self._rounding_step(given)
        )
        return is_too_much or given["payment_method"] not in self._read_gateways()


def _rejection_reason(refund: RefundInstruction, order: Order) -> str | None:
    if not any(payment.is_at_provider for payment in order.payments):
        return "The order's payment can no longer be refunded through WooCommerce."
    left = Money(order.payments[0].refundable, order.currency)
    return (
        f"Only {left} of the order is left to refund." if refund.money.minor > left.minor else None
    )
