from ninja import Router, Schema

from accounts import audit
from accounts.models import Role
from stores import imports, shopfile
from stores.builtin import loading, records
from stores.models import ShopCustomer, ShopOrder
from stores.orders import match_key
from web.api.auth import KeyRequest, acting, permit

router = Router(tags=["shop"])

SHOP_FILE = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}


class Imported(Schema):
    customers: int
    products: int
    orders: int


@router.post("/shop", response=Imported, openapi_extra={"requestBody": SHOP_FILE})
def import_shop(request: KeyRequest) -> loading.Loaded:
    """Add or update what a shop file names. If any row is bad, nothing is imported."""
    permit(request, Role.ADMIN)
    shop = imports.read(request.body)
    with acting(request, Role.ADMIN) as member:
        loaded = loading.load(shop)
        audit.record("shop.imported", member, **vars(loaded))
    return loaded


@router.get("/orders/{path:number}", response=shopfile.Order, exclude_none=True)
def get_order(request: KeyRequest, number: str) -> shopfile.Order:
    with acting(request, Role.VIEWER):
        return records.order_record(ShopOrder.find(key=match_key(number)))


@router.get("/customers/{path:email}", response=shopfile.Customer, exclude_none=True)
def get_customer(request: KeyRequest, email: str) -> shopfile.Customer:
    with acting(request, Role.VIEWER):
        return records.customer_record(ShopCustomer.find(email=email.strip().lower()))
