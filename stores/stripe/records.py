"""What Stripe last said about a payment, kept so that reading an order needs no call to it."""

from collections.abc import Iterable
from datetime import UTC, datetime

from pydantic import BaseModel

from stores.models import StripePayment
from stores.orders import Refund


class Record(BaseModel):
    currency: str = ""  # Empty: the connected account has no such payment that we can read.
    captured: int = 0
    disputed: bool = False
    refunds: list[Refund] = []


def recall(intents: Iterable[str]) -> dict[str, Record]:
    if not (wanted := list(intents)):
        return {}
    rows = StripePayment.where("intent = ANY(%s)", wanted)
    return {row.intent: Record.model_validate(row.record) for row in rows}


def keep(intent: str, record: Record, read_at: datetime) -> None:
    """`read_at` is from before the call, so that a slow answer never replaces a later one."""
    fields = {"record": record.model_dump(mode="json"), "read_at": read_at}
    if not StripePayment.objects.get_or_create(intent=intent, defaults=fields)[1]:
        StripePayment.objects.filter(intent=intent, read_at__lt=read_at).update(**fields)


def distrust() -> None:
    """Have each read again before it is relied on."""
    StripePayment.objects.update(read_at=datetime.fromtimestamp(0, UTC))
