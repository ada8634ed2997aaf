from functools import lru_cache

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

MAX_LENGTH = 254


@lru_cache(maxsize=4096)
def normalise(address: str) -> str:
    """The one spelling under which an address is stored and matched."""
    address = address.strip().lower()
    try:
        validate_email(address)
    except ValidationError:
        raise ValueError(f"{address[:60]!r} is not an email address") from None
    if len(address) > MAX_LENGTH:
        raise ValueError(f"an email address has at most {MAX_LENGTH} characters")
    return address
