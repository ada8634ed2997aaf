"""The shop's support address, which customers write and reply to."""

from accounts import audit, emails, members, scope, tenants
from accounts.errors import Invalid
from accounts.models import Member, Role
from jobs import mail_servers
from jobs.models import EmailAccount, MailServer


def current() -> EmailAccount | None:
    return EmailAccount.first()


def require() -> EmailAccount:
    if (account := current()) is None:
        raise Invalid("Give your support address first.")
    return account


def clean_address(address: str) -> str:
    try:
        address = emails.normalise(address)
    except ValueError:
        raise Invalid("Give an email address, such as help@yourshop.com.") from None
    if address == emails.canonical(tenants.current_profile().helpdesk_email):
        raise Invalid(
            "Hand-offs are emailed to this address, so they would come straight back. "
            "First clear the helpdesk email under Hours and hand-offs."
        )
    return address


def set_address(address: str, *, by: Member) -> EmailAccount:
    members.require_role(by, Role.ADMIN)
    scope.lock(mail_servers.LOCK)
    account, address = current() or EmailAccount(), clean_address(address)
    if account.address != address:
        account.address, account.test_code = address, ""
        account.test_started_at = account.test_arrived_at = None
        account.save()
        audit.record("email.address_changed", by, address=address)
    return account


def remove_address(*, by: Member) -> None:
    members.require_role(by, Role.ADMIN)
    scope.lock(mail_servers.LOCK)
    if MailServer.objects.exists():
        raise Invalid("Disconnect your mailbox and your sending server first.")
    if EmailAccount.objects.all().delete()[0]:
        audit.record("email.address_removed", by)
