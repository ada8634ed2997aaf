"""Compares what Makegood recorded with the simulators' own books and what each client saw."""

from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from approvals.models import Action
from billing.models import Report, Unreported, UsageRecord
from billing.usage import REPORT
from chat.models import Event
from jobs.models import Job
from runs.models import Run, Step
from stores.orders import match_key
from tests.chaos import mail, remedies
from tests.support.waiting import until

AUTOMATIC_LIMIT = 100
FINDINGS = (
    "duplicate refunds",
    "unapproved refunds",
    "refunds paid after they were withdrawn",
    "withdrawals told twice, or not at all",
    "lost refunds",
    "refunds that the ledger has wrong",
    "duplicate remedies",
    "unapproved remedies",
    "lost remedies",
    "remedies that the ledger has wrong",
    "promises kept too early",
    "decisions that counted twice",
    "messages or outcomes left unanswered",
    "replies mailed twice, or not at all",
    "mail outside its thread",
    "journaled steps run again",
    "writes by a worker that was replaced",
    "usage not counted exactly once",
    "meters that differ from our totals",
    "feeds incomplete or out of order",
    "answers that were a 500 or a wrong refusal",
    "kinds of fault that never happened",
)
MUST_HAPPEN = (
    "runs taken over from a frozen worker",
    "kills that came between commits",
    "kill a worker",
    "restart postgres",
    "wipe the broker",
    "restart the broker",
    "restart the web process",
    "roll the workers",
    "repeated tasks",
    "outside refunds",
    "approvals that came back",
    "late failures",
    "repeated decisions",
    "withdrawals by button",
    "withdrawals by asking",
    "withdrawals too late",
    "repeated mail",
    "renumbered mailboxes",
    "decisions by a mail's link",
    "model errors",
    "meter errors",
)


def judge(world):
    found = {name: [] for name in FINDINGS}
    for shop in world.shops:
        customers = [customer for customer in world.customers if customer.shop is shop]
        with shop.scope():
            steps, runs = list(Step.objects.all()), list(Run.objects.all())
            usage = list(UsageRecord.objects.all())
        calls = [step for step in steps if step.kind == "model"]
        cases = [*_steps(world, steps), *_usage(calls, runs, usage)]
        cases += _uncounted(world, customers, calls, runs, usage)
        cases += _meters(shop, usage)
        cases += of_customers(shop, customers)
        for name, case in cases:
            found[name].append(case)
    due = [*MUST_HAPPEN, *(f"{shop.platform} errors" for shop in world.shops)]
    # Of two or three who ask for a remedy, every one may meet a fault that leaves it to staff.
    asked = Counter(getattr(customer, "wants", None) for customer in world.customers)
    due += [wants for wants in remedies.DRAFTS if asked[wants] >= 10]
    found[FINDINGS[-1]] = [fault for fault in due if not world.faults[fault]]
    return found


def of_customers(shop, customers):
    actions, feeds = defaultdict(list), defaultdict(list)
    with shop.scope():
        for action in Action.objects.prefetch_related("legs"):
            actions[action.order_key].append(action)
        for event in Event.objects.all():
            feeds[str(event.conversation_id)].append(event)
    for customer in customers:
        judge_effects = remedies.findings if isinstance(customer, remedies.RemedySeeker) else _money
        yield from judge_effects(customer, actions[match_key(customer.number)])
        if any(times > 1 for times in customer.taken.values()):
            yield "decisions that counted twice", customer.number
        if isinstance(customer, mail.Mailer):
            yield from mail.findings(customer)
        yield from _feed(customer, feeds[customer.conversation_id])


def _money(customer, actions):
    due = int(customer.price)
    paid, states = customer.shop.gone(customer), [action.state for action in actions]
    case = (customer.number, paid, states, [action.reasons for action in actions])
    is_automatic = due <= AUTOMATIC_LIMIT and not customer.is_refunded_elsewhere
    allowed = customer.confirmed and (customer.approved or is_automatic)
    if len(paid) > 1:
        yield "duplicate refunds", case
    if paid and (not allowed or paid[0] != due * 100):
        yield "unapproved refunds", case
    if paid and customer.has_withdrawn:
        yield "refunds paid after they were withdrawn", case
    paid_out = sum(leg.paid_out for action in actions for leg in action.legs.all())
    if states.count("verified") != len(paid[:1]) or paid_out != sum(paid):
        yield "refunds that the ledger has wrong", case
    if allowed and not (paid or customer.has_withdrawn):
        yield "lost refunds", case


def _feed(customer, stored):
    seen = [(event["seq"], event["type"]) for event in customer.events]
    if seen != [(seq, event.type) for seq, event in enumerate(stored, 1)]:
        yield "feeds incomplete or out of order", customer.number
    messages = [event for event in stored if event.type == "message"]
    said = [event.data["text"] for event in messages if event.data["author"] == "customer"]
    replies = [event for event in messages if event.data["author"] == "agent"]
    owed = max(event.seq for event in stored if event.needs_answer)
    twice = Counter(event.data["run_id"] for event in replies).most_common(1)
    faults = {
        "a message is missing or repeated": said != customer.accepted,
        "the customer gave up waiting": customer.gave_up,
        "a reply is owed": not replies or replies[-1].seq < owed,
    }
    if causes := [cause for cause, is_so in faults.items() if is_so]:
        yield "messages or outcomes left unanswered", (customer.number, causes, customer.card)
    elif twice[0][1] > 1:
        yield "journaled steps run again", (customer.number, "a run replied twice")
    # After the button, a message is owed. After asking, the reply is that message.
    news = [e for e in stored if e.needs_answer and e.data.get("withdrawn_by_customer")]
    if len(news) != customer.is_withdrawal_taken:
        yield "withdrawals told twice, or not at all", (customer.number, len(news))
    for error in customer.server_errors:
        yield "answers that were a 500 or a wrong refusal", error


def _steps(world, steps):
    by_step = defaultdict(list)
    for call in world.calls:
        by_step[call.step].append(call.at)
    wakings = [woke for _, woke in world.havoc.freezes]
    for step in (step for step in steps if step.name != "guided"):
        began = step.created_at.timestamp()
        ended = (step.created_at + timedelta(milliseconds=step.milliseconds)).timestamp()
        if step.kind == "model" and not step.failed:
            later = [at for at in by_step[world.calls[step.input_tokens - 1].step] if at > ended]
            # A worker frozen halfway through sending a request finishes sending it when it wakes.
            if any(all(not 0 < at - woke < 1 for woke in wakings) for at in later):
                yield "journaled steps run again", (step.run_id, step.key)
        for froze, woke in world.havoc.freezes:
            if began < froze and ended > woke and _was_taken_over(world, step, froze, woke):
                yield "writes by a worker that was replaced", (step.run_id, step.key)


def _was_taken_over(world, step, froze, woke):
    """Whether another worker had begun a step of the same run meanwhile."""
    shop = next(shop for shop in world.shops if shop.id == step.tenant_id)
    with shop.scope():
        others = Step.objects.filter(run=step.run_id).values_list("created_at", flat=True)
        return any(froze + 1 < at.timestamp() < woke for at in others)


def _usage(steps, runs, usage):
    name = "usage not counted exactly once"
    calls = Counter((row.run_id, row.step, row.input_tokens) for row in usage if row.step)
    known = {(step.run_id, step.key, step.input_tokens): step for step in steps}
    answered = [key for key, step in known.items() if not step.failed and step.name != "guided"]
    yield from ((name, key) for key in answered if calls[key] != 1)
    yield from ((name, key) for key in calls if key not in known)
    yield from (
        (name, serial) for serial, n in Counter(key[2] for key in answered).items() if n > 1
    )

    guided = {step.run_id for step in steps if step.name == "guided"}
    billable = [r.id for r in runs if (r.status, r.trigger) == ("completed", "message")]
    expected = Counter(run_id for run_id in billable if run_id not in guided)
    billed = Counter(row.run_id for row in usage if not row.step)
    yield from ((name, run_id) for run_id in (billed - expected) + (expected - billed))


def _meters(shop, usage):
    def has_reported():
        with shop.scope():
            return not (Unreported.objects.exists() or Report.objects.filter(accepted_at=None))

    with shop.scope():  # After many faults, the next try can be five minutes away.
        Job.objects.filter(task=REPORT, leased_until=None).update(due_at=timezone.now())
    with suppress(AssertionError):  # What is never reported shows as a difference.
        until(has_reported, 120)
    ours = {
        "makegood_runs": sum(not row.step for row in usage),
        "makegood_model_cost": sum(row.cost_micros or 0 for row in usage),
    }
    for meter, total in ours.items():
        if not total or shop.meters.used(meter) != total:
            yield "meters that differ from our totals", (meter, total, shop.meters.used(meter))


def _uncounted(world, customers, steps, runs, usage):
    """By the model's books: exactly one of its answers to each step was counted.

    A run that was superseded, or fell back to guided mode, may have left its last answer unread.
    """
    guided = {step.run_id for step in steps if step.name == "guided"}
    unsure = {str(r.conversation_id) for r in runs if r.status != "completed" or r.id in guided}
    numbers = {customer.number for customer in customers if customer.conversation_id not in unsure}
    counted, answers = (
        {row.input_tokens for row in usage if row.output_tokens == 1 and ".x" not in row.step},
        defaultdict(set),
    )
    for serial, call in enumerate(world.calls, 1):
        if call.is_answered and call.number in numbers:
            answers[call.step].add(serial)
    for step, serials in answers.items():
        if len(serials & counted) != 1:
            yield "usage not counted exactly once", step
