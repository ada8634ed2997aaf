"""The whole search index, which spans the packages."""

from accounts.audit import AUDIT_INDEX
from accounts.personal_data import Mentions
from accounts.search.models import Word
from approvals.search import ACTION_INDEX
from chat.search import CONVERSATION_INDEX, CUSTOMER_INDEX
from jobs.search import DELIVERY_INDEX, NOTICE_INDEX
from runs.search import RUN_INDEX
from stores.search import SHOP_CUSTOMER_INDEX

INDEXES = (
    CUSTOMER_INDEX,
    CONVERSATION_INDEX,
    RUN_INDEX,
    ACTION_INDEX,
    AUDIT_INDEX,
    NOTICE_INDEX,
    DELIVERY_INDEX,
    SHOP_CUSTOMER_INDEX,
)


def rebuild() -> None:
    """Build the current tenant's index again, for rows that were written in bulk."""
    Word.objects.all().delete()
    for index in INDEXES:
        index.build()


def refresh(changed: Mentions) -> None:
    """Replace the words that came from these rows, whose text has changed."""
    for index in INDEXES:
        for model, ids in changed.items():
            index.refresh_from(model, ids)
