"""Runs that only suggest, and what staff then do with the suggestion."""

import pytest
from django.utils import timezone

from accounts.errors import Conflict, Forbidden
from accounts.models import Role
from agents.models import Memory
from approvals.models import Action
from billing.models import UsageRecord
from chat import handoff
from chat.channels import reply_modes
from chat.models import Conversation
from runs.conversations import staff, suggestions
from runs.engine import lifecycle
from runs.engine.attempt import Attempt
from runs.models import Suggestion
from runs.reporting import outcomes
from tests.simulators.models import Failure, Reply, call
from tests.support import records
from tests.support.waiting import at_once

pytest_plugins = ["tests.runs.local_runs"]
LAMP = {"order_number": "1001", "item_ids": ["lamp"], "category": "damaged", "reason": "Broken"}
MUG = LAMP | {"item_ids": ["mug"]}
OFFER = "Sorry about that. Please confirm."


def drafting(*requests, text=OFFER):
    return Reply(text, tuple(("draft_refund", one) for one in requests))


class Desk:
    def __init__(self, runs):
        self.runs, self.shop, self.id = runs, runs.shop, runs.conversation.id

    def set_mode(self, mode):
        with self.shop.scope():
            reply_modes.set_mode("api", mode, by=self.shop.owner)

    def suggest(self, text="My lamp broke"):
        return self.made_by(self.runs.say(text).id)

    def ask(self):
        with self.shop.scope():
            run = suggestions.request(self.id, by=self.shop.owner)
        return self.made_by(self.runs.perform(run).id)

    def made_by(self, run_id):
        with self.shop.scope():
            return Suggestion.objects.get(run=run_id)

    def send(self, suggestion, text=None, **options):
        text = text or suggestion.text
        return suggestions.send(suggestion.id, text, by=self.shop.owner, **options)

    @property
    def conversation(self):
        with self.shop.scope():
            return Conversation.find(pk=self.id)

    def feed(self):
        with self.shop.scope():
            events = self.conversation.events.exclude(type="run")
            return [(one.type, one.data.get("author") or one.data.get("state")) for one in events]

    def actions(self):
        with self.shop.scope():
            return list(Action.objects.order_by("created_at"))


@pytest.fixture
def desk(local):
    (made := Desk(local)).set_mode("suggested")
    return made


def test_only_email_begins_with_suggestions_and_only_an_admin_changes_that(still_shop):
    colleague = still_shop.member(Role.STAFF)
    with still_shop.scope():
        modes = [reply_modes.mode_for(one) for one in ("email", "widget", "api")]
        assert modes == ["suggested", "automatic", "automatic"]
        with pytest.raises(Forbidden):
            reply_modes.set_mode("email", "automatic", by=colleague)
        reply_modes.set_mode("api", "suggested", by=still_shop.owner)
        suggesting = [reply_modes.suggests(Conversation(mode=one)) for one in ("live", "eval")]
    assert suggesting == [True, False]


def test_a_suggestion_changes_nothing_and_waits_for_staff(desk):
    earlier = desk.shop.draft("lamp", within=desk.runs.conversation, category="other")
    before = desk.feed()
    tools = (("remember", {"key": "a", "value": "b"}), ("hand_off", {"summary": "Upset"}))
    withdrawal = ("withdraw_request", {"action_id": str(earlier.id)})
    script = desk.runs.script(
        Reply("One moment.", (*tools, withdrawal)), drafting(LAMP | {"item_ids": ["lamp", "mug"]})
    )
    suggestion = desk.made_by((run := desk.runs.say("My lamp and a mug broke")).id)

    assert (suggestion.text, suggestion.note, run.reply) == (OFFER, "Upset", "")
    [proposal] = suggestions.proposals_of(suggestion)
    assert (proposal.card.amount, proposal.needs_approval) == ("260.00", True)
    assert proposal.replaces == [earlier.title]
    assert desk.feed() == [*before, ("message", "customer")]
    assert desk.runs.streamed == []
    assert [(one.id, one.state) for one in desk.actions()] == [(earlier.id, "awaiting_customer")]
    assert not {"remember", "withdraw_request"} & set(script.requests[0].tools)
    assert desk.shop.told(desk.shop.owner) == [f"{records.ALICE} is waiting for a reply"]
    assert desk.shop.jobs(handoff.ESCALATE)
    with desk.shop.scope():
        assert not Memory.objects.exists()
        assert Conversation.objects.filter(
            handoff.UNCLAIMED, needs_person=True, was_handed_off=False
        ).exists()
        assert UsageRecord.objects.filter(meter="run", run_id=run.id).count() == 1


def test_sending_drafts_the_agents_request_once_and_the_model_sees_what_was_sent(desk):
    script = desk.runs.script(drafting(LAMP), "You are welcome.")
    suggestion = desk.suggest()

    def send():
        try:
            return desk.send(suggestion, "Oh dear. Do confirm.").state
        except Conflict as error:
            return str(error).partition(" has ")[2]

    assert sorted(at_once(send, send)) == ["already sent this suggestion.", "edited"]
    [action], sent = desk.actions(), desk.made_by(suggestion.run_id)
    assert (sent.text, sent.sent_text) == (OFFER, "Oh dear. Do confirm.")
    assert (action.drafted_by_id, action.run_id) == (None, suggestion.run_id)
    assert desk.feed()[1:] == [("message", "staff"), ("action", "awaiting_customer")]
    assert (desk.conversation.handed_off_at, desk.conversation.needs_person) == (None, False)
    with desk.shop.scope():
        reported = outcomes.conversations(desk.conversation.created_at, timezone.now()).get()
    assert reported.outcome == "needed_staff"
    assert desk.shop.confirm(action).state == "awaiting_staff"

    assert desk.send(desk.suggest("Thanks")).state == "sent"
    assert "Oh dear. Do confirm." in (prompt := str(script.requests[1].body))
    assert OFFER not in prompt


def test_a_later_proposal_is_previewed_after_the_earlier_ones(desk):
    more = {"more_to_do": True}
    both = LAMP | {"item_ids": ["lamp", "mug"]}
    chair = LAMP | {"order_number": "1002", "item_ids": ["chair"]}
    desk.runs.script(
        drafting(LAMP | more, chair, text=""), drafting(both | more, text=""), drafting(both), OFFER
    )
    suggestion = desk.suggest()
    kept, unticked = suggestions.proposals_of(suggestion)[::-1]
    assert (kept.card.amount, unticked.card.amount) == ("260.00", "150.00")

    assert desk.send(suggestion, proposal_ids=[str(kept.id)]).state == "edited"
    assert [(one.amount, one.state) for one in desk.actions()] == [(26000, "awaiting_customer")]


@pytest.mark.parametrize(
    ("change", "problem"),
    [("price", r"now comes to \$25.00, not \$20.00"), ("paid", "can no longer be requested"),
     ("policy", "is now against the policy")],
)  # fmt: skip
def test_a_proposal_that_has_changed_stops_the_whole_send(desk, change, problem):
    second = "draft_return" if change == "policy" else "draft_refund"
    desk.runs.script(Reply(OFFER, (("draft_refund", LAMP), (second, MUG))))
    suggestion = desk.suggest()
    if change == "price":
        desk.shop.load(orders=[records.order("#1001", items={"Lamp": "240", "Mug": ("25", 2)})])
    elif change == "paid":
        desk.shop.pay(desk.shop.draft("mug", "mug"))
    else:
        desk.shop.set_policy(excluded_items=["mug"])
    before = desk.actions(), desk.feed()

    with pytest.raises(Conflict, match=problem):
        desk.send(suggestion)
    assert (desk.actions(), desk.feed()) == before
    desk.send(suggestion, proposal_ids=[suggestion.proposals[0]["id"]])
    assert desk.actions()[-1].amount == 24000


def test_a_newer_message_makes_it_stale_and_the_next_one_answers_both(desk):
    script = desk.runs.script("First.", "Second.")
    first, run = desk.suggest("One"), desk.runs.submit("Two")
    with pytest.raises(Conflict, match="moved on"):
        desk.send(first)
    second = desk.made_by(desk.runs.perform(run).id)
    assert "First." not in str(script.requests[1].body)

    with desk.shop.scope():
        suggestions.discard(second.id, by=desk.shop.owner)
    with pytest.raises(Conflict, match="discarded"):
        desk.send(second)
    assert handoff.awaits_only_reply(desk.conversation)


def test_outcomes_still_go_out_by_themselves(desk):
    desk.runs.script()
    desk.shop.pay(desk.shop.draft("mug", within=desk.runs.conversation))
    with desk.shop.scope():
        run = lifecycle.active_run(desk.conversation)
    desk.runs.perform(run)
    assert ["$20.00" in reply for reply in desk.runs.replies()] == [True]
    assert desk.conversation.handed_off_at is None


def test_staff_can_ask_for_one_in_a_conversation_that_they_have_taken_over(desk):
    desk.set_mode("automatic")
    desk.runs.script("Try the other switch.")
    with desk.shop.scope():
        staff.take_over(desk.id, by=desk.shop.owner)
    desk.runs.submit("It will not light")
    last_seq, suggestion = desk.conversation.last_seq, desk.ask()
    assert (suggestion.text, desk.conversation.last_seq) == ("Try the other switch.", last_seq)
    desk.send(suggestion)
    assert desk.conversation.taken_by_id == desk.shop.owner.id


def test_a_false_claim_is_kept_out_of_a_suggestion(desk):
    desk.runs.script(*["I have refunded your order. Have a nice day."] * 2)
    assert "refunded" not in (text := desk.suggest().text)
    assert "nice day" in text


def test_a_crash_loses_no_proposal_and_repeats_no_call(desk, monkeypatch):
    script, write = desk.runs.script(drafting(LAMP, MUG)), Attempt.write
    run = desk.runs.submit()

    async def crash(attempt, work, **options):
        if "m1.t0" in attempt.steps:
            raise ConnectionError
        return await write(attempt, work, **options)

    with monkeypatch.context() as crashing, pytest.raises(ConnectionError):  # noqa: PT012
        crashing.setattr(Attempt, "write", crash)
        desk.runs.perform(run)
    proposals = suggestions.proposals_of(desk.made_by(desk.runs.perform(run).id))
    assert [one.card.amount for one in proposals] == ["240.00", "20.00"]
    assert (len(script.requests), desk.actions()) == (1, [])


def test_a_run_that_fails_tells_only_staff(desk):
    reading = call("get_order", order_number="1001")
    desk.runs.script(reading, reading, budgets={"model_calls": 1})
    assert desk.suggest().state == "failed"
    assert desk.feed() == [("message", "customer")]
    assert handoff.awaits_only_reply(desk.conversation)


def test_with_no_model_it_suggests_only_an_answer_that_needs_no_menu(desk):
    desk.runs.script(Failure(401), Failure(401))
    tracking = desk.suggest("Where is order 1002?")
    assert "#1002" in tracking.text
    desk.send(tracking)
    assert (none := desk.suggest("I want a refund")).state == "none"
    assert (none.text, desk.runs.replies()) == ("", [])


def test_an_outcome_that_nobody_has_told_yet_makes_a_suggestion_stale(desk):
    action = desk.shop.confirm(desk.shop.draft("lamp", within=desk.runs.conversation))
    desk.runs.script("It still waits for approval.")
    with desk.shop.scope():
        staff.take_over(desk.id, by=desk.shop.owner)
    suggestion = desk.suggest("Any news?")
    desk.shop.advance(desk.shop.approve(action))
    with pytest.raises(Conflict, match="moved on"):
        desk.send(suggestion)
