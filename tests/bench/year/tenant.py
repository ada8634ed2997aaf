"""Fills one tenant. Orders and articles go in as a shop's do, and conversations are copies."""

import time
from datetime import timedelta
from random import Random

from django.utils import timezone

from accounts import scope
from agents.knowledge import articles
from approvals.models import Action
from billing.models import Account, UsageRecord
from chat import identity
from chat.models import Customer
from jobs import queue
from jobs.models import Job
from operations import search_index
from runs.models import DailyReport, Run, StaleMoment, Step
from runs.reporting import daily
from stores.models import ShopOrder
from tests.bench import plans, turn
from tests.bench.year import copying, stories, words
from tests.bench.year.stories import ITEMS, Story
from tests.support.records import ALICE, order
from tests.support.waiting import until
from tests.web import cast

ORDERS, CUSTOMERS, REGULARS_ORDERS, ARTICLES = 100_000, 60_000, 2_000, 2_000
COPY_KEYWORDS = """
    INSERT INTO agents_keyword (tenant_id, passage_id, word)
    SELECT tenant_id, copy.id, word FROM agents_keyword
    JOIN agents_passage AS original USING (tenant_id)
    JOIN agents_passage AS copy USING (tenant_id, text)
    WHERE tenant_id = %s AND original.id = passage_id
    ON CONFLICT DO NOTHING
"""
ORIGINAL_ARTICLES = 10
YEAR, RECENT = timedelta(days=365), timedelta(days=2)
BATCH = 2000


def fill(site, database, share):
    """The cast also has the email and the pages of a `regular`, who has the most orders."""
    began, random = time.monotonic(), Random(share)
    made = cast.assemble(site, site.models)
    shop = made.shop
    plans.subscribe(site, shop)
    shop.model = shop.script()
    shop.model.otherwise = stories.ANSWER
    orders = _add_orders(shop, random, share)
    team = [made.members["staff"], made.members["admin"]]
    templates = {
        play: _record(database, play, Story(shop, f"story{n}@example.com", f"#77{n:05}", team))
        for n, play in enumerate(stories.FINISHED | stories.UNFINISHED)
    }
    _add_conversations(database, random, share, templates, orders)
    _add_articles(database, shop, random, round(ARTICLES * share))
    with shop.scope():
        Account.objects.update(period_start=timezone.now() - timedelta(days=29))
    database.execute("ANALYZE")
    summarise(made)
    print(f"  (Filled {share:.0%} of a year in {time.monotonic() - began:.0f} s)", flush=True)
    return made


def summarise(made):
    """Do what the product would have done as the year went by, and find the regular's pages."""
    made.regular = words.person(0)[1]
    with made.shop.scope():
        scope.allow_long_work()
        search_index.rebuild()
        StaleMoment.objects.all().delete()
        DailyReport.objects.all().delete()
        daily.schedule()
        action = Action.objects.filter(customer__email=made.regular).latest("created_at")
    chat = f"conversations/{action.conversation_id}/"
    made.regulars_routes = [action.path, chat, f"{chat}orders/"]
    made.regulars_routes.append(f"customers/view/?email={made.regular}")
    _wait_for_jobs(made.shop)


def _add_orders(shop, random, share):
    """Gives each order's values for a template, oldest first."""
    count, now = round(ORDERS * share), timezone.now()
    people = [words.person(n) for n in range(round(CUSTOMERS * share))]
    buyers = [0] * round(REGULARS_ORDERS * share) + [*range(1, len(people))]
    buyers += random.choices(range(1, len(people)), k=count - len(buyers))
    random.shuffle(buyers)
    rows = []
    for n, buyer in enumerate(buyers):
        extras = random.sample(words.MADE_UP[:500], random.randint(0, 3))
        items = ITEMS | {name.title(): f"{random.randint(5, 90)}.00" for name in extras}
        placed = now - YEAR * (1 - n / count) - timedelta(days=5)
        dates = {"placed_at": str(placed), "delivered_at": str(placed + timedelta(days=3))}
        rows.append(order(f"#{100_000 + n}", people[buyer][1], items, **dates))
    shop.load(customers=[{"name": name, "email": email} for name, email in people], orders=rows)
    with shop.scope():
        scope.allow_long_work()
        customers = [Customer(name=name, email=email) for name, email in people]
        Customer.objects.bulk_create(customers, BATCH)
        ids = dict(ShopOrder.objects.values_list("key", "id"))
    return [
        {
            "key": (key := row["number"].lstrip("#")),
            "order_id": ids[key],
            "customer_id": customers[buyer].id,
            "email": customers[buyer].email,
        }
        for row, buyer in zip(rows, buyers, strict=True)
    ]


def _record(database, play, story):
    shop, key = story.shop, story.number.lstrip("#")
    shop.load(orders=[order(story.number, story.email, ITEMS)])
    with shop.scope():
        named = {"key": key, "email": story.email, "order_id": ShopOrder.find(key=key).id}
        named["customer_id"] = identity.get_or_create_customer(story.email).id
    began = timezone.now()
    play(story)
    _wait_for_jobs(shop)
    with shop.scope():
        # The journals would be gigabytes, which only a run's own page reads.
        Step.objects.filter(created_at__gte=began).update(input="{}", output="{}")
        Run.objects.filter(created_at__gte=began).update(exchange="")
    rows = copying.rows_since(database, shop.id, began, copying.tenant_wide_tables(database))
    rows.pop("agents_memory", None)  # A customer has only one.
    return copying.Template(rows, began, _call_ids(shop), **named, **stories.SENTENCES)


def _call_ids(shop):
    """A model call outside a run has an id that is no row's."""
    with shop.scope():
        return list(UsageRecord.objects.values_list("run_id", flat=True))


def _wait_for_jobs(shop):
    def is_done():
        with shop.scope():
            due = list(Job.objects.exclude(due_at__gt=timezone.now()))
            for job in due:  # The tests' site has no scheduler.
                queue.wake_on_commit(job.task, job.subject)
            return not due

    until(is_done, 240, pause=0.1)


def _add_conversations(database, random, share, templates, orders):
    finished, unfinished = (
        [play for play, count in counts.items() for _ in range(round(count * share))]
        for counts in (stories.FINISHED, stories.UNFINISHED)
    )
    random.shuffle(finished)
    random.shuffle(unfinished)
    end = timezone.now() - timedelta(hours=3)
    times = [end - YEAR * (1 - n / len(finished)) for n in range(len(finished))]
    times += [end - RECENT * (1 - n / len(unfinished)) for n in range(len(unfinished))]
    planned = list(zip(finished + unfinished, times, orders, strict=True))
    questions = [words.sentence(random) for _ in range(300)]

    def copy(play, at, about):
        said = {name: words.sentence(random) for name in stories.SENTENCES}
        said["answer"] = words.sentence(random, 30)
        if random.random() < 0.5:
            said["reason"] = random.choice(questions)
        return templates[play].copy(random, at, random.uniform(1, 1000), **about, **said)

    for start in range(0, len(planned), BATCH):
        copying.write(database, [copy(*one) for one in planned[start : start + BATCH]])


def _add_articles(database, shop, random, count):
    """A few are embedded for real. Their copies keep those vectors."""
    templates = []
    for n in range(ORIGINAL_ARTICLES):
        began = timezone.now()
        sections = [words.section(random) for _ in range(n % 5 + 1)]
        with shop.scope():
            articles.save(None, stories.QUESTION, "\n\n".join(sections), by=shop.owner)
        _wait_for_jobs(shop)
        rows = copying.rows_since(database, shop.id, began, copying.tenant_wide_tables(database))
        templates.append(copying.Template(rows, began, title=stories.QUESTION))
    times = [timezone.now() - YEAR * random.random() for _ in range(count - ORIGINAL_ARTICLES)]
    copies = [
        random.choice(templates).copy(random, at, title=words.sentence(random)) for at in times
    ]
    copying.write(database, copies)
    database.execute(COPY_KEYWORDS, [shop.id])


def add_small_ones(site, database, count):
    """Each has had one conversation, with a refund, in the last hour."""
    began, random = timezone.now(), Random(0)
    shop = turn.open_shop(site)
    shop.load(orders=[order("#7", items=ITEMS)])
    stories.is_refunded_at_once(Story(shop, ALICE, "#7", []))
    _wait_for_jobs(shop)
    rows = {"accounts_tenant": copying.read(database, "accounts_tenant", f"id = '{shop.id}'")}
    rows |= copying.rows_since(database, shop.id, began)
    named = {"slug": shop.slug, "widget_key": shop.tenant.widget_key}
    template = copying.Template(rows, began, _call_ids(shop), **named)
    copies = (
        template.copy(
            random,
            began - timedelta(hours=random.random()),
            slug=f"small-{n}",
            widget_key=random.randbytes(16).hex(),
        )
        for n in range(count)
    )
    copying.write(database, copies)
