"""The link in a mail that opens one request. Having it shows that the mail reached its reader."""

import re
from uuid import UUID

from django.conf import settings
from django.core import signing

from accounts import tenants
from accounts.errors import NotFound

PREFIX = "mgreq_"
# A mail program may break a long line, so whatever is left of the signature goes too.
TOKEN = re.compile(rf"{PREFIX}[\w.-]+")


def url_for(action_id: UUID) -> str:
    token = PREFIX + _signer().sign(action_id.hex)
    return f"{settings.MAKEGOOD_URL}/chat/{tenants.current_tenant().widget_key}/requests/{token}/"


def action_id_for(token: str) -> UUID:
    try:
        return UUID(_signer().unsign(token.removeprefix(PREFIX)))
    except signing.BadSignature:
        raise NotFound("There is no such request.") from None


def without_tokens(text: str) -> str:
    """A reply quotes our mail. Neither staff nor a model should get the customer's link."""
    return TOKEN.sub("hidden", text)


def _signer() -> signing.Signer:
    return signing.Signer(sep=".", salt="chat.email.request")
