"""axe's WCAG 2.2 A and AA rules, on every staff page and on each state of the widget."""

import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from runs.models import ACTIVE, Run
from tests.journeys.pages import Chat, open_desk
from tests.support.clients import shop_token
from tests.support.records import ALICE, picture
from tests.support.waiting import until
from tests.web.access_tables import DESK, PUBLIC
from tests.web.cast import assemble

RULES = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "iframes": False}
RULES["resultTypes"] = ["violations"]  # Describing all that passed takes longer than checking.
SCREENS = {
    "desktop, light": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
    "phone, dark": {"viewport": {"width": 375, "height": 700}, "color_scheme": "dark"},
}
NO_PAGES = ("counts/", "/orders/", "/order/", "/matches/", "photos/", ".csv", "/export/", "/label/")
# An original mail is sandboxed, so axe cannot run in it.
NO_PAGES += ("attachments/", "originals/", ".json")
PAGES = [
    route
    for method, route, _role, status in DESK
    if (method, status) == ("GET", 200) and not any(part in route for part in NO_PAGES)
]
IS_TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"


def faults(place):
    found = place.evaluate("async rules => (await axe.run(rules)).violations", RULES)
    listed = [f"{rule['id']}: {node['html'][:150]}" for rule in found for node in rule["nodes"]]
    return listed + ["It scrolls sideways"] * place.evaluate(IS_TOO_WIDE)


@pytest.fixture
def with_axe(new_browser):
    def open_one(**options):
        (context := new_browser(**options)).add_init_script(AXE_SCRIPT)
        return context

    return open_one


def test_a_fault_is_noticed(with_axe):
    page = with_axe().new_page()
    page.set_content('<html lang="en"><title>A</title><p style="color: #bbb; width: 200vw">Faint')
    assert [fault.split(":")[0] for fault in faults(page)] == [
        "color-contrast",
        "It scrolls sideways",
    ]


@pytest.fixture(scope="module")
def cast(site, models):
    cast = assemble(site, models)
    shop, conversation = cast.shop, f"conversations/{cast.ids['conversation_id']}"
    shop.api.answer(shop.api.get(f"/actions/{cast.ids['action_id']}"), "confirm")
    shop.api.say("Talk to a person")
    for kind in ("note", "reply"):
        shop.desk().post(f"{conversation}/reply/", text="Words", **{"as": kind})
    return cast


def faults_on_each_screen(page):
    found = []
    for name, screen in SCREENS.items():
        page.set_viewport_size(screen["viewport"])
        page.emulate_media(color_scheme=screen["color_scheme"])
        found += [f"{name}: {fault}" for fault in faults(page)]
    return found


def test_every_staff_page(cast, with_axe):
    page, found = open_desk(with_axe(), cast.shop, ""), {}
    accounts = [f"/{route}" for route in PUBLIC if re.match(r"accounts/|new-shop", route)]
    accounts.remove("/accounts/2fa/recovery-codes/download/")
    for route in [f"/t/{cast.shop.slug}/{route}" for route in PAGES] + accounts:
        page.goto(cast.shop.site.address + cast.fill(route))
        found[route] = faults_on_each_screen(page)
    page.context.clear_cookies()
    page.goto(f"{cast.shop.site.address}/accounts/login/")
    found["signing in"] = faults_on_each_screen(page)
    assert len(found) > 40
    assert {route: listed for route, listed in found.items() if listed} == {}


@pytest.mark.parametrize(
    ("screen", "locale", "colour"),
    [("desktop, light", "en", "#ffd400"), ("phone, dark", "ar", "#101060")],
)
def test_the_widget_in_any_colour(shop, merchant, with_axe, screen, locale, colour):
    shop.set_profile(colour=colour, consent="We keep this.", privacy_url="https://shop.example/")
    chat = Chat(merchant.open(with_axe(locale=locale, **SCREENS[screen]), shop))
    found = {}

    def check(selector):
        expect(chat.frame.locator(selector).first).to_be_visible()
        found[selector] = faults(chat.page.frames[1]) + faults(chat.page)

    def is_answered():
        with shop.scope():
            return not Run.objects.filter(status__in=ACTIVE).exists()

    check("#consent")
    chat.frame.locator("#consent button").click()
    check("#choices button")
    chat.write("Where is my order?")
    check("#ask-form")
    chat.write("Talk to a person")
    check("#contact")
    until(is_answered)  # The form comes before the reply, and unanswered messages are read as one.
    chat.page.evaluate("token => Makegood.identify(token)", shop_token(shop, ALICE))
    expect(chat.log).to_contain_text(ALICE)
    chat.write("Where is 1002?")
    check(".card.order")
    chat.frame.locator("#file").set_input_files(
        {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": picture()}
    )
    chat.write("I'd like a refund")
    check(".picker .badge")
    chat.picker.get_by_role("button", name="#1001").click()
    check(".picker select")
    chat.tick()
    check(".picker .error")
    chat.tick("Mug")
    check("div.picker")
    chat.picker.get_by_role("button").first.click()
    check(".card.action form")
    chat.card.locator(".primary").click()
    check("#rating")
    chat.frame.locator("#show-earlier").click()
    check("#conversations button")
    assert {state: listed for state, listed in found.items() if listed} == {}
