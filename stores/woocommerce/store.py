from collections.abc import Iterable
from dataclasses import astuple
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic import HttpUrl, ValidationError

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
from stores.money import Money, share_out
from stores.orders import Order, Refund, RefundStatus, Status, match_key
from stores.woocommerce import orders
from stores.woocommerce.client import Client, KeyRefused

NEWEST_ORDERS = 60
MOST_SEARCHED = 300
understood = remote.understanding(Platform.WOOCOMMERCE)


class WooCommerceStore(remote.RemoteStore):
    """It has no idempotency, so `key_lifetime` stays None, and no refund is ever sent twice."""

    platform = Platform.WOOCOMMERCE
    abilities = frozenset({Ability.REFUND, Ability.CANCELLATION, Ability.ADDRESS_CHANGE})

    @cached_property
    def client(self) -> Client:
        return Client(self)

    @staticmethod
    def checked_address(typed: str) -> str:
        try:
            url = HttpUrl(typed.strip() if "://" in typed else f"https://{typed.strip()}")
        except ValidationError:
            raise Invalid("Give the site's address, such as https://shop.example.com.") from None
        if url.scheme != "https":
            raise Invalid("WooCommerce takes a key only over HTTPS, so give the https address.")
        if url.username or url.query or url.fragment:
            raise Invalid("Give only the site's address, with no login, ? or # in it.")
        return str(url).partition("/wp-json")[0].partition("/wp-admin")[0].rstrip("/")

    @understood
    def problems(self) -> list[str]:
        try:
            self.client.get("orders", per_page=1)
            self.client.get("payment_gateways")
        except KeyRefused as refusal:
            return [
                f"{refusal} The key needs Read/Write permission and a shop manager as its user, "
                "and the host must pass the Authorization header on."
            ]
        try:
            self.client.post("orders/batch", {})  # It asks for nothing, and needs Write.
        except KeyRefused:
            return ["The key can only read. It needs Read/Write permission."]
        return []

    @understood
    def order(self, number: str, email: str | None = None) -> Order | None:
        key = match_key(number)

        def exact(found: Iterable[Any]) -> list[Any]:
            return [one for one in _visible(found, email) if match_key(str(one["number"])) == key]

        # The number is the id unless a plugin renumbers orders, and no filter takes it.
        is_an_id = key.isascii() and key.isdigit() and len(key) < 19
        found = exact([self.client.get(f"orders/{key}")]) if is_an_id else []
        found = found or (exact(self._search(email or key)) if key else [])
        if len(found) != 1:
            return None
        gateways = self.client.get("payment_gateways")
        refunding = {one["id"] for one in gateways if "refunds" in one["method_supports"]}
        return self._as_order(found[0], refunding)

    @understood
    def orders_of(self, email: str) -> list[Order]:
        theirs = _visible(self._search(email), email)
        return [self._as_order(one) for one in islice(theirs, NEWEST_ORDERS)]

    @understood
    def find_refund(self, refund: RefundOrder) -> Refund | None:
        listed = self.client.every(f"orders/{refund.route}/refunds")
        made = [orders.as_refund(record, refund.money.currency) for record in listed]
        ours = next((one for one in made if one.key == refund.key), None)
        if ours and ours.status != RefundStatus.PAID:
            raise StoreUnavailable("WooCommerce has the refund, but not the gateway's payment.")
        return ours

    @understood
    def refund(self, refund: RefundOrder) -> None:
        with remote.before_acting():
            given = self._read(refund)
        lines = {str(line["id"]): line for line in given["line_items"]}
        parts = [(lines[item], n, amount) for item, n, amount in refund.units if item in lines]
        parts += [(line, 0, refund.shipping) for line in given["shipping_lines"][:1]]
        wanted = {
            "amount": str(refund.money.decimal),
            # The reason is saved before the gateway is called, and the metadata only after.
            "reason": f"Support request {refund.key}",
            "meta_data": [{"key": "makegood_action", "value": refund.action_id}],
            "line_items": [_part(*part, given["currency"]) for part in parts if any(part[1:])],
            "api_refund": True,
            "api_restock": False,
        }
        self.client.post(f"orders/{refund.route}/refunds", wanted, refund.send_by)

    @understood
    def find_change(self, order: ChangeOrder) -> Outcome | None:
        given = self._read(order)
        if isinstance(order.change, changes.SetAddress):
            is_done = order.change.after.is_kept_as(orders.address_of(given))
        else:
            is_done = orders.status_of(given) == Status.CANCELLED
        return Outcome(RefundStatus.PAID, str(given["number"])) if is_done else None

    @understood
    def change(self, order: ChangeOrder) -> str:
        with remote.before_acting():
            status = orders.status_of(self._read(order))
        if status != Status.UNFULFILLED:
            raise StoreRefused(f"The order is now {status}.")
        wanted: dict[str, object] = {"status": "cancelled"}
        if isinstance(order.change, changes.SetAddress):
            parts = astuple(order.change.after)
            wanted = {"shipping": dict(zip(orders.ADDRESS_FIELDS, parts, strict=True))}
        self.client.post(f"orders/{order.route}", wanted, order.send_by)
        return ""

    def _search(self, text: str) -> Iterable[Any]:
        """It matches parts of addresses and product names too."""
        return islice(self.client.every("orders", search=text), MOST_SEARCHED)

    def _read(self, instruction: Instruction) -> Any:
        if (given := self.client.get(f"orders/{instruction.route}")) is None:
            raise StoreUnavailable("WooCommerce no longer has the order.")
        return given

    def _as_order(self, given: Any, refunding: Iterable[str] = ()) -> Order:
        path = f"orders/{int(given['id'])}/refunds"
        refunds = list(self.client.every(path)) if given["refunds"] else []
        return orders.as_order(given, refunds, set(refunding))


def _visible(found: Iterable[Any], email: str | None) -> Iterable[Any]:
    return (
        one
        for one in found
        if one
        and one["status"] not in orders.HIDDEN
        and orders.email_of(one)
        and email in (None, orders.email_of(one))
    )


def _part(line: Any, quantity: int, amount: int, currency: str) -> dict[str, object]:
    """Its tax is given apart, so that the shop's tax reports stay true."""
    weights = [orders.minor(entry["total"], currency) for entry in (line, *line["taxes"])]
    net, *taxes = (str(Money(part, currency).decimal) for part in share_out(amount, weights))
    return {
        "id": line["id"],
        "quantity": quantity,
        "refund_total": net,
        "refund_tax": [
            {"id": entry["id"], "refund_total": tax}
            for entry, tax in zip(line["taxes"], taxes, strict=True)
        ],
    }
