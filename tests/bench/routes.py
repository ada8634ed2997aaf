"""A request for every route in the access table, and for each list's tabs, filters and searches."""

import html
import re
from functools import partial

from tests.bench.year import words
from tests.support.clients import link
from tests.support.records import ALICE
from tests.web.access_tables import API, DESK, PUBLIC, WIDGET
from web.desk.reports import periods
from web.desk.reports.exports import TABLES

A_YEAR = periods.last_days(periods.MAX_DAYS).query
YEARS_REPORT = f"GET reports/?{A_YEAR}"
SEARCHES = {
    "a common word": "order",
    "a rare word": words.MADE_UP[3000],
    "two words": "parcel broken",
    "a prefix": "re",
    "an email": words.person(77)[1],
    "an order": "100077",
    "nothing": "xylophone",
}
# They stream the whole year, so they are not timed as pages.
DOWNLOADS = ("reports/<table>.csv", "setup/privacy/export/")
API_VARIANTS = (
    "actions?state=awaiting_staff",
    "actions?state=awaiting_staff&limit=10",
    "actions?state=failed",
    "returns?limit=10",
    "actions?conversation_id=<conversation_id>",
    "returns?status=all",
    "passages?question=where is my parcel",
)


def requests(cast):
    """By label, a function that makes the request ready, and returns one that sends it."""

    def ready(send, route):
        return partial(send, cast.fill(route))  # A request that removes a row gets a new one.

    found = (*_api(cast), *_desk(cast), *_public(cast))
    return {label: partial(ready, send, route) for label, send, route in found}


def _api(cast):
    for method, route, *_access, body in [*API, *(("GET", one, None) for one in API_VARIANTS)]:
        sent = {"files": {"file": ("a.exe", b"")}} if body == "file" else {"json": cast.fill(body)}
        yield f"{method} /api/v1/{route}", partial(_call_api, cast.shop.api, method, sent), route


def _desk(cast):
    desk = cast.shop.desk()
    for method, route, *_access in DESK:
        if route not in DOWNLOADS:
            yield f"{method} {route or '/t/<slug>/'}", partial(desk.request, method), route
        if method == "GET" and "<" not in route:
            for label, query in _variants(desk.get(route)):
                yield f"GET {route}{label}", desk.get, route + query
    yield YEARS_REPORT, desk.get, f"reports/?{A_YEAR}"
    for route in cast.regulars_routes:
        yield f"GET {re.sub(r'[0-9a-f-]{36}', '<id>', route)}, for the regular", desk.get, route


def _public(cast):
    alice = cast.shop.widget(ALICE)
    for route, body, *_access in WIDGET:
        label = f"{'GET' if body is None else 'POST'} /widget/api/<key>/{route}"
        yield label, partial(_call_widget, alice, body), route
    for route in PUBLIC:
        yield f"GET /{route}", cast.shop.site.http.get, f"/{route}"


def exports():
    return [f"reports/{table}.csv?{A_YEAR}" for table in TABLES]


def _call_api(api, method, sent, route):
    path, _, query = route.partition("?")
    return api.request(method, f"/{path}", params=query, **sent)


def _call_widget(widget, body, route):
    if body == "file":
        return widget.attach(b"")
    return widget.get(route) if body is None else widget.post(route, body)


def _variants(page):
    """What the page's own controls lead to, each as a label and a query."""
    tabs = [html.unescape(one) for one in re.findall(r'<a href="(\?view=[^"]+)"', page.text)]
    yield from ((tab, tab) for tab in tabs)
    if later := link(page, "next"):
        yield ", the next page", later
    widest = "?view=all&" if "?view=all" in tabs else "?"
    if 'name="q"' in page.text:
        yield from ((f"{widest}q=<{what}>", f"{widest}q={q}") for what, q in SEARCHES.items())
        for name, options in re.findall(
            r'<select\s+name="(\w+)"(.*?)</select>', page.text, re.DOTALL
        ):
            for n, value in enumerate(re.findall(r'value="([^"]+)"', options)):
                label = value if len(value) < 36 else f"<{n}>"
                yield f"{widest}{name}={label}", f"{widest}{name}={value}"
