"""Urgency and topics, on model-written and model-labelled messages that nothing was tuned on.

`python -m tests.bench.triage` cross-validates the urgency examples, which is what to tune on.
"""

import json
import os
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import django
import numpy as np

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "makegood.settings")
    django.setup()

from agents import embeddings
from agents.guided import classifier
from agents.triage import topics, urgency
from tests.bench.turn import report

SETS = Path(__file__).with_name("sets")
TOPICS = {
    "tracking": "delivery",
    "item_problem": "refund",
    "return": "return",
    "exchange": "exchange",
    "cancellation": "cancellation",
    "address_change": "order_change",
    "withdraw": "follow_up",
    "question": "question",
}


def cases(name):
    return [json.loads(line) for line in (SETS / name).read_text().splitlines() if line.strip()]


def each_way():
    urgency.prepare()
    missing = patch.object(embeddings, "embed", side_effect=embeddings.Unavailable)
    for name, setting in (("with the model", nullcontext()), ("without it", missing)):
        with setting:
            print(f"  {name}")
            yield


def share(name, results):
    results = list(results)
    report(f"  {name}", f"{sum(results)} of {len(results)}")


def cross_validate():
    """Leave-one-out, which ridge regression gives in closed form."""
    for _ in each_way():
        fitted = urgency.current()
        left_out = (
            fitted.targets - fitted.weights / np.diag(np.linalg.inv(fitted.kernel()))[:, None]
        )
        scores, is_urgent = left_out.sum(axis=1), fitted.targets.any(axis=1)
        for least in (0.3, 0.4, 0.45, 0.5, 0.55, 0.6):
            share(f"At {least}: urgent, and missed", scores[is_urgent] < least)
            share(f"At {least}: calm, and flagged", scores[~is_urgent] >= least)


def measure(_site):
    classifier.prepare(wait=True)
    held_out, ordinary = cases("urgency.jsonl"), cases("messages.jsonl")
    for _ in each_way():
        read = [(case["label"], urgency.read(case["text"])) for case in held_out]
        share("Threats missed", (not found for label, found in read if label == "threat"))
        share("Anger missed", (not found for label, found in read if label == "anger"))
        share("Near misses flagged", (bool(found) for label, found in read if label == "calm"))
        began = time.process_time()
        share("Everyday messages flagged", (bool(urgency.read(one["text"])) for one in ordinary))
        report("  CPU for each", f"{(time.process_time() - began) / len(ordinary) * 1000:.0f} ms")
        single = [one for one in ordinary if len(one["flows"]) == 1 and one["flows"][0] in TOPICS]
        share(
            "Topics right",
            (topics.topic_for(one["text"]) == TOPICS[one["flows"][0]] for one in single),
        )


if __name__ == "__main__":
    cross_validate()
