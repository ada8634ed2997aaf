from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from secrets import token_hex
from typing import Literal
from uuid import UUID

from accounts import scope
from stores.builtin import records
from stores.builtin.loading import WRITING
from stores.interface import RefundOrder, StoreRefused
from stores.models import ShopCustomer, ShopOrder, ShopRefund
from stores.money import Money
from stores.orders import Order, Refund, match_key


@dataclass
class BuiltinStore:
    tenant_id: UUID
    sandbox: bool
    credential: str = "Built-in store"
    key_lifetime: timedelta | None = timedelta.max
    tells_of_changes: bool = False

    def order(self, number: str) -> Order | None:
        return next(iter(self._orders("key", match_key(number))), None)

    def orders_of(self, email: str) -> list[Order]:
        return sorted(
            self._orders("email", email),
            key=lambda order: (order.placed_at is not None, order.placed_at, order.key),
            reverse=True,
        )

    def customer_name(self, email: str) -> str:
        with scope.tenant(self.tenant_id):
            row = ShopCustomer.objects.filter(email=email).first()
        return records.customer_record(row).name if row else ""

    def refresh(self, order: Order, others: list[Order]) -> bool:
        return False

    def route_for(self, order: Order, payment_id: str, amount: int) -> str | None:
        return "" if self.sandbox else None

    def refund(self, refund: RefundOrder) -> None:
        if not self.sandbox:
            raise StoreRefused("Only a sandbox has money of its own to pay with.")
        with scope.tenant(self.tenant_id):
            scope.lock(WRITING)
            if self.find_refund(refund):
                return
            order = self.order(refund.order_number)
            left = {payment.id: payment.refundable for payment in order.payments} if order else {}
            if refund.money.minor > left.get(refund.payment_id, 0):
                raise StoreRefused("That is more than is left of the payment.")
            self.note_refund(refund, f"test_{token_hex(8)}")

    def find_refund(self, refund: RefundOrder) -> Refund | None:
        order = self.order(refund.order_number)
        return (
            next((made for made in order.refunds if made.key == refund.key), None)
            if order
            else None
        )

    def note_refund(self, refund: RefundOrder, reference: str) -> None:
        with scope.tenant(self.tenant_id):
            row = ShopOrder.find(key=match_key(refund.order_number))
            ShopRefund.objects.create(
                order=row,
                key=refund.key,
                reference=reference,
                payment_id=refund.payment_id,
                method_id=refund.method_id,
                amount=refund.money.minor,
            )
            _top_up(row.email, refund.method_id, refund.money)

    def _orders(self, column: Literal["key", "email"], value: str) -> list[Order]:
        with scope.tenant(self.tenant_id):
            if not (rows := ShopOrder.where(f"{column} = %s", value)):
                return []
            customer = next(iter(ShopCustomer.where("email = %s", rows[0].email)), None)
            imported = records.with_refunds(rows)
        return [records.as_order(order, customer) for order in imported]


def _top_up(email: str, method_id: str, amount: Money) -> None:
    row = ShopCustomer.objects.filter(email=email).first()
    methods = records.customer_record(row).payment_methods if row else []
    if row and any(method.id == method_id and method.kind == "gift_card" for method in methods):
        scope.lock(WRITING)
        row.refresh_from_db()
        row.credits[method_id] = str(Decimal(row.credits.get(method_id, 0)) + amount.decimal)
        row.save(update_fields=["credits"])
