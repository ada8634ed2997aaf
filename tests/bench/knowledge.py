"""Recall on a real help centre, and the time of a search among up to 10,000 passages.

`QUESTIONS=FILE make bench ONLY=knowledge` scores that file in place of the fresh questions. Each
line is {"question": ..., "answer": a pattern that the answering passage matches, or null}.
"""

import json
import os
import re
import statistics
import time
from pathlib import Path
from unittest.mock import patch

from django.core.files.uploadedfile import SimpleUploadedFile

from agents.knowledge import articles, search, vectors
from agents.models import Article, Passage
from tests.bench.questions import ANSWERED, UNANSWERED
from tests.bench.turn import report
from tests.bench.year import copying
from tests.support import outside
from tests.support.shop import Shop
from tests.support.waiting import until

SETS = Path(__file__).with_name("sets")
MULTIPLY = """
    WITH copies AS MATERIALIZED (
        SELECT gen_random_uuid() AS new_id, agents_passage.* FROM agents_passage,
            generate_series(1, 100) AS copy
        WHERE tenant_id = %s ORDER BY copy LIMIT %s
    ), passages AS (
        INSERT INTO agents_passage (id, tenant_id, created_at, article_id, version, position,
            heading, text, embedded_by, embedding, sentences)
        SELECT new_id, tenant_id, now(), article_id, version, position,
            heading, text, embedded_by, embedding, sentences
        FROM copies
    )
    INSERT INTO agents_keyword (tenant_id, passage_id, word)
    SELECT copies.tenant_id, new_id, word FROM copies JOIN agents_keyword ON passage_id = id
"""


def read(path):
    lines = map(json.loads, filter(str.strip, Path(path).read_text().splitlines()))
    return [(line["question"], line["answer"]) for line in lines]


def score(shop, name, questions, target=None):
    """How often three hits hold the answering passage, and how often no answer gives no hit."""
    found, close, sizes, empty, not_close = [], [], [], [], []
    for question, answer in questions:
        hits = search.find(shop.id, question)
        texts = [" ".join(hit.text.split()) for hit in hits]
        is_close = bool(hits) and hits[0].is_close
        if answer is None:
            empty.append(not texts)
            not_close.append(not is_close)
        else:
            found.append(any(re.search(answer, text, re.IGNORECASE) for text in texts))
            close.append(found[-1] and is_close)
            sizes.append(sum(len(hit.text) for hit in hits))
    if found:
        share = statistics.mean(found)
        goal = {"target": str(target), "met": share >= target} if target else {}
        report(f"Recall@3, {name}", f"{sum(found)} of {len(found)} ({share:.3f})", **goal)
        report("  without weak matches", f"{sum(close)} of {len(close)}")
        report("  mean characters in a search's hits", f"{statistics.mean(sizes):,.0f}")
    if empty:
        report("  with no answer, and found no passage", f"{sum(empty)} of {len(empty)}")
        report("  with no answer, and found no close one", f"{sum(not_close)} of {len(empty)}")


def time_searches(shop, label):
    times = []
    for question in [*ANSWERED] * 3:
        began = time.perf_counter()
        search.find(shop.id, question)
        times.append(1000 * (time.perf_counter() - began))
    cuts = statistics.quantiles(times, n=20)
    report(f"{label}, median and p95", f"{cuts[9]:.0f}, {cuts[18]:.0f} ms")


def measure(_site):
    shop = Shop()
    for path in sorted(outside.needed("help-centre").glob("*.md")):
        articles.upload(SimpleUploadedFile(path.name, path.read_bytes()), by=shop.owner)

    def is_indexed():
        with shop.scope():
            return not Article.objects.exclude(stage="done").exists()

    until(is_indexed, 600)
    vectors.prepare()
    fresh = Path(os.environ.get("QUESTIONS", SETS / "questions.jsonl"))
    if "QUESTIONS" in os.environ or fresh.exists():
        score(shop, fresh.name, read(fresh), target=0.9)
    tuning = [*ANSWERED.items(), *((question, None) for question in UNANSWERED)]
    tuning += read(SETS / "questions_tuning.jsonl")
    score(shop, "the questions that it was tuned on", tuning)
    score(shop, "asked in five other languages", read(SETS / "questions_translated.jsonl"))
    with patch.object(vectors, "has_column", bool):
        score(shop, "tuning questions by full text alone", tuning)

    for size in (1000, 10_000):
        with shop.scope():
            missing = size - Passage.objects.count()
        with copying.database() as database:
            database.execute(MULTIPLY, [shop.id, missing])
            database.execute("VACUUM ANALYZE agents_passage, agents_keyword")
        time_searches(shop, f"A search of {size:,} passages")
        with patch.object(vectors, "has_column", bool):
            time_searches(shop, "  by full text alone")
