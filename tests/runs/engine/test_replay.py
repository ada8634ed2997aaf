from functools import partial

import pytest
from django.db.models import F

from agents import briefing
from approvals.models import Action
from billing.models import UsageRecord
from chat import feed, handoff
from chat.models import Conversation
from jobs import leases, queue
from jobs.models import Job
from runs.conversations import intake
from runs.engine import lifecycle, runner
from runs.engine.attempt import Attempt
from runs.engine.steps import StepRecorder
from runs.models import Run, Step
from tests.simulators.models import Reply, call
from tests.support.texts import APOLOGY
from tests.support.waiting import at_once

NO_ITEMS = {"item_ids": [], "reason": "Not needed"}


@pytest.mark.parametrize("writes_before_the_crash", [0, 1])
def test_a_replay_repeats_no_finished_step(
    open_shop, models, lost_tasks, monkeypatch, writes_before_the_crash
):
    shop = open_shop()
    for name, value in models.environment.items():
        monkeypatch.setenv(name, value)
    calls = (
        ("get_order", {"order_number": "nope"}),
        ("draft_refund", {"order_number": "1001", "reason": "Broken", "item_ids": ["lamp"]}),
    )
    script = shop.script(Reply("Looking.", calls), "Please confirm.", model="openai-chat:replayed")
    conversation = shop.conversation()
    with shop.scope():
        run = intake.submit("My lamp broke", partial(feed.lock, conversation.id))

    write, allowed = Attempt.write, iter(range(writes_before_the_crash))

    async def crash(attempt, work, **options):
        if next(allowed, None) is None:
            raise ConnectionError
        return await write(attempt, work, **options)

    with monkeypatch.context() as crashing, pytest.raises(ConnectionError):  # noqa: PT012
        crashing.setattr(Attempt, "write", crash)
        shop.do_job(lifecycle.PERFORM, run.id, runner.perform)
    shop.do_job(lifecycle.PERFORM, run.id, runner.perform)

    assert len(script.requests) == 2
    assert "No order nope" in script.requests[1].results[0]
    with shop.scope():
        assert Run.objects.get().status == "completed"
        assert [step.key for step in Step.objects.all()] == ["m1", "m1.t0", "m1.t1", "m2"]
        assert (Action.objects.count(), UsageRecord.objects.count()) == (1, 3)
        said = [event.data["text"] for event in conversation.events.filter(type="message")]
    assert said == ["My lamp broke", "Looking.\n\nPlease confirm."]


@pytest.fixture
def started(open_shop, models, lost_tasks, monkeypatch):
    """Gives a shop with these replies, its script and a queued run, which the test performs."""

    def start(*replies):
        for name, value in models.environment.items():
            monkeypatch.setenv(name, value)
        script = (shop := open_shop()).script(*replies, model="openai-chat:replayed")
        conversation = shop.conversation()
        with shop.scope():
            return shop, script, intake.submit("Hello", partial(feed.lock, conversation.id))

    return start


def test_a_worker_that_was_replaced_during_a_read_calls_no_model(started, monkeypatch):
    shop, script, run = started(call("get_order", order_number="1001"), "Here it is.")
    defer_save = StepRecorder.defer_save

    def take_over():
        with shop.scope():
            Job.objects.filter(subject=run.id).update(fence=F("fence") + 1)

    def wake_from_a_freeze(recorder, step):
        at_once(take_over)  # In a thread, as this one has the event loop.
        monkeypatch.setattr(leases.Lease, "may_have_lapsed", True)
        defer_save(recorder, step)

    monkeypatch.setattr(StepRecorder, "defer_save", wake_from_a_freeze)
    with pytest.raises(leases.LeaseLost):
        shop.do_job(lifecycle.PERFORM, run.id, runner.perform)
    assert len(script.requests) == 1


def test_a_draft_that_failed_is_on_record_before_the_next_model_call(started):
    shop, script, run = started(call("draft_cancellation", order_number="1001", **NO_ITEMS))
    saved = []

    def answer(_request):
        def look():
            with shop.scope():
                return [(step.key, step.failed) for step in Step.objects.all()]

        saved.extend(*at_once(look))
        return Reply("Which item is it?")

    script.otherwise = answer
    shop.do_job(lifecycle.PERFORM, run.id, runner.perform)
    assert saved == [("m1", False), ("m1.t0", True)]
    assert "leave it out to cancel the whole order" in script.requests[1].results[0]


def test_a_run_that_keeps_crashing_is_given_up_and_handed_off(still_shop, monkeypatch):
    monkeypatch.delattr(briefing, "build_brief")
    conversation = still_shop.conversation()
    with still_shop.scope():
        run = intake.submit("Hello", partial(feed.lock, conversation.id))
    for _ in range(runner.MAX_ATTEMPTS + 1):
        with still_shop.scope():
            assert Run.objects.get().status == "queued"
            queue.schedule(lifecycle.PERFORM, run.id)
        leases.run_job(lifecycle.PERFORM, still_shop.id, run.id, runner.perform)
    with still_shop.scope():
        assert (Run.objects.get().stop_reason, Run.objects.get().reply) == ("crashed", APOLOGY)
        assert Conversation.objects.filter(handoff.OPEN).get() == conversation


def test_a_stopping_worker_gives_its_run_back_unanswered_and_unblamed(
    still_shop, lost_tasks, monkeypatch
):
    conversation = still_shop.conversation()
    with still_shop.scope():
        run = intake.submit("Hello", partial(feed.lock, conversation.id))
    lost_tasks.clear()
    with monkeypatch.context() as stopping:
        stopping.setattr(leases.draining, "is_set", lambda: True)
        leases.run_job(lifecycle.PERFORM, still_shop.id, run.id, runner.perform)
    assert (still_shop.id, lifecycle.PERFORM, run.id) in lost_tasks
    with still_shop.scope():
        assert (Job.objects.get(subject=run.id).attempts, Step.objects.count()) == (0, 0)
    leases.run_job(lifecycle.PERFORM, still_shop.id, run.id, runner.perform)
    with still_shop.scope():
        assert Run.objects.get().status == "completed"
