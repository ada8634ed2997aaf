import threading
from concurrent.futures import ThreadPoolExecutor

from jobs.lanes import RUNS, THREADS, Lane
from tests.support.waiting import until


def test_a_tenant_takes_only_its_share_and_its_backlog_is_done_in_order():
    lane, gate, started = Lane(size=4, share=2), threading.Event(), []

    def enter(tenant, number):
        lane.enter(tenant, number, lambda: (started.append((tenant, number)), gate.wait()))

    with ThreadPoolExecutor(3) as threads:
        try:
            for number in range(2):
                threads.submit(enter, "busy", number)
                until(lambda number=number: ("busy", number) in started)
            for number in (2, 3, 3):
                enter("busy", number)  # It returns at once, so it holds no thread.
            threads.submit(enter, "quiet", 0)
            until(lambda: ("quiet", 0) in started)
            assert len(started) == 3
        finally:
            gate.set()
    assert sorted(started[3:]) == [("busy", 2), ("busy", 3)]


def test_a_freed_thread_goes_to_the_tenant_that_has_fewest():
    lane, order = Lane(size=1, share=1), []

    def first():
        for tenant, number in [("busy", 1), ("busy", 2), ("quiet", 1)]:
            lane.enter(tenant, number, lambda tenant=tenant: order.append(tenant))

    lane.enter("busy", 0, first)
    assert order == ["busy", "quiet", "busy"]


def test_runs_leave_threads_for_actions_and_half_for_other_tenants():
    assert RUNS.share * 2 <= RUNS.size < THREADS
