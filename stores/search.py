"""What the built-in store's customers are found by."""

from django.db.models import Q

from accounts import emails
from accounts.search.index import Index, Source
from accounts.search.models import Kind
from accounts.search.queries import Indexed, Search
from stores.models import REAL_STORE, ShopCustomer


def _text(row: ShopCustomer) -> str:
    return " ".join([row.record.get("name", ""), *emails.variants(row.email)])


SHOP_CUSTOMER_INDEX = Index(
    Kind.SHOP_CUSTOMER,
    ShopCustomer,
    (Source(ShopCustomer, ("record", "email"), _text),),
    Q(copy=REAL_STORE),
)
SHOP_CUSTOMERS = Search(Indexed(SHOP_CUSTOMER_INDEX))
