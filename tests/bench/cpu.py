"""CPU for each turn, in every process that works on it, beside three peers."""

import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack, suppress
from statistics import median

import psutil

from runs.models import Run
from tests.bench import turn
from tests.bench.turn import report

ROUNDS, BATCHES, AT_ONCE = 5, 2, 20
PEERS = {
    "bare": ("bare pydantic-ai", 1.6),
    "langgraph": ("LangGraph with its PostgreSQL checkpointer", 1.6),
    "dbos": ("pydantic-ai on DBOS", 0.6),
}


def seconds(pid):
    """With its children's, living or gone."""
    parent, total = psutil.Process(pid), 0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


class Contender:
    def __init__(self, stack, site, shop, name):
        self.shop, self.name, self.figures = shop, name, defaultdict(list)
        ours = ("valkey", "web", "scheduler", "worker-1", "worker-2") if name not in PEERS else ()
        self.pids = {part: site.pid(part) for part in ("postgres", *ours)}
        if name != "http":
            command = [sys.executable, "-m", "tests.bench.peers", name, shop.slug, str(shop.id)]
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            stack.callback(self.process.wait)
            stack.callback(self.process.kill)
            self.pids["caller"] = self.process.pid

    def batch(self):
        if self.name == "http":
            for _ in range(AT_ONCE):
                self.shop.api.start(turn.QUESTION)
        else:
            self.process.stdin.write(b"%d\n" % AT_ONCE)
            self.process.stdin.flush()
            assert self.process.stdout.readline() == b"done\n"
        if self.name not in PEERS:
            turn.wait_until_idle(self.shop)

    def round(self):
        before, calls = (
            {part: seconds(pid) for part, pid in self.pids.items()},
            len(self.shop.model.requests),
        )
        for _ in range(BATCHES):
            self.batch()
        used = {part: seconds(pid) - before[part] for part, pid in self.pids.items()}
        assert len(self.shop.model.requests) - calls == 3 * BATCHES * AT_ONCE
        for part, value in (used | {"all": sum(used.values())}).items():
            self.figures[part].append(1000 * value / (BATCHES * AT_ONCE))

    def describe(self, label):
        totals = self.figures["all"]
        report(
            f"{label}, ms a turn ({min(totals):.1f} to {max(totals):.1f})", f"{median(totals):.1f}"
        )
        parts = (
            f"{part} {median(values):.1f}" for part, values in self.figures.items() if part != "all"
        )
        print(f"      {', '.join(parts)}")


def measure(site):
    shop = turn.open_shop(site)
    with ExitStack() as stack:
        field = {name: Contender(stack, site, shop, name) for name in ("ours", "http", *PEERS)}
        for contender in field.values():
            for _ in range(2):
                contender.batch()
        for _ in range(ROUNDS):
            for contender in field.values():
                contender.round()
    with shop.scope():
        assert set(Run.objects.values_list("reply", flat=True)) == {turn.ANSWER}

    field["ours"].describe("Makegood")
    field["http"].describe("Makegood, with its HTTP API in front")
    for name, (label, target) in PEERS.items():
        field[name].describe(label)
        pairs = zip(field["ours"].figures["all"], field[name].figures["all"], strict=True)
        ratio = median(ours / theirs for ours, theirs in pairs)
        report("  Makegood against it", f"{ratio:.2f}×", f"at most {target}×", met=ratio <= target)
