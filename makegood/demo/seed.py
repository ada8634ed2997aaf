from dataclasses import replace
from io import BytesIO

from django.conf import settings
from django.core.management import CommandError
from django.db import transaction
from pydantic_core import to_json

from accounts import members, scope
from accounts.models import Member, Profile, Role, Tenant
from agents import editing, versions
from agents.knowledge import articles
from agents.models import Agent
from approvals.kinds import DRAFTABLE
from approvals.policy.rules import Authority, Limits, Rules
from chat.channels.email import accounts
from makegood.demo import history, logins, mailbox
from operations import provisioning, search_index
from stores import samples
from stores.imports import files

RULES = Rules(
    authority=dict.fromkeys(DRAFTABLE, Authority.AUTOMATIC),
    limits={"USD": Limits(per_order=100_00, per_customer=1000_00, per_day=5000_00)},
    return_days=30,
    return_instructions="Pack the items, add the order number, and take them to any post office.",
)
TEAM = {
    Role.OWNER: "Olive Marsh",
    Role.ADMIN: "Arun Patel",
    Role.STAFF: "Sam Reyes",
    Role.VIEWER: "Vera Novak",
}
ARTICLES = {
    "Shipping": "Orders leave us within two working days, and arrive in three to five more. "
    "Shipping costs $6, and is free on orders over $50.\n\n## Abroad\n\n"
    "We deliver to the United States and Canada. We do not ship to other countries yet.",
    "Returns": "You can send anything back within 30 days of delivery, unused and in its box. "
    "We refund it to the way you paid once it reaches us.",
    "Warranty": "Everything that we sell is guaranteed against faults for two years. "
    "If it breaks in normal use, we repair or replace it at no cost.",
    "Opening hours": "Our support team answers from Monday to Friday, 9:00 to 17:00 Eastern Time.",
}


def create_shops() -> None:
    """Add the shops that are missing. Existing ones keep their data."""
    for shop in samples.SHOPS.values():
        if tenant := Tenant.objects.filter(slug=shop.slug).first():
            _require_demo_tenant(tenant, shop)
        else:
            _create_shop(shop)


@transaction.atomic
def _create_shop(shop: samples.Shop) -> None:
    owner = logins.email_for(shop, Role.OWNER)
    past = replace(shop, shoppers=tuple(history.past_shoppers(shop)), first_order=101)
    provisioned = provisioning.create_tenant(
        shop.slug, owner, name=shop.name, sandbox=True, rules=RULES
    )
    with scope.tenant(provisioned.tenant.id):
        scope.allow_long_work()
        provisioned.owner.user.name = TEAM[Role.OWNER]
        provisioned.owner.user.save()
        for role in (Role.ADMIN, Role.STAFF, Role.VIEWER):
            members.add(logins.email_for(shop, role), role, TEAM[role])
        weekdays = [[day, "09:00", "17:00"] for day in range(5)]
        Profile.objects.update(time_zone="America/New_York", hours=weekdays, colour=shop.colour)
        accounts.set_address(mailbox.support_address(shop), by=provisioned.owner)
        for title, text in ARTICLES.items():
            articles.save(None, title, text, by=provisioned.owner)
        analyst = editing.create("analyst", "analyst", by=provisioned.owner)
        versions.publish(analyst, editing.parse(analyst.draft), by=None, note="Default settings")
    storefront = f"{settings.MAKEGOOD_URL}/demo/{shop.slug}/"
    for records in (samples.as_shop_file(past), samples.as_shop_file(shop, storefront)):
        files.load(BytesIO(to_json(records)), provisioned.tenant.id, by=None)
    with scope.tenant(provisioned.tenant.id):
        history.write(shop, Agent.find(slug=provisioned.agent.slug))
        search_index.rebuild()


def _require_demo_tenant(tenant: Tenant, shop: samples.Shop) -> None:
    # The storefront signs shoppers in with no password, which a real tenant must never get.
    with scope.tenant(tenant.id):
        if not Member.objects.filter(user__email=logins.email_for(shop, Role.OWNER)).exists():
            raise CommandError(
                f"The demo needs the slug {shop.slug!r}, which one of your tenants has. "
                "Run it with another MAKEGOOD_DATA_DIR."
            )
