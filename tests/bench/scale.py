"""The same requests with 10,000 and with 100,000 stored conversations."""

import time
from statistics import median

import psycopg
from django.conf import settings

from tests.bench import turn
from tests.support.records import ALICE
from tests.support.waiting import until

SIZES, SAMPLES = (10_000, 100_000), 60
# A stored conversation is a copy of a real one, with a paid refund. By table: its rows.
RUN = "SELECT run_id FROM approvals_action WHERE conversation_id = %(id)s"
ACTIONS = "SELECT id FROM approvals_action WHERE conversation_id = %(id)s"
COPIED = {
    "chat_customer": "id = (SELECT customer_id FROM chat_conversation WHERE id = %(id)s)",
    "chat_conversation": "id = %(id)s",
    "chat_event": "conversation_id = %(id)s AND seq <= 3",
    "runs_run": f"id IN ({RUN})",
    "runs_step": f"run_id IN ({RUN}) AND key = 'm2'",
    "approvals_action": "conversation_id = %(id)s",
    "approvals_leg": f"action_id IN ({ACTIONS})",
    "jobs_job": "subject = %(id)s",
}
RENAMED = ("id", "customer_id", "conversation_id", "run_id", "action_id", "subject")


def copy(conversation_id, first, last):
    host = settings.DATABASES["default"]["HOST"]
    with psycopg.connect(
        host=host, user="postgres", dbname="makegood", autocommit=True
    ) as database:
        database.execute("SET session_replication_role = replica")  # No checks of foreign keys.
        for table, rows in COPIED.items():
            names = [
                column.name for column in database.execute(f"TABLE {table} LIMIT 0").description
            ]
            values = [
                f"md5({name}::text || n)::uuid" if name in RENAMED
                else f'n || "{name}"' if name in ("email", "order_key")
                else f'"{name}"'
                for name in names
            ]  # fmt: skip
            copies = f"generate_series({first}, {last}) AS n"
            database.execute(
                f"INSERT INTO {table} SELECT {', '.join(values)} FROM"
                f" (SELECT * FROM {table} WHERE {rows}) AS t, {copies}",
                {"id": conversation_id},
            )
        database.execute("VACUUM ANALYZE")
        database.execute("CHECKPOINT")


def timed(work):
    began = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - began)


def measure(site):
    shop = turn.open_shop(site)
    shop.publish(model="guided")
    original = shop.api.ask_for_refund("Telescope", "2001", email="bob@example.com")
    [action] = shop.api.actions(original)
    shop.api.answer(shop.api.answer(action, "confirm"), "approve")
    until(lambda: len(shop.api.replies(original)) == 4)
    shop.publish()
    for amount in range(1, 11):
        shop.confirm(shop.draft(amount=str(amount)))
    desk, widget = shop.desk(), shop.widget(ALICE)
    widget.send(turn.QUESTION)

    def a_turn():
        started = shop.api.start(turn.QUESTION)
        path = f"/api/v1/conversations/{started['conversation_id']}/events"
        headers = shop.api.headers | {"Accept": "text/event-stream"}
        with site.http.stream("GET", path, headers=headers) as events:
            next(line for line in events.iter_lines() if '"completed"' in line)

    def a_reconnect():
        widget.start()
        with widget.socket() as tab:
            tab.runs_done()

    works = {
        "A turn": a_turn,
        "The inbox": lambda: desk.get("approvals/").raise_for_status(),
        "A reconnect": a_reconnect,
    }
    medians = []
    for first, last in zip((0, *SIZES), SIZES, strict=False):
        copy(original["conversation_id"], first + 1, last)
        samples = [{name: timed(work) for name, work in works.items()} for _ in range(SAMPLES)]
        medians.append({name: median(sample[name] for sample in samples) for name in works})
    for name in works:
        small, large = (times[name] for times in medians)
        label, ratio = f"{name}: {small:.1f} ms, then {large:.1f} ms", large / small
        turn.report(label, f"{ratio:.2f}×", "at most 1.2×", met=ratio <= 1.2)
