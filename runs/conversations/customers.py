"""Staff find a customer, who may never have written, and link a visitor or write to them."""

from dataclasses import dataclass
from uuid import UUID

from django.utils import timezone

from accounts import audit, emails, members, rate_limits, scope
from accounts.errors import Conflict, NotFound
from accounts.models import Member, Role
from agents import versions
from chat import blocking, customer_links, feed, identity
from chat.models import Channel, Conversation, Customer, Proof
from chat.search import CUSTOMERS
from runs.conversations import closing, staff
from stores import connections
from stores.customers import Contact, OrderMatch, SearchResults, merge_contacts
from stores.interface import StoreRefused, StoreUnavailable

MAX_MATCHES = 25
START_LIMIT = "60/hour; 300/day"  # For each member, since each can send mail that nobody asked for.


@dataclass(frozen=True)
class Matches:
    orders: tuple[OrderMatch, ...] = ()
    contacts: tuple[Contact, ...] = ()
    has_store_failed: bool = False  # Then only Makegood's own customers were searched.

    @property
    def people(self) -> tuple[Contact, ...]:
        """The customers that match, and those whose orders do."""
        return merge_contacts([*self.contacts, *(order.contact for order in self.orders)])

    @property
    def is_cut(self) -> bool:
        return max(len(self.orders), len(self.contacts)) >= MAX_MATCHES


@scope.outside_transaction
def search(tenant_id: UUID, text: str) -> Matches:
    if not any(map(str.isalnum, text)):
        return Matches()
    with scope.tenant(tenant_id):
        everyone = Customer.objects.filter(erased_at=None).order_by("email")
        known = CUSTOMERS.filter(everyone, text, MAX_MATCHES)[:MAX_MATCHES]
        ours, store = [Contact(one.email, one.name) for one in known], connections.current_store()
    try:
        found, has_failed = store.search(text, MAX_MATCHES), False
    except (StoreUnavailable, StoreRefused):
        found, has_failed = SearchResults(), True
    contacts = merge_contacts([*ours, *found.contacts])[:MAX_MATCHES]
    return Matches(found.orders[:MAX_MATCHES], contacts, has_failed)


@scope.outside_transaction
def find_contact(tenant_id: UUID, email: str) -> Contact:
    """Someone whom Makegood or the store knows. Staff cannot write to just any address."""
    email = clean_email(email)
    with scope.tenant(tenant_id):
        if customer := Customer.first(email=email, erased_at=None):
            return Contact(email, customer.name)
        store = connections.current_store()
    if (summary := store.customer_summary(email)) is None:
        raise NotFound("There is no such customer.")
    return Contact(email, summary.name)


def clean_email(typed: str) -> str:
    try:
        return emails.normalise(typed)
    except ValueError:
        raise NotFound("There is no such customer.") from None


@scope.outside_transaction
def link_visitor(conversation_id: UUID, email: str, *, by: Member) -> Customer:
    members.require_role(by, Role.STAFF)
    contact = find_contact(by.tenant_id, email)
    with scope.tenant(by.tenant_id):
        customer_links.link(conversation_id, customer := _lock_customer(contact), by=by)
    return customer


@scope.outside_transaction
def start_conversation(
    email: str, *, message: str = "", note: str = "", by: Member
) -> Conversation:
    """The member has it, as if they had taken it over. With no message, nothing is sent yet."""
    members.require_role(by, Role.STAFF)
    contact = find_contact(by.tenant_id, email)
    rate_limits.enforce("new conversations", START_LIMIT, by.id)
    with scope.tenant(by.tenant_id):
        if blocking.is_blocked(contact.email):
            raise Conflict("This sender is blocked. Unblock them first.")
        customer = _lock_customer(contact)
        earlier = Conversation.objects.filter(customer=customer, last_message_at__isnull=False)
        conversation = Conversation(
            agent_id=versions.for_widget("")[0].id,
            channel=Channel.EMAIL,
            customer=customer,
            proof=Proof.STAFF,
            started_by=by,
            last_message_at=timezone.now(),  # The inbox lists only those that have this.
        )
        for locale in earlier.order_by("-last_message_at").values_list("locale", flat=True)[:1]:
            conversation.locale = locale
        conversation.save()
        closing.schedule_idle_check(staff.take_over(conversation.id, by=by))
        if note:
            staff.add_note(conversation.id, note, by=by)
        if message:
            staff.reply(conversation.id, message, by=by)
        ids = {"customer": str(customer.id), "conversation": str(conversation.id)}
        audit.record("customer.conversation_started", by, **ids)
        return feed.lock(conversation.id)


def _lock_customer(contact: Contact) -> Customer:
    customer = identity.get_or_create_customer(contact.email, contact.name)
    scope.lock(f"widget/{customer.id}")  # Erasure holds this while it runs.
    customer.refresh_from_db()
    if customer.erase_asked_at:
        raise Conflict("This customer's data is being erased.")
    return customer
