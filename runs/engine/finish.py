"""The ways in which a worker ends its run.

Each is one transaction, under the conversation's lock.
"""

from collections.abc import Iterable
from typing import Any

from agents.context import Exchange, RunBrief, Turn
from agents.guided import outcomes
from agents.guided.state import TALK_TO_PERSON, label_for
from agents.knowledge import citations
from agents.spec import GUIDED
from agents.wording import Assistant, Menu
from approvals import cards
from approvals.states import State
from approvals.wording import Promise
from billing import usage
from chat import feed, handoff
from chat.languages import texts
from chat.models import Author, Conversation, EventType, Mode
from chat.pickers import Picker
from jobs.leases import Lease
from runs.engine import lifecycle, order_cards, product_cards, suggesting
from runs.engine.attempt import Attempt
from runs.engine.journal import Journal
from runs.models import ACTIVE, Run, Status, StopReason, Trigger
from runs.reporting import causes
from runs.search import RUN_INDEX

RECENT_EVENTS = 6  # About one exchange.


def complete(conversation: Conversation, journal: Journal) -> None:
    attempt, observations = journal.attempt, journal.observations
    run = attempt.run
    menu = (journal.responses[-1].metadata or {}) if journal.author == GUIDED else {}
    if attempt.brief.is_for_staff and journal.author == GUIDED != run.model:
        # The model failed. Guided mode cannot help staff, and would wrongly tell them to add one.
        cause = causes.cause_for(run, attempt.steps.values()) or "The model gave no usable answer."
        journal.exchange.turns[-1].text = f"I can't answer just now. {cause}"
        menu = menu | {"text": ""}
    if attempt.brief.news:
        told = texts.paragraphs(*(card.sentence for card in attempt.brief.news))
        _post(conversation, run, told, [])
        journal.exchange.turns.insert(0, Turn(text=str(told)))
    if run.only_suggests:
        _suggest(conversation, journal, menu)
        return
    if menu.get("is_silent"):
        _end(conversation, run, Status.COMPLETED, StopReason.WITH_STAFF)
        return
    journal.exchange.memo = menu.get("memo", {})
    journal.exchange.prefetched = attempt.brief.prefetched
    if attempt.brief.is_email:  # Text beside a tool call was not sent.
        for turn in journal.exchange.turns:
            turn.text = "" if turn.calls else turn.text
    run.exchange = journal.exchange.model_dump_json()
    run.reply, cited = citations.without_marks(journal.exchange.turns[-1].text), _cited(journal)
    sources = {"sources": [one.model_dump(exclude={"mark"}) for one in cited]} if cited else {}

    is_refused = any(observation.offers_person for observation in observations)
    choices = _with_person(conversation, attempt.brief, menu.get("choices", ()), is_refused)
    picker = Picker(**menu["picker"]) if menu.get("picker") else None
    reply = texts.load(menu.get("text", "")) or journal.corrected_reply or run.reply
    _post(conversation, run, reply, choices, picker, scripted=journal.author == GUIDED, **sources)
    _show_cards(conversation, journal, has_picker=bool(picker))
    _bill(conversation, journal)
    _end(conversation, run, Status.COMPLETED, StopReason.ANSWERED)


def _suggest(conversation: Conversation, journal: Journal, menu: dict[str, Any]) -> None:
    """The run keeps no exchange, so later turns see only what staff send."""
    run = journal.attempt.run
    if menu.get("is_silent"):
        suggesting.store_none(conversation, run)
        _end(conversation, run, Status.COMPLETED, StopReason.NO_SUGGESTION)
        return
    written = citations.without_marks(journal.exchange.turns[-1].text)
    text = texts.load(menu.get("text", "")) or journal.corrected_reply or written
    suggesting.store(conversation, journal, text, _cited(journal))
    _bill(conversation, journal)
    _end(conversation, run, Status.COMPLETED, StopReason.SUGGESTED)


def _cited(journal: Journal) -> list[citations.Citation]:
    earlier = (one for exchange in journal.attempt.brief.exchanges for one in exchange.citations)
    return citations.cited(journal.exchange.turns[-1].text, journal.exchange.citations, earlier)


def _bill(conversation: Conversation, journal: Journal) -> None:
    attempt = journal.attempt
    if attempt.brief.is_billable and journal.author != GUIDED and conversation.mode == Mode.LIVE:
        usage.record_run(attempt.run.id, attempt.account)


def tell_outcomes(conversation: Conversation, attempt: Attempt) -> None:
    """End a run that has only outcomes to tell. They come from the ledger, with no model call."""
    run, brief = attempt.run, attempt.brief
    if lines := [card.sentence for card in brief.news]:
        offer = outcomes.offer_after(brief, attempt.tools, attempt.policy)
        is_asking = offer == brief.offer and bool(offer.choices)
        if not is_asking and any(card.state == State.DECLINED for card in brief.news):
            lines.append(Menu.ANYTHING_ELSE())
        run.reply = str(reply := texts.paragraphs(*lines))
        run.exchange = Exchange(turns=[Turn(text=run.reply)], memo=brief.memo).model_dump_json()
        choices = _with_person(conversation, brief, offer.choices)
        _post(conversation, run, reply, choices, offer.picker)
    _end(conversation, run, Status.COMPLETED, StopReason.ANSWERED)


def fail(conversation: Conversation, run: Run, reason: StopReason) -> None:
    unanswered = [e for e in feed.unanswered(conversation) if e.seq <= (run.through_seq or e.seq)]
    lines = [cards.Card(**e.with_texts).sentence for e in unanswered if e.type == EventType.ACTION]
    is_unanswered = len(lines) < len(unanswered) or not lines
    if run.only_suggests and (is_unanswered or run.trigger == Trigger.SUGGESTION):
        if lines and run.trigger != Trigger.SUGGESTION and not conversation.taken_by_id:
            _post(conversation, run, texts.paragraphs(*lines), [])
        suggesting.store_none(conversation, run, reason)
        _end(conversation, run, Status.FAILED, reason)
        return
    is_for_staff = conversation.mode == Mode.DESK
    if is_unanswered:
        lines.append(f"I couldn't finish. {reason.label}." if is_for_staff else Assistant.APOLOGY())
    run.reply = str(reply := texts.paragraphs(*lines))
    _post(conversation, run, reply, [])
    if is_unanswered and not (is_for_staff or conversation.handed_off_at):
        handoff.request(conversation, f"The AI agent could not answer. {reason.label}.")
    _end(conversation, run, Status.FAILED, reason)


def fail_crashed(lease: Lease) -> None:
    """Fail a run that keeps crashing. It builds no context, since that may be what crashes."""
    conversation = feed.lock(Run.find(pk=lease.subject).conversation_id)
    lease.verify()
    if run := Run.objects.filter(pk=lease.subject, status__in=ACTIVE).first():
        run.through_seq = run.through_seq or conversation.last_seq
        fail(conversation, run, StopReason.CRASHED)


def _with_person(
    conversation: Conversation, brief: RunBrief, choices: Iterable[str], is_refused: bool = False
) -> list[str]:
    """A refusal, or a request that has ended badly, always offers a person."""
    is_due = is_refused or any(map(_suggests_a_person, brief.news))
    can_ask = not (conversation.handed_off_at or brief.is_for_staff)
    return list(dict.fromkeys([*choices, *[TALK_TO_PERSON] * (is_due and can_ask)]))


def _suggests_a_person(card: cards.Card) -> bool:
    """A promise that was not carried out is no failure, but its status says to ask for one."""
    endings = (Promise.CANCELLED(), Promise.ARRIVED())
    return card.tone == "bad" or any(str(ending) in str(card.status) for ending in endings)


def _post(
    conversation: Conversation,
    run: Run,
    text: texts.Text,
    choices: list[str],
    picker: Picker | None = None,
    **more: object,
) -> None:
    more = {"choices": [*map(label_for, choices)], "scripted": True} | more
    if picker:
        more["picker"] = picker.for_event()
    feed.post_message(conversation, Author.AGENT, text, run_id=str(run.id), **more)


def _end(conversation: Conversation, run: Run, status: Status, reason: StopReason) -> None:
    if run.trigger != Trigger.SUGGESTION:
        feed.mark_answered(conversation, run.through_seq or 0)
    lifecycle.end(conversation, run, status, reason)
    if conversation.mode == Mode.LIVE:
        RUN_INDEX.add(run)
    lifecycle.enqueue_if_needed(conversation)


def _show_cards(conversation: Conversation, journal: Journal, *, has_picker: bool) -> None:
    attempt, observations = journal.attempt, journal.observations
    drafted = [observation.action_id for observation in observations if observation.action_id]
    if not drafted:
        _show_records(conversation, journal, has_picker=has_picker)
    if conversation.customer_id is None:
        if any(observation.asks_sign_in for observation in observations):
            feed.append(conversation, EventType.SIGN_IN, {})
        return
    # A message never confirms a card, so show the unconfirmed cards again, unless they would come
    # between a question and its picker, or a reply and its own card.
    is_due = attempt.brief.new_messages and attempt.brief.requests and not (has_picker or drafted)
    again = cards.unconfirmed_ids(conversation) if is_due else []
    for action_id in dict.fromkeys([*again, *drafted]):
        cards.show(conversation, action_id)


def _show_records(conversation: Conversation, journal: Journal, *, has_picker: bool) -> None:
    brief, reply = journal.attempt.brief, journal.attempt.run.reply
    orders = order_cards.looked_up(journal.observations) or order_cards.mentioned(
        conversation, brief, reply, used_tools=bool(journal.observations)
    )
    # `in_picker` lets a client that shows the picker skip the order cards.
    shown = {"orders": orders} | ({"in_picker": True} if has_picker else {})
    if orders and not _was_just_shown(conversation, shown):
        feed.append(conversation, EventType.ORDERS, shown)
    products = product_cards.for_reply(journal.observations, brief, journal.exchange, reply)
    if products and not (has_picker or _was_just_shown(conversation, {"products": products})):
        feed.append(conversation, EventType.PRODUCTS, {"products": products})


def _was_just_shown(conversation: Conversation, shown: dict[str, Any]) -> bool:
    if not conversation.answered_seq:  # This is the first reply.
        return False
    recent = conversation.events.filter(seq__gt=conversation.last_seq - RECENT_EVENTS)
    return shown in recent.values_list("data", flat=True)
