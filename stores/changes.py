"""What a store can be asked to do besides refunding. Amounts are minor units."""

from base64 import b32encode
from datetime import date
from hashlib import sha256
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from stores.addresses import Address


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Charge(FrozenModel):
    method_id: str
    amount: int
    label: str = ""  # As the customer was shown it. A store can give the same id to another card.


class BaseChange(FrozenModel):
    charge: Charge | None = None  # It is taken together with the change, or neither happens.


class Cancel(BaseChange):
    """Cancels the order, and moves no money. The refunds follow once the store confirms it."""

    type: Literal["cancel"] = "cancel"


class Units(FrozenModel):
    item_id: str
    quantity: int
    amount: int  # What was paid for all of them.


class CancelItems(BaseChange):
    """Stops some units from being sent, and moves no money. Their refunds follow."""

    type: Literal["cancel_items"] = "cancel_items"
    units: tuple[Units, ...]


class SendReplacement(BaseChange):
    """Makes a no-charge order for the same items, tied to this one."""

    type: Literal["replacement"] = "replacement"
    units: tuple[Units, ...]
    address: Address | None  # As the customer was shown it.

    @property
    def item_ids(self) -> tuple[str, ...]:
        return tuple(one.item_id for one in self.units for _ in range(one.quantity))


class CreateDiscount(BaseChange):
    """Makes a code that this customer can use once. It is `discount_code` of the key."""

    type: Literal["discount"] = "discount"
    amount: int
    currency: str


def discount_code(key: str) -> str:
    """It is also the mark by which it is looked up. No customer sees the key, so none can guess."""
    letters = b32encode(sha256(key.encode()).digest()).decode()[:10]
    return "THANKS-" + letters.translate(str.maketrans("OI", "89"))  # Those pass for 0 and 1.


class SetAddress(BaseChange):
    type: Literal["address"] = "address"
    before: Address | None
    after: Address


class SetAccountAddress(BaseChange):
    type: Literal["account_address"] = "account_address"
    before: Address | None
    after: Address


class SetDelivery(BaseChange):
    type: Literal["delivery"] = "delivery"
    before: date | None
    after: date
    extra_fee: int


class SetPayment(BaseChange):
    type: Literal["payment"] = "payment"


class Swap(FrozenModel):
    """One unit for another."""

    item_id: str
    price: int
    new_item_id: str
    new_price: int
    new_options: dict[str, str]
    extra: int  # What the customer pays for it, after discount and tax.


class SwapItems(BaseChange):
    type: Literal["swap"] = "swap"
    swaps: tuple[Swap, ...]
    is_exchange: bool = False


class OpenReturn(BaseChange):
    type: Literal["return"] = "return"
    item_ids: tuple[str, ...]
    swaps: tuple[Swap, ...] = ()  # One for each unit of an exchange.
    method_id: str
    amount: int  # After the fee.
    fee: int = 0


class CloseReturn(BaseChange):
    """Some units of a return have arrived, or will not."""

    type: Literal["close_return"] = "close_return"
    return_key: str
    amounts: dict[int, int]  # By each unit's position in the return.
    has_arrived: bool = True  # Sent to a store, False cancels the return.


class CallEndpoint(BaseChange):
    """It goes to one of the tenant's own tools, and not to the store."""

    type: Literal["endpoint"] = "endpoint"
    name: str
    edition: str
    arguments: dict[str, Any]
    honours_key: bool
    has_read_back: bool


Change = Annotated[
    Cancel
    | CancelItems
    | SendReplacement
    | CreateDiscount
    | SetAddress
    | SetAccountAddress
    | SetDelivery
    | SetPayment
    | SwapItems
    | OpenReturn
    | CloseReturn
    | CallEndpoint,
    Field(discriminator="type"),
]
