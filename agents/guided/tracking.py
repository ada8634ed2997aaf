"""Saying where an order, its parcels and its refunds are."""

from datetime import date
from decimal import Decimal

from agents.context import RunBrief
from agents.guided import availability, discounts, items, orders, state
from agents.guided.intents import Intent
from agents.guided.state import Reply, ToolResult, Tools
from agents.wording import Menu, Tracking
from approvals.cards import Card
from approvals.policy.rules import Category, Remedy
from approvals.wording import OrderState
from chat.languages.texts import Day, Text, join, paragraphs
from stores.money import Money
from stores.orders import RefundStatus, Status, match_key
from stores.shipments import Progress

CLAIMS = {("refund", "wait"), ("replacement", "wait"), ("replacement", "good")}


def reply_for(
    brief: RunBrief, order: ToolResult, tools: Tools, *, is_about_a_refund: bool = False
) -> Reply:
    if order.get("payment_failed"):
        return orders.with_buttons(OrderState.PAYMENT_FAILED(order=order["number"]), order, tools)
    parcels = order.get("shipments", []) if order["status"] == Status.SHIPPED else []
    is_late = is_held_up(order)
    claims = _claims(brief, order)
    has_units = availability.has_units(Intent.REFUND, order)
    can_claim = _can_claim(order, tools) and (has_units or not claims)
    has_code = is_late and discounts.is_on_offer(brief, Category.LATE, order, tools)
    next_step = Tracking.NEXT_STEP() if can_claim else Tracking.ASK_A_PERSON()
    refunds = [_refund(refund, order["currency"]) for refund in order.get("refunds", ())]
    text = paragraphs(
        _state(order, parcels),
        *(_parcel(parcel, is_one_of_several=len(parcels) > 1) for parcel in parcels),
        next_step if is_late and not claims else "",
        # An answer about a refund begins with these already.
        *(card.sentence for card in claims if not is_about_a_refund),
        join(*refunds) if refunds or not is_about_a_refund else Tracking.NO_REFUND(),
    )
    reply = orders.with_buttons(text, order, tools)
    if is_late:
        first = [state.NOT_ARRIVED] * can_claim + [state.DISCOUNT_FOR_DELAY] * has_code
        return Reply(text, (*first, *reply.choices), reply.menu_state)
    is_delivered = order["status"] == Status.DELIVERED or any(
        one["progress"] == Progress.DELIVERED for one in parcels
    )
    # It comes after the order's other buttons, which keep their places.
    return reply.with_buttons(state.NOT_ARRIVED) if can_claim and is_delivered else reply


def is_held_up(order: ToolResult) -> bool:
    parcels = order.get("shipments", []) if order["status"] == Status.SHIPPED else []
    return any(one["progress"] in items.HELD_UP for one in parcels)


def _claims(brief: RunBrief, order: ToolResult) -> list[Card]:
    """The order's confirmed refunds and replacements, but for refunds that the store lists."""
    return [
        card
        for card in brief.requests
        if match_key(card.order_number) == match_key(order["number"])
        and (card.kind, card.tone) in CLAIMS
    ]


def _state(order: ToolResult, parcels: list[ToolResult]) -> Text:
    # Where the store does not track delivery, a shipped order may have arrived.
    is_on_its_way = order["status"] == Status.SHIPPED and not order["can_be_sent_back"]
    number = order["number"]
    text = OrderState.ON_ITS_WAY(order=number) if is_on_its_way else orders.state_of(order)
    is_to_come = order["status"] in (Status.UNFULFILLED, Status.SHIPPED)
    has_carriers_date = any("expected_at" in parcel for parcel in parcels)
    if is_to_come and order.get("delivery_date") and not has_carriers_date:
        return join(text, Menu.DUE_ON(date=_day(order["delivery_date"])))
    return text


def _parcel(parcel: ToolResult, *, is_one_of_several: bool) -> Text:
    scanned = next((scan["at"] for scan in parcel.get("events", ())), "")
    text: Text
    match parcel["progress"]:
        case Progress.ON_TIME:
            text = Tracking.ON_TIME(date=_day(parcel["expected_at"]))
        case Progress.LATE:
            text = Tracking.LATE(date=_day(parcel["expected_at"]))
        case Progress.STALLED:
            text = Tracking.STALLED(date=_day(scanned))
        case Progress.MOVING:
            text = Tracking.MOVING(date=_day(scanned))
        case Progress.DELIVERED:
            text = Tracking.DELIVERED()
        case _:
            text = Tracking.UNKNOWN() if is_one_of_several else ""
    if parcel.get("status") == "exception":
        text = join(text, Tracking.PROBLEM())
    label = ", ".join(name[:80] for name in parcel.get("items", ())) or parcel.get("number")
    return Tracking.ABOUT(parcel=label, news=text) if is_one_of_several and label else text


def _refund(refund: ToolResult, currency: str) -> Text:
    amount = Money.from_decimal(Decimal(refund["amount"]), currency)
    if refund["status"] == RefundStatus.FAILED:
        return Tracking.REFUND_FAILED(amount=amount)
    if refund["status"] == RefundStatus.PENDING:
        return Tracking.REFUND_PENDING(amount=amount)
    if "to" in refund:
        return Tracking.CREDITED(amount=amount)
    if "sent_on" in refund:
        return Tracking.REFUNDED_ON(amount=amount, date=_day(refund["sent_on"]))
    return Tracking.REFUNDED(amount=amount)


def _can_claim(order: ToolResult, tools: Tools) -> bool:
    offered = tools.abilities.rules.rule_for(Category.NOT_RECEIVED).remedies
    has_remedy = any(
        tools.takes("draft_refund", "to")
        if remedy == Remedy.STORE_CREDIT
        else f"draft_{remedy}" in tools.names
        for remedy in {Remedy.REFUND, Remedy.REPLACEMENT, Remedy.STORE_CREDIT} & set(offered)
    )
    return has_remedy and availability.allows(Intent.REFUND, order, tools)


def _day(iso: str) -> Day:
    return Day(date=date.fromisoformat(iso))
