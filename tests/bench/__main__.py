"""`make bench`. docs/performance.md gives the method and the figures."""

import argparse
import importlib
from secrets import token_hex

from makegood import open_files
from tests.simulators.models import Models
from tests.simulators.stripe import Stripe
from tests.support.installation import joined

# In this order, so that the large database and the killed workers disturb nothing else.
PARTS = (
    *("calls", "cpu", "latency", "load", "sockets", "scale", "imports", "knowledge", "claims"),
    *("guided", "triage", "neighbours", "pages", "recovery"),
)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("only", nargs="*", help=f"any of {', '.join(PARTS)}")
chosen = parser.parse_args().only or PARTS

with Models() as models, Stripe() as stripe:
    environment = models.environment | stripe.environment
    environment["MAKEGOOD_MODEL"] = "openai-chat:gpt-5.6-luna"
    environment["MAKEGOOD_ADDRESS_RATE"] = "100000"  # Every customer comes from this one address.
    environment["MAKEGOOD_METRICS_TOKEN"] = token_hex()
    environment["MAKEGOOD_ALLOWED_NETWORKS"] = "127.0.0.1"  # For a tenant's own model and tools.
    with joined("--workers", "2", **environment) as site:
        open_files.raise_limit()  # For our own sockets. The servers have started without it.
        site.models, site.stripe = models, stripe
        for part in chosen:
            print(f"\n{part}", flush=True)
            importlib.import_module(f"tests.bench.{part}").measure(site)
