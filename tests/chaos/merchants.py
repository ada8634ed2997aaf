"""A tenant on each kind of store, with the simulator's books behind one face."""

import asyncio
from contextlib import suppress

import aiohttp

from billing import catalog
from stores.stripe import connection
from tests.chaos.remedies import DRAFTS, NAVY
from tests.support.records import SHIRT
from tests.support.shop import Shop

OUTSIDE = 7  # Dollars. No refund of Makegood's is for this much.
POST_FAULTS = ["drop_before", "drop_after", "hang_before", "hang_after", "429", "500", "500_after"]


class Merchant(Shop):
    post_faults, remedies = POST_FAULTS, ()

    def __init__(self, simulator, **options):
        super().__init__(sandbox=False, **options)
        self.simulator, self.key = simulator, self.key_for(self.member())

    def gone(self, customer):
        """Through Makegood."""
        return [
            amount for amount in self.books.gone(self.name(customer)) if amount != OUTSIDE * 100
        ]

    def name(self, customer):
        return customer.number

    def refund_elsewhere(self, customer):
        self.books.refund_by_hand(customer.number, str(OUTSIDE))

    async def fail_late(self, customer):
        self.books.fail_late(self.name(customer))

    def make_pending(self, _made):
        return False

    async def tell_of(self, made):
        pass

    def roll_forward(self):
        pass


class OnStripe(Merchant):
    platform, post_faults, has_webhooks = "Stripe", (*POST_FAULTS, "500_later"), False

    def stock(self, orders):
        self.books = self.connect_stripe(self.simulator, *orders)
        if self.has_webhooks:
            self.books.webhook_url = f"{self.site.address}/hooks/stripe/{self.id}"
            with self.scope():
                connection.set_webhook_secret(self.books.webhook_secret, by=self.owner)

    def name(self, customer):
        return customer.intent

    def refund_elsewhere(self, customer):
        self.books.refund(customer.intent, OUTSIDE * 100)

    async def fail_late(self, customer):
        event = self.books.event("refund.failed", self.books.fail_late(customer.intent))
        while self.has_webhooks:  # Stripe tries again until it is taken.
            with suppress(aiohttp.ClientError, TimeoutError):
                if await self.books.deliver(*event) == 200:
                    return
            await asyncio.sleep(1)

    def is_hopeless(self, customer):
        """Stripe replays a key's stored 500 for ever."""
        tries = list(self.books.keys.values())
        return any(f["payment_intent"] == customer.intent and a and a[0] == 500 for f, a in tries)

    def make_pending(self, made):
        made["status"] = "pending"
        return True

    async def tell_of(self, made):
        if self.has_webhooks:  # Before the answer, and twice.
            event = self.books.event("refund.created", made)
            with suppress(aiohttp.ClientError, TimeoutError):
                async with asyncio.timeout(1):
                    await asyncio.gather(self.books.deliver(*event), self.books.deliver(*event))

    def roll_forward(self):
        self.books.roll_forward()
        for made in (made for made in self.books.refunds if made["status"] == "pending"):
            made["status"] = "succeeded"


class OnStripeWithWebhooks(OnStripe):
    has_webhooks = True


class OnShopify(Merchant):
    platform, remedies = "Shopify", tuple(DRAFTS)

    def stock(self, orders):
        self.books = self.connect(self.simulator.open(), *orders)
        self.books.add_product(SHIRT | {"variants": [*SHIRT["variants"], NAVY]})
        # At the writes' rate, five steps in a row would seldom pass before the customer gave up.
        self.books.stages_like_reads = True
        self.books.restore_rate, self.books.token_seconds = 2000, 330

    def is_hopeless(self, _customer):
        return False

    def made_for(self, customer):
        """How many replacements, codes, returns, and cancelled or changed units they have."""
        books, theirs = self.books, [self.books.customers[customer.email]["id"]]
        order, navy = books.named(customer.number), books.catalog.named(NAVY["id"])
        refunds = order["refunds"] if customer.wants == "cancelled item" else ()
        return (
            sum(one["email"] == customer.email for one in books.replacements())
            + len(order["returns"])
            + sum(line["quantity"] for line in order["lines"] if line["variant"] is navy)
            + sum(
                code["context"] == {"customers": {"add": theirs}}
                for code in books.discounts.values()
            )
            + sum(bool(refund["items"]) for refund in refunds)
        )

    def expect(self, customer, at):
        self.books.named(customer.number)["parcels"][0]["estimatedDeliveryAt"] = at

    def deliver(self, customer):
        self.books.scan(customer.number, "DELIVERED")

    def make_pending(self, made):
        if not made["paid"]:  # It only cancels units.
            return False
        made["paid"][0]["status"] = "PENDING"
        return True

    def roll_forward(self):
        for order in self.books.orders.values():
            for transaction in (t for t in order["transactions"] if t["status"] == "PENDING"):
                transaction["status"] = "SUCCESS"


class OnWooCommerce(Merchant):
    platform, remedies = "WooCommerce", ("replacement", "discount", "cancelled item")

    def stock(self, orders):
        self.books = self.connect(self.simulator.open(), *orders)

    def made_for(self, customer):
        books = self.books
        theirs = [one for one in books.orders.values() if one["billing"]["email"] == customer.email]
        codes = sum(code["email_restrictions"] == [customer.email] for code in books.coupons)
        refunds = books.call("GET", f"orders/{books.id_of(customer.number)}/refunds")
        return len(theirs) - 1 + codes + sum(not float(refund["amount"]) for refund in refunds)

    async def fail_late(self, customer):
        self.books.fail_refund(customer.number)

    def is_hopeless(self, customer):
        """A refund that never arrived is not sent again, so only staff can end its doubt."""
        return not self.gone(customer)


def open_all(site, models, stripe, shopify, woocommerce, dovecot):
    kinds = [
        (OnStripe, stripe),
        (OnStripeWithWebhooks, stripe),
        (OnWooCommerce, woocommerce),
        (OnShopify, shopify),
    ]
    shops = [kind(simulator, site=site, models=models) for kind, simulator in kinds]
    list(catalog.sync_to_stripe())
    stripe.billing.account.webhook_url = f"{site.address}/hooks/billing"
    for shop in shops:
        shop.meters = shop.subscribe(stripe.billing)
        shop.mailbox = dovecot.mailbox()
        channel = {"address": shop.mailbox.address, "imap": shop.mailbox.settings()}
        shop.api.send("PUT", "/channels/email", channel | {"replies": "automatic"})
    return shops
