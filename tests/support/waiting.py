import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from accounts.refusals import Refusal

PATIENCE = 60


def until(condition, seconds=PATIENCE):
    """The first true value of `condition`. The limit only keeps a failure from hanging."""
    deadline, pause = time.monotonic() + seconds, 0.025
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} never came true"
        time.sleep(pause := min(pause * 1.25, 0.4))  # Each look takes CPU from what it waits for.
    return value


def at_once(*works):
    """Each one's result, or the refusal that it met."""
    barrier = Barrier(len(works))

    def race(work):
        barrier.wait()
        try:
            return work()
        except Refusal as refusal:
            return refusal

    with ThreadPoolExecutor(len(works)) as pool:
        return list(pool.map(race, works))
