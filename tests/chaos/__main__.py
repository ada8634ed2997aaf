"""Refund conversations on real processes, while everything breaks. See docs/guarantees.md."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from tests.simulators.dovecot import Dovecot
from tests.simulators.models import Models
from tests.simulators.shopify.server import Shopify
from tests.simulators.stripe import Stripe
from tests.simulators.woocommerce import WooCommerce
from tests.support.installation import joined

# What the oracle must report, one or another, once a guard is taken out.
GUARDS = {
    "idempotency": ["duplicate refunds"],
    "fencing": ["writes by a worker that was replaced", "journaled steps run again"],
    "new_digests": ["decisions that counted twice"],
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--conversations", type=int, default=1000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--without", choices=GUARDS, help="take a guard out, and expect to go red")
options = parser.parse_args()

environment = {
    "MAKEGOOD_MODEL": "openai-chat:gpt-5.6-luna",
    "MAKEGOOD_FALLBACK_MODEL": "openai-chat:gpt-5.6-terra",
    "MAKEGOOD_MODEL_TIMEOUT": "30",  # Longer than a freeze, so that a frozen call is answered.
    "MAKEGOOD_ALLOWED_NETWORKS": "127.0.0.1",
    "MAKEGOOD_MAILBOX_POLL_SECONDS": "3",
    "MAKEGOOD_STORE_TIMEOUT": "3",
    "MAKEGOOD_ADDRESS_RATE": "100000",  # Every customer comes from this one address.
    # Its calls' token counts are serial numbers, so a long run would cost a fortune.
    "MAKEGOOD_TENANT_DAILY_SPEND": "100000",
    "MAKEGOOD_TOTAL_DAILY_SPEND": "100000",
}
if options.without:
    environment |= {
        "PYTHONPATH": str(Path(__file__).with_name("mutants")),
        "WITHOUT": options.without,
    }

with (
    Models() as models,
    Stripe() as stripe,
    Shopify() as shopify,
    tempfile.TemporaryDirectory() as folder,
    WooCommerce(Path(folder)) as woocommerce,
    Dovecot(woocommerce.authority) as dovecot,
    joined(
        "--workers",
        "2",
        **environment | models.environment | stripe.environment,
        **shopify.environment | woocommerce.environment,
    ) as site,
):
    from tests.chaos import merchants, oracle
    from tests.chaos.world import World

    shops = merchants.open_all(site, models, stripe, shopify, woocommerce, dovecot)
    world = World(site, models, shops, options.conversations, options.seed)
    asyncio.run(world.play())
    findings = oracle.judge(world)

for name, cases in findings.items():
    print(f"  {len(cases):>5}  {name}", *(f"           {case}" for case in cases[:3]), sep="\n")
if options.without:
    noticed = any(findings[name] for name in GUARDS[options.without])
    print(f"Without {options.without} it", "went red, as it must." if noticed else "STAYED GREEN.")
    sys.exit(not noticed)
print("RED" if any(findings.values()) else "Green.")
sys.exit(any(findings.values()))
