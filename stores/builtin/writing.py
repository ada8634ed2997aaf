"""Refunds and changes in the built-in store."""

from collections.abc import Iterable
from decimal import Decimal
from uuid import UUID

from django.utils import timezone

from accounts import scope
from stores import changes, shopfile
from stores.builtin import item_ids, overlay, records
from stores.builtin.overlay import AppliedChange
from stores.interface import ChangeInstruction, RefundInstruction
from stores.models import ShopCustomer, ShopOrder, ShopRefund
from stores.money import Money
from stores.orders import Status, match_key
from stores.search import SHOP_CUSTOMER_INDEX

STATUSES_FOR = {
    "delivery": (Status.UNFULFILLED, Status.SHIPPED),
    "return": (Status.SHIPPED, Status.DELIVERED),
    "replacement": (Status.SHIPPED, Status.DELIVERED),
    "cancel_items": (Status.UNFULFILLED, Status.SHIPPED),
}


def lock(copy: UUID) -> None:
    scope.lock(f"builtin-store/{copy}")


def lock_unless_importing(copy: UUID) -> None:
    scope.lock_or_refuse(f"builtin-store/{copy}", "Orders are being imported.")


def customer(copy: UUID, email: str) -> ShopCustomer | None:
    return ShopCustomer.first(copy=copy, email=email)


def add_refund(copy: UUID, refund: RefundInstruction, reference: str) -> None:
    scope.assert_locked(f"builtin-store/{copy}")
    row = ShopOrder.find(copy=copy, key=match_key(refund.order_number))
    _restore_item_ids(row, (item_id for item_id, _, _ in refund.units))
    # Replaces a manual refund with the same key that turned out to have failed.
    ShopRefund.objects.filter(key=refund.key).delete()
    ShopRefund.objects.create(
        order=row,
        key=refund.key,
        reference=reference,
        payment_id=refund.payment_id,
        method_id=refund.method_id,
        amount=refund.money.minor,
        asked_at=refund.asked_at,
    )
    if refund.is_store_credit:
        credit = Money(refund.money.minor + refund.bonus, refund.money.currency)
        _add_credit(_account(copy, row.email), records.credit_key(credit.currency), credit.decimal)
    else:
        _adjust_balance(copy, row.email, refund.method_id, refund.money.decimal)


def target_row(copy: UUID, order: ChangeInstruction) -> ShopOrder | ShopCustomer | None:
    if isinstance(order.change, changes.SetAccountAddress | changes.CreateDiscount):
        return customer(copy, order.email)
    return ShopOrder.first(copy=copy, key=match_key(order.order_number))


def find_change(copy: UUID, order: ChangeInstruction) -> AppliedChange | None:
    row = target_row(copy, order)
    return next((m for m in overlay.read(row.changes if row else []) if m.key == order.key), None)


def rejection_reason(copy: UUID, order: ChangeInstruction) -> str | None:
    """Why the change cannot be made. The order may have changed since the executor's check."""
    row, change = target_row(copy, order), order.change
    if isinstance(change, changes.CreateDiscount):
        return None
    if row is None:
        return "It is no longer in the store."
    if isinstance(row, ShopOrder):
        is_exchange = isinstance(change, changes.SwapItems) and change.is_exchange
        allowed = STATUSES_FOR.get("return" if is_exchange else change.type, (Status.UNFULFILLED,))
        [stored] = records.with_refunds([row])
        present = records.as_order(stored, None, takes_one_change=False)
        if present.status not in allowed:
            return f"The order is now {present.status}."
        listed = isinstance(change, changes.SendReplacement | changes.CancelItems) and change.units
        if any(present.units_of(one.item_id) < one.quantity for one in listed or ()):
            return "The order no longer has those items."
    if change.charge:
        balance = _balance(copy, order.email, change.charge.method_id)
        if balance is not None and balance < Money(change.charge.amount, order.currency).decimal:
            return "The gift card does not cover it."
    return None


def add_change(copy: UUID, order: ChangeInstruction, reference: str) -> None:
    scope.assert_locked(f"builtin-store/{copy}")
    if isinstance(order.change, changes.CreateDiscount):
        _account(copy, order.email)
    if (row := target_row(copy, order)) is None:
        return
    if isinstance(order.change, changes.SendReplacement):  # Staff may give no number.
        reference = reference.strip()[:200] or order.key
    if isinstance(row, ShopOrder) and isinstance(order.change, changes.OpenReturn):
        _restore_item_ids(row, order.change.item_ids)
    made = AppliedChange(key=order.key, reference=reference, at=timezone.now(), change=order.change)
    record = (
        records.current_order(row) if isinstance(row, ShopOrder) else records.customer_record(row)
    )
    made = overlay.with_baseline(made, record)
    row.changes.append(made.model_dump(mode="json"))
    row.save(update_fields=["changes"])
    if charge := order.change.charge:
        _adjust_balance(
            copy, order.email, charge.method_id, -Money(charge.amount, order.currency).decimal
        )


def _restore_item_ids(row: ShopOrder, named: Iterable[str]) -> None:
    record = shopfile.Order.model_validate(row.record)
    if item_ids.restore_shared(record, named):
        row.record = record.stored()
        row.save(update_fields=["record"])


def _balance(copy: UUID, email: str, method_id: str) -> Decimal | None:
    row = customer(copy, email)
    methods = records.as_account(row).methods if row else ()
    return next((method.balance for method in methods if method.id == method_id), None)


def _adjust_balance(copy: UUID, email: str, method_id: str, amount: Decimal) -> None:
    if _balance(copy, email, method_id) is not None:
        _add_credit(ShopCustomer.find(copy=copy, email=email), method_id, amount)


def _add_credit(row: ShopCustomer, name: str, amount: Decimal) -> None:
    row.credits[name] = str(Decimal(row.credits.get(name, 0)) + amount)
    row.save(update_fields=["credits"])


def _account(copy: UUID, email: str) -> ShopCustomer:
    """A file may list orders and no customers, and credit or a code needs somewhere to go."""
    if (row := customer(copy, email)) is None:
        record = shopfile.Customer(email=email, name=email).stored()
        row = ShopCustomer.objects.create(copy=copy, email=email, record=record)
        SHOP_CUSTOMER_INDEX.refresh([row.id])
    return row
