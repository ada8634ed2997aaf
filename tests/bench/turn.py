"""The turn that everything is measured on: two order look-ups and three model calls."""

import time

from runs.models import ACTIVE, Run
from tests.simulators.models import Reply
from tests.support.shop import Shop

QUESTION = "Where is my chair?"
ANSWER = (
    "Your chair is in order #1002, which has been shipped. Its tracking number is ZX81, and the "
    "carrier can give you the day. If it does not arrive, tell me here and I will help."
)
CALLS = ((("search_orders", {"query": "chair"}),), (("get_order", {"order_number": "1002"}),), ())


def open_shop(site, seconds=0):
    def reply(request):
        calls = CALLS[len(request.pending)]
        return Reply("" if calls else ANSWER, calls, seconds=seconds)

    shop = Shop(site=site, models=site.models)
    shop.model = site.models.script(shop.slug)
    shop.model.otherwise = reply
    return shop


def wait_until_idle(shop):
    while True:
        with shop.scope():
            if not Run.objects.filter(status__in=ACTIVE).exists():
                return
        time.sleep(0.1)


def report(label, figure, target=None, *, met=None):
    verdict = "" if target is None else f"  (target: {target}; {'met' if met else 'MISSED'})"
    print(f"  {label:<58}{figure:>12}{verdict}", flush=True)
