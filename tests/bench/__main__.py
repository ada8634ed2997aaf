"""`make bench`. docs/performance.md gives the method and the figures."""

import argparse
import importlib
import resource

from tests.simulators.models import Models
from tests.simulators.stripe import Stripe
from tests.support.installation import joined

# In this order, so that the large database and the killed workers disturb nothing else.
PARTS = ("cpu", "latency", "load", "scale", "imports", "knowledge", "claims", "recovery")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("only", nargs="*", help=f"any of {', '.join(PARTS)}")
chosen = parser.parse_args().only or PARTS

most_files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 65536)
resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

with Models() as models, Stripe() as stripe:
    environment = models.environment | stripe.environment
    environment["MAKEGOOD_MODEL"] = "openai-chat:gpt-5.6-luna"
    environment["MAKEGOOD_ADDRESS_RATE"] = "100000"  # Every customer comes from this one address.
    with joined("--workers", "2", **environment) as site:
        site.models, site.stripe = models, stripe
        for part in chosen:
            print(f"\n{part}", flush=True)
            importlib.import_module(f"tests.bench.{part}").measure(site)
