from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from secrets import token_hex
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

    def order(self, number: str) -> Order | None:
        return next(iter(self._orders(key=match_key(number))), None)

    def orders_of(self, email: str) -> list[Order]:
        return sorted(
            self._orders(email=email),
            key=lambda order: (order.placed_at is not None, order.placed_at, order.key),
            reverse=True,
        )

    def customer_name(self, email: str) -> str:
        with scope.tenant(self.tenant_id):
            row = ShopCustomer.objects.filter(email=email).first()
        return records.customer_record(row).name if row else ""

    def can_refund(self, order: Order, payment_id: str) -> bool:
        return self.sandbox

    def refund(self, refund: RefundOrder) -> None:
        if not self.sandbox:
            raise StoreRefused("Only a sandbox has money of its own to pay with.")
        with scope.tenant(self.tenant_id):
            scope.lock(WRITING)
            if self.find_refund(refund):
                return
            order = self.order(refund.order_number)
            left = {payment.id: payment.refundable for payment in order.payments} if order else {}
            if refund.amount > left.get(refund.payment_id, 0):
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
                amount=refund.amount,
            )
            _top_up(row.email, refund.method_id, Money(refund.amount, row.record["currency"]))

    def _orders(self, **lookup: str) -> list[Order]:
        with scope.tenant(self.tenant_id):
            rows = list(ShopOrder.objects.filter(**lookup).prefetch_related("refunds"))
            customer = ShopCustomer.objects.filter(email=rows[0].email).first() if rows else None
        return [records.as_order(row, customer) for row in rows]


def _top_up(email: str, method_id: str, amount: Money) -> None:
    row = ShopCustomer.objects.filter(email=email).first()
    methods = records.customer_record(row).payment_methods if row else []
    if row and any(method.id == method_id and method.kind == "gift_card" for method in methods):
        scope.lock(WRITING)
        row.refresh_from_db()
        row.credits[method_id] = str(Decimal(row.credits.get(method_id, 0)) + amount.decimal)
        row.save(update_fields=["credits"])
