"""How long a run and an action stand still after every worker is killed."""

import os
import signal
import threading
import time

from tests.bench.turn import report
from tests.simulators.models import Reply
from tests.support.records import STRIPE_ORDER
from tests.support.shop import Shop
from tests.support.waiting import until


def measure(site):
    shop = Shop(site=site, models=site.models, sandbox=False)
    account = shop.connect_stripe(site.stripe, STRIPE_ORDER)
    account.faults = ["hang_after"]
    script = shop.script(Reply("Never.", gate=threading.Event()))
    shop.api.start("Hello")
    action = shop.confirm(shop.draft("mug"))
    until(lambda: script.requests and account.refunds)

    killed_at = time.time()
    for number in (1, 2):
        os.kill(site.pid(f"worker-{number}"), signal.SIGKILL)
    until(lambda: shop.reload(action).state == "verified")
    waits = {"An action": time.time() - killed_at}
    waits["A run"] = (
        until(lambda: [r for r in script.requests[1:] if r.said == ["Hello"]])[0].at - killed_at
    )
    for name, wait in waits.items():
        report(f"{name} resumes after", f"{wait:.1f} s", "within 20 s", met=wait <= 20)
