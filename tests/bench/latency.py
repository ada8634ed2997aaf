"""From a message being stored to the first model request arriving, on an idle system."""

import time
from statistics import quantiles

from runs.models import Run
from tests.bench import turn

WARM_UP, SAMPLES = 10, 100


def measure(site):
    shop, waits = turn.open_shop(site), []
    for _ in range(WARM_UP + SAMPLES):
        shop.model.requests.clear()
        run_id = shop.api.start(turn.QUESTION)["run_id"]
        time.sleep(0.2)
        turn.wait_until_idle(shop)
        with shop.scope():
            message = Run.objects.get(pk=run_id).conversation.events.first()
        waits.append(1000 * (shop.model.requests[0].at - message.created_at.timestamp()))
    cuts = quantiles(waits[WARM_UP:], n=100)
    turn.report("Message accepted to model request, median", f"{cuts[49]:.0f} ms")
    turn.report("The same, p95", f"{cuts[94]:.0f} ms", "under 50 ms", met=cuts[94] < 50)
