"""What customers and staff do. Each story is played once for real, and then copied."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from django.utils import timezone

from accounts import scope
from approvals import returns
from approvals.review import decisions
from chat import feed
from chat.models import Priority
from runs.conversations import closing, email_intake, staff
from tests.bench import turn
from tests.simulators.models import call
from tests.support.parcels import parcel, shipped

# Each copy has sentences of its own in place of these.
SENTENCES = {name: f"Lorem {name}" for name in ("question", "answer", "follow_up", "reason")}
QUESTION, ANSWER, FOLLOW_UP, REASON = SENTENCES.values()
ITEMS = {"Lamp": "240.00", "Mug": ("20.00", 2)}


@dataclass
class Story:
    shop: object
    email: str
    number: str
    team: list

    def ask(self, *calls, is_guest=False):
        self.shop.model.replies[:] = [*calls, ANSWER]
        self.widget = self.shop.widget(None if is_guest else self.email)
        self.say(QUESTION)

    def say(self, text):
        self.widget.conversation_id = self.id = self.widget.send(text)["conversation_id"]
        turn.wait_until_idle(self.shop)

    def request(self, kind, item, category="damaged"):
        arguments = {"order_number": self.number, "item_ids": [item], "category": category}
        look_up = call("get_order", order_number=self.number)
        self.ask(look_up, call(f"draft_{kind}", **arguments, reason=REASON))
        [action] = self.shop.api.actions({"conversation_id": self.id})
        return action

    def confirm(self, *request):
        return self.shop.api.answer(self.request(*request), "confirm")

    def rate(self, helpful):
        self.widget.tell("rating", helpful=helpful).raise_for_status()

    def close(self):
        turn.wait_until_idle(self.shop)
        with self.shop.scope():
            closing.close(feed.lock(self.id))


def asks_where(story):
    story.ask(call("get_order", order_number=story.number))
    story.close()


def asks_twice_and_is_content(story):
    story.ask(call("get_order", order_number=story.number))
    story.say(FOLLOW_UP)
    story.rate(True)
    story.close()


def chats_as_a_guest(story):
    story.ask(is_guest=True)
    story.close()


def finds_no_article(story):
    story.ask(call("search_knowledge", query=REASON), is_guest=True)
    story.rate(False)
    story.close()


def waits_for_a_person(story):
    story.ask(call("hand_off", summary=REASON))


def is_helped_by_a_person(story):
    waits_for_a_person(story)
    with story.shop.scope():
        staff.add_note(story.id, REASON, by=story.team[0])
        staff.add_tag(story.id, "helped", by=story.team[0])
        staff.reply(story.id, FOLLOW_UP, by=story.team[0])
        staff.resolve(story.id, by=story.team[0])
    story.close()


def sends_a_mail(story):
    mail = (
        f"From: {story.email}\nMessage-ID: <{uuid4().hex}@example.com>\nSubject: Help\n\n{QUESTION}"
    )
    story.shop.model.replies[:] = [ANSWER]
    story.id = email_intake.receive(story.shop.id, mail.encode())
    turn.wait_until_idle(story.shop)


def is_answered_by_mail(story):
    sends_a_mail(story)
    with story.shop.scope():
        staff.reply(story.id, FOLLOW_UP, by=story.team[0])
        staff.resolve(story.id, by=story.team[0])
    story.close()


def is_urgent(story):
    waits_for_a_person(story)
    with story.shop.scope():
        staff.set_priority(story.id, Priority.URGENT, by=story.team[0])
        staff.add_tag(story.id, "chargeback", by=story.team[0])
        staff.assign(story.id, story.shop.owner, by=story.shop.owner)


def is_snoozed(story):
    waits_for_a_person(story)
    with story.shop.scope():
        staff.snooze(story.id, timezone.now() + timedelta(days=7), by=story.team[0])


def is_refunded_at_once(story):
    story.shop.api.reaches(story.confirm("refund", "mug"), "verified")
    story.close()


def declines_the_card(story):
    story.shop.api.answer(story.request("refund", "mug", "wrong_item"), "decline")
    story.close()


def waits_for_approval(story):
    return story.confirm("refund", "lamp")


def is_approved(story, kind="refund"):
    action = story.confirm(kind, "lamp")
    with scope.tenant(story.shop.id):
        decisions.approve(action["id"], action["digest"], by=story.team[1])
    story.shop.api.reaches(action, "verified")
    story.close()


def is_sent_a_replacement(story):
    is_approved(story, "replacement")


def is_promised_a_refund(story):
    story.shop.load(orders=[shipped(story.number, parcel(due=1), email=story.email, items=ITEMS)])
    action = story.confirm("refund", "lamp", "not_received")
    story.shop.api.answer(action, "approve")
    story.shop.api.reaches(action, "scheduled")


def is_rejected(story):
    story.shop.api.answer(waits_for_approval(story), "reject")
    story.close()


def has_a_return_open(story):
    action = story.confirm("return", "mug", "changed_mind")
    if action["state"] == "awaiting_staff":
        story.shop.api.answer(action, "approve")
    story.shop.api.reaches(action, "verified")
    return action


def returns_an_item(story):
    returns.receive(has_a_return_open(story)["id"], [0], by=story.team[0])
    story.shop.api.reaches(story.shop.api.actions({"conversation_id": story.id})[-1], "verified")
    story.close()


# How many there are in a year of 100,000 conversations. They make 30,000 actions.
FINISHED = {
    asks_where: 20_000,
    is_answered_by_mail: 10_000,
    asks_twice_and_is_content: 17_000,
    chats_as_a_guest: 11_000,
    finds_no_article: 5_000,
    is_helped_by_a_person: 11_000,
    is_refunded_at_once: 10_000,
    is_approved: 6_000,
    is_sent_a_replacement: 1_900,
    is_rejected: 1_500,
    declines_the_card: 1_800,
    returns_an_item: 4_200,
}
# These are the latest.
UNFINISHED = {
    has_a_return_open: 200,
    waits_for_approval: 100,
    is_promised_a_refund: 100,
    waits_for_a_person: 70,
    sends_a_mail: 50,
    is_urgent: 30,
    is_snoozed: 50,
}
