"""Telling admins, once each, of a limit that is near and of a plan that is running out."""

from datetime import timedelta

from django.utils import timezone

from accounts import members, scope
from accounts.models import Role
from billing import accounts, quotas, usage
from billing.accounts import GRACE, Standing
from billing.models import Account
from jobs import notices, queue
from jobs.leases import Lease
from jobs.models import Topic

PAGE = "billing/"
NEAR = 80
NOTICE = timedelta(days=3)
FALLS_BACK = "Customers then get guided mode and your team. Approved refunds still go out."

News = tuple[str, str, str]  # What makes it the same one, its title, and its detail.


def review(lease: Lease) -> None:
    with scope.tenant(lease.tenant_id):
        account = accounts.lock()
        news = [*_of_limits(account), *_of_standing(account)]
        if news := [one for one in news if one[0] not in account.warned]:
            notices.settle(PAGE)
        for mark, title, detail in news:
            account.warned = [*account.warned[-29:], mark]
            notices.tell(members.at_least(Role.ADMIN), Topic.BILLING, title, detail, PAGE)
        account.save(update_fields=["warned"])
        end, unpaid = account.trial_ends_at, account.unpaid_since
        coming = [end and end - NOTICE, end, unpaid and unpaid + GRACE]
        if later := [at for at in coming if at and at > timezone.now()]:
            queue.schedule(accounts.REVIEW, account.id, at=min(later), unless_sooner=True)


def _of_limits(account: Account) -> list[News]:
    used, found = usage.between(*accounts.period_of(account)), []
    for limit in quotas.limits(account, used.runs, used.counted, used.counted_on_operators_key):
        mark = quotas.mark_of(account, limit)
        detail = FALLS_BACK if limit.stops else "Further runs are charged at your plan's price."
        if limit.share >= 100 or mark in account.refused:
            found.append((f"{mark} reached", f"You have reached your {limit.label}", detail))
        elif limit.share >= NEAR:
            title = f"You have used {NEAR}% of your {limit.label}"
            found.append((f"{mark} near", title, f"At 100%: {detail}"))
    return found


def _of_standing(account: Account) -> list[News]:
    standing, unpaid, end = accounts.standing(account), account.unpaid_since, account.trial_ends_at
    if standing == Standing.GRACE and unpaid:
        detail = f"Please pay it by {unpaid + GRACE:%-d %B}. If not: {FALLS_BACK}"
        return [(f"unpaid {unpaid}", "A payment for Makegood has failed", detail)]
    if standing == Standing.TRIAL and end and end - NOTICE <= timezone.now():
        return [
            (f"ending {end}", f"Your trial ends on {end:%-d %B}", f"With no plan: {FALLS_BACK}")
        ]
    if standing == Standing.LAPSED:
        mark = f"lapsed {account.subscription_id} {unpaid} {end}"
        return [(mark, "Your agents are in guided mode until a plan is paid for", FALLS_BACK)]
    return []
