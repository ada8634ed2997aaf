"""Sign-in by emailed code. No response reveals whether a customer exists."""

from datetime import timedelta
from secrets import randbelow

from django.db.models import Count, Q
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext_lazy as _

from accounts import scope, tenants
from accounts.errors import RateLimited
from chat import sign_in_input
from chat.languages import Translator
from chat.languages.texts import render
from chat.models import SignInCode, Visitor
from chat.wording import Mail
from jobs import outbox

LIFETIME = timedelta(minutes=10)
MAX_ATTEMPTS = 5
MAX_PER_HOUR = 5
MAX_PER_DAY = 10
CODE_EXPIRED = _("That code can no longer be used. Please ask for a new one.")


def send(visitor: Visitor, asked_for: str, email: str | None, translator: Translator) -> None:
    """Email a code. `email` is the address found for what the visitor typed, if there is one."""
    scope.lock("sign-in-codes")
    asked_for = salted_hmac("chat.codes.asked_for", asked_for, algorithm="sha256").hexdigest()
    if _is_rate_limited(Q(visitor=visitor)) or _is_rate_limited(Q(asked_for=asked_for)):
        raise RateLimited(_("Too many codes have been requested. Please try again later."))
    # An error here would tell a stranger that an order number belongs to an email address.
    if email and _is_rate_limited(Q(email=email)):
        email = None
    SignInCode.objects.filter(created_at__lt=timezone.now() - timedelta(days=1)).delete()
    code = f"{randbelow(10**6):06}"
    SignInCode.objects.create(
        visitor=visitor, asked_for=asked_for, email=email or "", hash=_hash(visitor, code)
    )
    if email:
        shop = tenants.current_tenant().name
        minutes = LIFETIME // timedelta(minutes=1)
        body = Mail.CODE(shop=shop, code=code), Mail.CODE_LIFETIME(count=minutes), Mail.IGNORE()
        content = outbox.EmailContent(
            render(Mail.CODE_SUBJECT(code=code, shop=shop), translator),
            [render(paragraph, translator) for paragraph in body],
            language=translator.language,
            test_notice=render(Mail.TEST_NOTICE(), translator),
        )
        outbox.queue_email(
            email, content, expires_in=LIFETIME, to_customer=True, task=outbox.DELIVER_CODE
        )


def is_pending(visitor: Visitor) -> bool:
    return _is_usable(visitor.codes.order_by("-created_at").first())


def was_sent(visitor: Visitor, code: str) -> bool:
    """Whether this session was ever sent the code. Use only for a code that cannot sign in."""
    return visitor.codes.filter(hash=_hash(visitor, code)).exists()


def redeem(visitor: Visitor, text: str) -> str | None:
    """The email that the code verifies.

    A wrong code returns None instead of raising, so that the failed attempt is committed.
    """
    latest = visitor.codes.select_for_update().order_by("-created_at").first()
    if latest is None or not _is_usable(latest):
        raise RateLimited(CODE_EXPIRED)
    code, _rest = sign_in_input.parse_code(text) or ("", "")
    is_correct = constant_time_compare(latest.hash, _hash(visitor, code))
    latest.tries = MAX_ATTEMPTS if is_correct else latest.tries + 1
    latest.save(update_fields=["tries"])
    return latest.email if is_correct and latest.email else None


def _is_usable(code: SignInCode | None) -> bool:
    return bool(code and code.created_at >= timezone.now() - LIFETIME and code.tries < MAX_ATTEMPTS)


def _is_rate_limited(condition: Q) -> bool:
    now = timezone.now()
    sent = SignInCode.objects.filter(condition, created_at__gt=now - timedelta(days=1)).aggregate(
        day=Count("id"), hour=Count("id", filter=Q(created_at__gt=now - timedelta(hours=1)))
    )
    return bool(sent["hour"] >= MAX_PER_HOUR or sent["day"] >= MAX_PER_DAY)


def _hash(visitor: Visitor, code: str) -> str:
    return salted_hmac("chat.codes", f"{visitor.id}/{code}", algorithm="sha256").hexdigest()
