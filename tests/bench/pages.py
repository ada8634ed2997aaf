"""Every page and API route at a year's data, and against a tenth of it."""

import time
from functools import partial
from statistics import median

import psutil

from tests.bench import routes, year
from tests.bench.turn import report

SAMPLES, WRITE_SAMPLES = 20, 3
MOST_MS, MOST_REPORT_MS, MOST_RATIO = 150, 500, 2


def timed(send):
    began = time.perf_counter()
    response = send()
    took = 1000 * (time.perf_counter() - began)
    assert response.status_code < 500, (response.url, response.text)
    return took


def p95(times):
    return sorted(times)[round(0.95 * len(times)) - 1]


def compare(large, tenth, samples):
    """In turn, so that the machine's changes of speed fall on both."""
    pairs = [(timed(large()), timed(tenth())) for _ in range(samples + 1)][1:]
    full, part = zip(*pairs, strict=True)
    return full, median(full) / median(part)


def measure_reads(large, tenth):
    labels = [label for label in large if label.startswith("GET") and label in tenth]
    found = {label: compare(large[label], tenth[label], SAMPLES) for label in labels}
    missed = 0
    for label, (times, ratio) in sorted(found.items(), key=lambda one: -p95(one[1][0])):
        most = MOST_REPORT_MS if label == routes.YEARS_REPORT else MOST_MS
        met = p95(times) < most and ratio <= MOST_RATIO
        missed += not met
        figure = f"{p95(times):.0f} ms, {ratio:.2f}×"
        report(label, figure, f"p95 under {most} ms, at most {MOST_RATIO}×", met=met)
    report(f"Reads that miss a target, of {len(found)}", missed, 0, met=not missed)


def measure_writes(large, tenth):
    """With the access table's bodies, most of which are refused after the rows are read."""
    labels = [label for label in large if not label.startswith("GET")]
    found = {label: compare(large[label], tenth[label], WRITE_SAMPLES) for label in labels}
    for label, (times, ratio) in sorted(found.items(), key=lambda one: -median(one[1][0])):
        report(label, f"{median(times):.0f} ms, {ratio:.2f}×")


def measure_export(site, shop, route):
    web, desk = psutil.Process(site.pid("web")), shop.desk()
    before = most = web.memory_info().rss
    began, first, size = time.perf_counter(), None, 0
    with site.http.stream("GET", f"/t/{shop.slug}/{route}", headers=desk.headers) as response:
        lines = 0
        for chunk in response.raise_for_status().iter_bytes():
            size, lines = size + len(chunk), lines + chunk.count(b"\n")
            if first is None and lines > 1:  # The header alone would prove nothing.
                first = 1000 * (time.perf_counter() - began)
            most = max(most, web.memory_info().rss)
    name, extra = route.partition("?")[0], (most - before) / 2**20
    whole = f"{lines - 1:,} rows, {size / 2**20:.0f} MB, {time.perf_counter() - began:.1f} s"
    report(f"A year's {name}: first row", f"{first:.0f} ms", "300 ms", met=first <= 300)
    report(f"  Extra memory ({whole})", f"{extra:.0f} MB", "under 50 MB", met=extra < 50)


def measure_confirming(cast):
    shop, times = cast.shop, []
    # A replacement was free, and one that has been made good may have nothing left.
    recent = shop.store.orders_for(cast.regular, 50)
    for one in [one for one in recent if one.paid and not one.refunded][:5]:
        action = shop.draft(order=one.number, amount="1")
        path, body = f"/actions/{action.id}/confirm", {"digest": action.digest}
        times.append(timed(partial(shop.api.post, path, body)))
        assert shop.reload(action).reserved_at
    report("Confirming for the customer with 2,000 orders", f"{median(times):.0f} ms")


def measure_metrics(site):
    token = {"Authorization": f"Bearer {site.environment['MAKEGOOD_METRICS_TOKEN']}"}

    def scrape():
        return site.http.get("/metrics", headers=token).raise_for_status()

    took = p95([timed(scrape) for _ in range(SAMPLES)])
    label = f"/metrics at {year.SMALL_TENANTS:,} tenants, p95"
    report(label, f"{took:.0f} ms", "under 500 ms", met=took < 500)


def measure(site):
    filled = year.filled(site)
    measure_metrics(site)
    for route in routes.exports():
        measure_export(site, filled.large.shop, route)
    large, tenth = (routes.requests(cast) for cast in (filled.large, filled.tenth))
    measure_reads(large, tenth)
    measure_confirming(filled.large)
    measure_writes(large, tenth)
