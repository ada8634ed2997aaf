"""A reply written in the desk: its saved replies, its files, and resolving as it is sent."""

import re
from collections.abc import Sequence
from uuid import UUID

from accounts import members, scope
from accounts.errors import Conflict
from accounts.models import Member, Role
from chat import feed, saved_replies
from chat.models import Author, Conversation, EventType, Mode
from chat.saved_replies import Variable
from runs.conversations import staff
from stores import connections
from stores.interface import Store, StoreRefused, StoreUnavailable
from stores.orders import Order
from stores.shipments import web_link

MAX_ORDERS = 10
MAX_MESSAGES = 20  # How many of the latest are read for an order's number.
ORDER_VARIABLES = {Variable.ORDER_NUMBER, Variable.TRACKING_NUMBER, Variable.TRACKING_LINK}


def send(
    conversation_id: UUID,
    text: str,
    attachment_ids: Sequence[UUID],
    *,
    resolve_at_seq: int | None = None,
    by: Member,
) -> None:
    """With `resolve_at_seq`, the last event seen, it also resolves, or else does neither."""
    members.require_role(by, Role.STAFF)
    saved_replies.require_filled(text)
    if resolve_at_seq is not None:
        later = feed.lock(conversation_id).events.filter(seq__gt=resolve_at_seq)
        if later.filter(data__author=Author.CUSTOMER).exists():
            raise Conflict("The customer has just written again. Nothing was sent or resolved.")
    staff.reply(conversation_id, text, attachment_ids=attachment_ids, by=by)
    if resolve_at_seq is not None:
        staff.resolve(conversation_id, by=by)


@scope.outside_transaction
def saved_replies_for(conversation_id: UUID, *, by: Member) -> list[tuple[str, str]]:
    """Each name and text, filled in. The store is asked only if one of them names an order."""
    members.require_role(by, Role.STAFF)
    with scope.tenant(by.tenant_id):
        conversation = Conversation.find(pk=conversation_id, mode=Mode.LIVE)
        replies, customer = list(saved_replies.all_replies()), conversation.customer
        customer = customer if customer and not customer.erased_at else None
        values = {
            Variable.CUSTOMER_EMAIL: customer.email if customer else conversation.contact_email,
            Variable.STAFF_NAME: by.user.name.partition(" ")[0],
            Variable.SHOP_NAME: by.tenant.name,
        }
        name = (customer.name if customer else "") or _sender_name(conversation)
        store, said = connections.current_store(), _latest_words(conversation)
    values |= {Variable.CUSTOMER_NAME: name, Variable.CUSTOMER_FIRST_NAME: _first_name(name)}
    used = {variable for one in replies for variable in saved_replies.variables_in(one.text)}
    if customer and used & ORDER_VARIABLES and (order := _order(store, customer.email, said)):
        parcel = order.shipments[-1] if order.shipments else None
        values |= {
            Variable.ORDER_NUMBER: order.number,
            Variable.TRACKING_NUMBER: parcel.number if parcel else "".join(order.tracking[-1:]),
            Variable.TRACKING_LINK: web_link(parcel.url) if parcel else "",
        }
    return [(one.name, saved_replies.fill(one.text, values)) for one in replies]


def _sender_name(conversation: Conversation) -> str:
    named = conversation.emails.filter(address=conversation.email).exclude(sender_name="")
    name = named.order_by("-created_at").values_list("sender_name", flat=True).first() or ""
    return "" if "@" in name else name


def _first_name(name: str) -> str:
    """Company mail often has "Lee, Ann"."""
    return "".join(name.rpartition(",")[2].split()[:1])


def _latest_words(conversation: Conversation) -> list[str]:
    """Where an order may be named, newest first: the customer's messages, and requests."""
    recent = conversation.events.filter(
        seq__gt=conversation.last_seq - 3 * MAX_MESSAGES,
        type__in=(EventType.MESSAGE, EventType.ACTION),
    )
    return [
        data.get("order_number") or f"{data.get('email', {}).get('subject', '')} {data['text']}"
        for data in recent.order_by("-seq").values_list("data", flat=True)
        if data.get("order_number") or data.get("author") == Author.CUSTOMER
    ]


def _order(store: Store, email: str, said: list[str]) -> Order | None:
    """The customer's order that was named last, or else their newest."""
    try:
        orders = store.orders_for(email, MAX_ORDERS)
        named = (
            order
            for words in said
            for order in orders
            if re.search(rf"(?<!\d){re.escape(order.number.lstrip('#'))}(?!\d)", words)
        )
        chosen = next(named, orders[0] if orders else None)
        return chosen and (store.order(chosen.number, email) or chosen)
    except (StoreRefused, StoreUnavailable):
        return None
