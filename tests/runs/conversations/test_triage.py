from contextlib import suppress
from functools import partial

import pytest

from agents import embeddings
from agents.triage import urgency
from chat import feed
from chat.channels import reply_modes
from chat.models import Conversation, Priority
from runs.conversations import intake, staff, triage

THREAT = "Refund me by Friday, or I will ask my bank for a chargeback."
CASES = {
    THREAT: "threat",
    "Hallo,\n\ndas Paket ist nie angekommen. Ich übergebe das meinem Anwalt.\n\nUte": "threat",
    "Voy a denunciarlos y a hablar con mi abogado": "threat",
    "Vous êtes une bande d'escrocs et de voleurs !!": "anger",
    "ふざけるな、この詐欺師": "anger",
    "انتم حرامية ونصابين": "anger",
    "It is a bit annoying that it came late": None,
    "My bank has not shown the refund yet": None,
}


@pytest.fixture(params=["by meaning", "by spelling"])
def either_way(request, monkeypatch):
    def fail(*_texts, **_options):
        raise embeddings.Unavailable

    if request.param == "by spelling":
        monkeypatch.setattr(embeddings, "embed", fail)
    else:
        with suppress(embeddings.Unavailable):
            urgency.prepare()


def write(shop, conversation, text):
    with shop.scope():
        intake.submit(text, partial(feed.lock, conversation.id))
    assert shop.jobs(triage.TRIAGE)
    shop.do_job(triage.TRIAGE, conversation.id, triage.triage)
    with shop.scope():
        return Conversation.find(pk=conversation.id)


@pytest.mark.usefixtures("either_way")
def test_threats_and_anger_are_urgent_and_annoyance_is_not():
    assert {text: urgency.read(text) for text in CASES} == CASES


def test_the_first_clear_request_gives_the_topic(still_shop):
    conversation = still_shop.conversation()
    texts = ("Hello", "Where is my order?", "I want to cancel my order")
    found = [write(still_shop, conversation, text) for text in texts]
    assert [one.topic for one in found] == ["other", "delivery", "delivery"]
    assert (found[-1].priority, found[-1].handed_off_at) == (Priority.NORMAL, None)


@pytest.mark.parametrize("state", ["automatic", "suggested", "taken"])
def test_a_threat_is_handed_off_as_urgent_once(still_shop, state):
    shop, conversation = still_shop, still_shop.conversation()
    with shop.scope():
        if state == "taken":
            staff.take_over(conversation.id, by=shop.owner)
        else:
            reply_modes.set_mode("api", state, by=shop.owner)
    found = write(shop, conversation, THREAT)
    assert (found.priority, found.was_handed_off) == (Priority.URGENT, True)
    assert "chargeback" in found.handoff_summary

    with shop.scope():
        Conversation.objects.update(priority=Priority.NORMAL)
    assert write(shop, conversation, "Thank you").priority == Priority.NORMAL
