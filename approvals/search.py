"""What requests and returns are found by."""

from operator import attrgetter

from django.db.models import Q

from accounts.search.index import Index, Source
from accounts.search.models import Kind
from accounts.search.queries import Indexed, Search
from approvals.models import Action
from chat.search import CUSTOMER_INDEX

ACTION_INDEX = Index(
    Kind.ACTION,
    Action,
    (
        Source(Action, ("order_number",), attrgetter("order_number")),
        # A request on a replacement is also found by the order that paid for it.
        Source(Action, ("original_number",), attrgetter("original_number")),
    ),
    Q(trial_id=None),
)
ACTIONS = Search(Indexed(ACTION_INDEX), Indexed(CUSTOMER_INDEX, "customer"))
