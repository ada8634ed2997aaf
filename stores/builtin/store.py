from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from secrets import token_hex
from uuid import UUID

from django.db.models import QuerySet

from accounts import scope
from stores.addresses import Address
from stores.builtin import history, lookup, records, replacements, writing
from stores.catalog import Account, Product
from stores.changes import CreateDiscount, SendReplacement, discount_code
from stores.customers import CustomerSummary, SearchResults
from stores.interface import (
    Ability,
    ChangeInstruction,
    Outcome,
    RefundInstruction,
    StoreRefused,
    StoreUnavailable,
)
from stores.models import REAL_STORE, ShopOrder, ShopProduct
from stores.orders import Order, Refund, RefundStatus, match_key

BUILTIN = "builtin"
NEWEST_IN_HISTORY = 11  # The order that is asked about, and ten more to ask Stripe about.


@dataclass
class BuiltinStore:
    tenant_id: UUID
    sandbox: bool
    one_change_per_order: bool = False
    credential: str = "Built-in store"
    key_lifetime: timedelta | None = timedelta.max
    sends_webhooks: bool = False
    identity: str = BUILTIN
    abilities: frozenset[Ability] = frozenset(Ability)
    pays_returns: bool = False
    lists_whole_orders: bool = True
    visibility_note: str = ""
    copy: UUID = REAL_STORE

    def order(self, number: str, email: str | None = None) -> Order | None:
        with scope.tenant(self.tenant_id):
            found = self._read(self._rows().filter(key=match_key(number)))
        return next((order for order in found if email in (None, order.email)), None)

    def orders_for(self, email: str, limit: int | None = None) -> list[Order]:
        with scope.tenant(self.tenant_id):
            return self._read(history.newest_first(self._rows().filter(email=email))[:limit])

    def refund_history(self, email: str) -> list[Order]:
        with scope.tenant(self.tenant_id):
            theirs = history.newest_first(self._rows().filter(email=email))
            ids = history.with_refund_records(theirs)
            ids.update(theirs.values_list("id", flat=True)[:NEWEST_IN_HISTORY])
            return self._read(history.newest_first(self._rows().filter(pk__in=ids)))

    def refresh(self, order: Order, others: list[Order]) -> bool:
        return False

    def account(self, email: str) -> Account | None:
        with scope.tenant(self.tenant_id):
            found = writing.customer(self.copy, email)
        return records.as_account(found) if found else None

    def customer_summary(self, email: str) -> CustomerSummary | None:
        with scope.tenant(self.tenant_id):
            return lookup.summary(self.copy, email)

    def search(self, text: str, limit: int) -> SearchResults:
        with scope.tenant(self.tenant_id):
            return lookup.search(self.copy, text, limit)

    def makes_discounts_in(self, currency: str) -> bool:
        return True

    def products(self, ids: Collection[str]) -> list[Product]:
        with scope.tenant(self.tenant_id):
            found = list(ShopProduct.objects.filter(key__in=ids))
            return records.as_products(found) if found else []

    def search_products(self, words: list[str], limit: int) -> list[Product]:
        with scope.tenant(self.tenant_id):
            found = ShopProduct.objects.order_by("record__name", "key")
            for word in words:
                found = found.filter(record__name__icontains=word)
            return records.as_products(found[:limit])

    def find_refund(self, refund: RefundInstruction) -> Refund | None:
        if refund.route:
            raise StoreUnavailable("The Stripe account that it was sent to is not connected.")
        order = self.order(refund.order_number)
        return next((m for m in (order.refunds if order else ()) if m.key == refund.key), None)

    def refund(self, refund: RefundInstruction) -> None:
        with scope.tenant(self.tenant_id):
            self._begin_writing()
            if self.find_refund(refund):
                return
            order = self.order(refund.order_number)
            left = {payment.id: payment.refundable for payment in order.payments} if order else {}
            if refund.money.minor > left.get(refund.payment_id, 0):
                raise StoreRefused("That is more than is left of the payment.")
            writing.add_refund(self.copy, refund, f"test_{token_hex(8)}")

    def find_change(self, order: ChangeInstruction) -> Outcome | None:
        with scope.tenant(self.tenant_id):
            made = writing.find_change(self.copy, order)
        return Outcome(RefundStatus.PAID, made.reference) if made else None

    def change(self, order: ChangeInstruction) -> str:
        with scope.tenant(self.tenant_id):
            self._begin_writing()
            if not writing.find_change(self.copy, order):
                if objection := writing.rejection_reason(self.copy, order):
                    raise StoreRefused(objection)
                writing.add_change(self.copy, order, self._make(order))
        return ""

    def admin_url(self, order: Order) -> str:
        return ""

    def normalise_address(self, address: Address) -> Address:
        return address

    def route_for(self, order: Order, payment_id: str, method_id: str, amount: int) -> str | None:
        return "" if self.sandbox else None

    def route_for_change(self, order: Order) -> str | None:
        return "" if self.sandbox else None

    def record_manual_refund(self, refund: RefundInstruction, reference: str) -> None:
        with scope.tenant(self.tenant_id):
            writing.lock_unless_importing(self.copy)
            writing.add_refund(self.copy, refund, reference)

    def record_manual_change(self, order: ChangeInstruction, reference: str) -> None:
        with scope.tenant(self.tenant_id):
            writing.lock_unless_importing(self.copy)
            writing.add_change(self.copy, order, reference)

    def _make(self, order: ChangeInstruction) -> str:
        """Create what the change needs besides its entry, and return its reference."""
        if isinstance(order.change, SendReplacement):
            row = self._rows().get(key=match_key(order.order_number))
            number = replacements.next_number(self.copy, row.record["number"])
            replacements.create(row, order.change, number)
            return number
        is_discount = isinstance(order.change, CreateDiscount)
        return discount_code(order.key) if is_discount else f"test_{token_hex(8)}"

    def _begin_writing(self) -> None:
        if not self.sandbox:
            raise StoreRefused("Outside a sandbox, the built-in store is only a copy.")
        writing.lock(self.copy)

    def _rows(self) -> QuerySet[ShopOrder]:
        return ShopOrder.objects.filter(copy=self.copy)

    def _read(self, one_customers: QuerySet[ShopOrder]) -> list[Order]:
        if not (rows := list(one_customers)):
            return []
        customer = writing.customer(self.copy, rows[0].email)
        imported = records.with_refunds(rows)
        orders = [records.as_order(one, customer, self.one_change_per_order) for one in imported]
        return replacements.with_originals(orders, self.copy)
