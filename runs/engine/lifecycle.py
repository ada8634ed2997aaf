"""Queueing and ending runs, one at a time for a conversation."""

from datetime import timedelta

from django.utils import timezone

from accounts import logs
from agents import versions
from agents.models import Agent
from agents.spec import GUIDED
from approvals.drafting import drafts
from approvals.models import Action
from billing import quotas
from chat import channels, feed, handoff
from chat.channels import reply_modes
from chat.models import Conversation, EventType
from jobs import broadcast, queue
from runs.models import ACTIVE, Run, Status, StopReason, Trigger
from runs.reporting import traces

PERFORM = "runs.perform_run"
SUMMARISE_CUSTOMER = "runs.summarise_customer"
CLOSE_IDLE = "runs.close_idle"
STOP_GROUP = "runs.stopped"
IDLE_TIMEOUT = timedelta(hours=24)


def enqueue(conversation: Conversation, trigger: Trigger, key: str = "", digest: str = "") -> Run:
    conversation.assert_locked()
    agent = Agent.objects.get(pk=conversation.agent_id)
    version_id = conversation.version_id or agent.live_id
    run = Run(
        conversation=conversation,
        version_id=version_id or versions.published(agent)[0].id,
        trigger=trigger,
        only_suggests=trigger == Trigger.SUGGESTION or reply_modes.suggests(conversation),
        request_key=key,
        request_hash=digest,
    )
    if trigger == Trigger.MESSAGE:
        _on_message(conversation, run, is_offline=version_id is None)
    is_with_staff = conversation.taken_by_id and not run.only_suggests
    if is_with_staff or conversation.is_blocked or version_id is None:
        run.status, run.stop_reason = Status.COMPLETED, StopReason.WITH_STAFF
        run.finished_at = timezone.now()
        feed.mark_answered(conversation, conversation.last_seq)
    run.save()
    _publish_status(conversation, run)
    if run.status == Status.QUEUED:
        queue.schedule(PERFORM, run.id)
    return run


def _on_message(conversation: Conversation, run: Run, *, is_offline: bool) -> None:
    if run.only_suggests:  # From now, so that staff hear of it whatever becomes of the run.
        handoff.await_reply(conversation)
        return
    if conversation.unverified_seq and handoff.awaits_only_reply(conversation):
        # They may be asking about something else, and the agent cannot act on a mail here.
        handoff.request(conversation, "Their email has had no reply.")
    handoff.stop_awaiting_reply(conversation)  # They have moved to a channel that answers.
    if is_offline:
        handoff.request(conversation, "The AI agent is offline.")


def active_run(conversation: Conversation) -> Run | None:
    return Run.first(conversation=conversation, status__in=ACTIVE)


def end(conversation: Conversation, run: Run, status: Status, reason: StopReason) -> None:
    conversation.assert_locked()
    run.status, run.stop_reason, run.finished_at = status, reason, timezone.now()
    run.save(update_fields=["status", "stop_reason", "finished_at", "reply", "exchange"])
    if status != Status.COMPLETED:
        drafts.withdraw(conversation, run.id)
    if run.model != GUIDED:  # Guided mode reserves no quota.
        quotas.release_run(run.id)
    logs.info_on_commit(
        f"A run ended: {status}, {reason}", run=run.id, conversation=conversation.id
    )
    traces.schedule_export(traces.EXPORT_RUN, run.id)
    channels.deliver_answer(conversation)
    _publish_status(conversation, run)


def interrupt(conversation: Conversation, status: Status, reason: StopReason) -> None:
    """Stop the run in flight, if there is one. Its worker can write no more once this commits."""
    conversation.assert_locked()
    if run := active_run(conversation):
        end(conversation, run, status, reason)
        broadcast.send_on_commit(STOP_GROUP, {"type": "stop", "run_id": str(run.id)})


def enqueue_if_needed(conversation: Conversation) -> None:
    """Queue a run if anything is unanswered. An active run does this itself when it ends."""
    conversation.assert_locked()
    if not (waiting := {event.type for event in feed.unanswered(conversation)}):
        return
    # Staff who have taken over still get suggestions, on a channel that has them.
    if conversation.taken_by_id and not (
        EventType.MESSAGE in waiting and reply_modes.suggests(conversation)
    ):
        return
    if active_run(conversation):
        return
    if EventType.MESSAGE in waiting:
        enqueue(conversation, Trigger.MESSAGE)
    else:
        enqueue(
            conversation, Trigger.SIGN_IN if EventType.SIGNED_IN in waiting else Trigger.OUTCOME
        )


def on_action_settled(action: Action, **_signal: object) -> None:
    conversation = action.conversation
    traces.schedule_export(traces.EXPORT_ACTION, action.id)
    if conversation.closed_at:  # A refund can fail weeks later.
        conversation.closed_at = None
        conversation.save(update_fields=["closed_at"])
        queue.schedule(CLOSE_IDLE, conversation.id, at=timezone.now() + IDLE_TIMEOUT)
    enqueue_if_needed(conversation)


def _publish_status(conversation: Conversation, run: Run) -> None:
    if run.trigger == Trigger.SUGGESTION:  # The customer would see the agent typing.
        broadcast.notify_desk(conversation.tenant_id)
        return
    feed.append(conversation, EventType.RUN, {"run_id": str(run.id), "status": run.status})
