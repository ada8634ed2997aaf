"""When the provider contradicts an outcome, the people who were told the first one are told."""

from datetime import timedelta

from django.conf import settings
from django.template.loader import render_to_string

from approvals import cards, ledger
from approvals.models import Action
from jobs import outbox

PAID_TWICE = "The provider has now paid this too, after it was paid by hand. It was paid twice."
USEFUL_FOR = timedelta(days=7)


def late_evidence(action: Action, news: list[str], *, tell_customer: bool) -> None:
    """Needs the ledger's locks. By email too: this can come weeks after anyone was looking."""
    ledger.flag(action, news)
    card, shop = cards.of(action), action.tenant
    facts = {"card": card, "news": news, "shop": shop, "site": settings.MAKEGOOD_URL}
    subject = f"A change to the {' '.join(card.subject.split())}"
    owner = action.revision.owner.user.email
    outbox.email(owner, subject, render_to_string("mail/alert.txt", facts), useful_for=USEFUL_FOR)
    if tell_customer:
        body = render_to_string("mail/correction.txt", facts)
        outbox.email(action.customer.email, subject, body, useful_for=USEFUL_FOR)
