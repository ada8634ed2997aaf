"""What every form promises, tried on each one that the access table's pages show.

A route that takes posts, and whose form is not found, fails this. If its form needs a state to be
shown, add that state to `pages`.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote, urlsplit

import pytest
from allauth.mfa.models import Authenticator
from django.urls import resolve
from django.utils import timezone
from playwright.sync_api import expect

from accounts import invitations
from accounts.models import AuditEntry, Restore, Role, Tenant, User
from accounts.submissions import Submission
from agents import editing, versions
from agents.models import Agent, Article, Crawl
from billing.models import Plan
from evals.models import EvalRun
from jobs import broadcast
from jobs.models import Webhook
from stores.models import Endpoint, Upload
from tests.journeys.test_accessibility import PAGES
from tests.support.clients import an_address
from tests.support.correspondent import Correspondent
from tests.support.records import BOB
from tests.web.access_tables import CASE, DESK, LEAVING, PUBLIC
from tests.web.cast import assemble
from web.forms.expired_session import NOTHING_DONE

SECRET = "a secret of the test"
# Each can be undone, or is itself the decision that its page is for.
ASKS_NOTHING = re.compile("Reject$|Pause$|Take offline$|Stop$")
# The test signs in, and workers finish what was begun, at moments of their own.
BY_THE_WAY = ("user.signed_in", "agent.published", "shop.imported")
# These refuse the sample values or give a file, so there is nothing to repeat.
NOT_REPEATED = {
    "accounts/login/", "operator/logout/", "agents/<agent>/cases/<case>/save/",
    "agents/<agent>/new-case/save/", "agents/<agent>/policy/save/", "approvals/<action_id>/decide/",
    "connections/<service>/change/", "conversations/<conversation_id>/case/keep/",
    "conversations/<conversation_id>/draft/send/", "evals/<eval_id>/override/", "models/add/",
    "notifications/settings/slack/", "restored/finish/", "setup/privacy/customer/",
    "setup/privacy/delete/", "setup/privacy/export/", "setup/team/invite/", "setup/webhooks/add/",
    "tools/<name>/remove/", "tools/<name>/test/", "returns/<return_id>/label/change/",
    "conversations/change/",
    "setup/email/save/", "setup/email/servers/<protocol>/save/",
}  # fmt: skip
NOT_OURS = re.compile("accounts/(google|oidc)/")  # Their forms lead to another site.
FIELDS = "form :is(textarea, select, input:not([type=hidden], [type=submit])):enabled"
BUTTONS = (
    "form :is(button:not([type=button]), [type=submit]):enabled, button[form], button[hx-post]"
)
DESCRIBE = """buttons => buttons.map((button) => {
    const form = button.form, attribute = (one, name) => one?.getAttribute(name);
    const isPost = attribute(form, "method") === "post";
    const isPlain = isPost && !form.matches(".composer");
    const address = attribute(button, "hx-post") ?? (isPost
        ? attribute(button, "formaction") ?? attribute(form, "action") ?? ""
        : attribute(form, "hx-post"));
    const { asks, consequence } = { ...form?.dataset, ...button.dataset };
    return {
        path: address == null ? null : new URL(address, location).pathname,
        label: (button.textContent || button.value).trim(),
        has_token: !isPlain || Boolean(form.elements.form_token?.value),
        is_danger: button.matches(".danger"),
        asks: Boolean(asks && consequence),
        is_plain: isPlain,
    };
})"""
# Values that most forms accept. An address is always that of a simulator.
TYPE = """(fields, { secret, address }) => fields.forEach((field) => {
    if (field.options) return;
    if (field.type === "password") field.value = secret;
    else if (field.type === "checkbox") field.checked ||= /unit|events/.test(field.name);
    else if (field.type === "file") {
        const files = new DataTransfer();
        files.items.add(new File(["{}"], "typed.md"));
        field.files = files.files;
    } else if (/url|^address$|host$/.test(field.name)) field.value = `${address}/typed`;
    else if (field.type === "email" || /email/.test(field.name)) field.value = "typed@example.com";
    else if (field.matches("[name=notes]")) field.value = "typed: yes";
    else if (/^(text|note|name|title|model|reason|shop|instructions|consent|slug)$/.test(field.name)
        || (field.required && !field.value)) field.value += field.type === "number" ? 1 : "typed";
})"""
MAKE_STALE = """holders => holders.forEach((one) => {
    one.value = "d".repeat(32);
    one.setAttribute("hx-headers", JSON.stringify({ "X-CSRFToken": one.value }));
})"""
READ = """fields => fields
    .filter((field) => field.name && !field.matches("[type=password], [type=file], [data-secret]"))
    .filter((field) => field.autocomplete !== "one-time-code")
    .map((field) => [field.name, field.value, field.checked])"""


@pytest.fixture(scope="module")
def cast(site, models, billing):
    plans = list(Plan.objects.values_list("slug", flat=True))
    yield assemble(site, models)
    Plan.objects.exclude(slug__in=plans).delete()  # Every tenant would be offered the one it adds.


def pages(cast):
    """The table's pages, and before them those that are in a state with a form of its own."""
    shop, by = cast.shop, cast.shop.owner
    shop.api.answer(shop.api.get(f"/actions/{cast.ids['action_id']}"), "confirm")
    shop.set_policy()
    # Receiving a return takes its label's form away, so this one is received and the cast's is not.
    sent_back = shop.confirm(shop.request("return", order_number="1001", item_ids=["lamp"]))
    shop.api.reaches({"id": shop.approve(sent_back).id}, "verified")
    with shop.scope():
        EvalRun.objects.filter(status="running").update(status="stopped")
    shop.evaluate()
    shop.start_trial()
    with shop.scope():
        spare, analyst = Agent.find(slug="spare"), editing.create("analyst", "analyst", by=by)
        versions.publish(analyst, editing.parse(analyst.draft), by=by)
        terms = {"agent": spare, "version": shop.agent.live, "by": by}
        running, failed = (EvalRun.objects.create(**terms, status=s) for s in ("running", "failed"))
        upload = Upload.objects.create(name="a.csv", by=by, stage="previewed")
        invitations.create("invited@example.com", Role.STAFF, by=by)
        # Uploading a file of the same name asks first.
        Article.objects.create(file_name="typed.md", stage="done", changed_at=timezone.now())
        address = shop.models.address
        Crawl.objects.create(url=f"{address}/help", is_running=False, synced_at=timezone.now())
        tool = Endpoint.find(name="heirloom")
        Endpoint.objects.update(definition=tool.definition | {"url": f"{address}/tool"})
        cast.ids["webhook_id"] = str(Webhook.objects.create(url=f"{address}/hook", events=[]).id)
    shop.api.send("PUT", "/channels/email", {"address": "help@shop.example"})
    case = shop.api.send("POST", "/agents/support/cases", CASE)["key"]
    visitor = shop.api.say("Hello", email=None)["conversation_id"]
    shop.desk().post(f"conversations/{visitor}/link/", email=cast.ids["email"])
    spam = shop.api.say("Buy now", "spam@example.com")["conversation_id"]
    bob = Correspondent(shop, BOB)
    bob.write("Sent through a group", List_Id="<help.shop.example>")
    # One suggestion is sent, and the other discarded.
    mailed = [bob.write("Where is my order?") for _ in range(2)]
    for conversation_id in mailed:
        shop.api.rest("chat_conversation", conversation_id, "answered_seq > 0")
        assert "Send reply" in shop.desk().get(f"conversations/{conversation_id}/").text
    first = [
        f"conversations/{spam}/",  # Blocking a sender takes their composer away.
        f"conversations/{visitor}/",
        *(f"conversations/{conversation_id}/" for conversation_id in mailed),
        "agents/support/authority/?kind=refund",
        f"evals/{running.id}/",
        f"evals/{failed.id}/",
        f"imports/{upload.id}/",
        f"agents/support/cases/{case}/",
        f"returns/{sent_back.id}/",
        "agents/spare/review/",
        "agents/analyst/ask/",
    ]
    return [f"/t/{shop.slug}/{cast.fill(route)}" for route in first + PAGES]


class Tester:
    __test__ = False

    def __init__(self, cast, context):
        self.shop, self.context, self.page = cast.shop, context, context.new_page()
        self.member, self.tried, self.taken = cast.shop.owner, set(), set()
        self.site = self.shop.site.address
        context.route(lambda url: not url.startswith(self.site), lambda way: way.fulfill(body=""))
        self.page.on("dialog", lambda leaving: leaving.accept())

    def sign_in(self):
        self.context.clear_cookies(name="sessionid")
        if self.member:
            session = self.shop.desk(self.member).session
            self.context.add_cookies([{"name": "sessionid", "value": session, "url": self.site}])

    def buttons(self):
        self.page.evaluate("document.querySelectorAll('details').forEach((one) => one.open = true)")
        found = self.page.locator(BUTTONS).evaluate_all(DESCRIBE)
        return [one | {"at": at} for at, one in enumerate(found) if one["path"]]

    def type_everywhere(self):
        given = {"secret": SECRET, "address": self.shop.models.address}
        self.page.locator(FIELDS).evaluate_all(TYPE, given)
        return self.typed()

    def typed(self):
        return self.page.locator(FIELDS).evaluate_all(READ)

    def press(self, route):
        """Gives the post. A button that asks has sent nothing until it is answered."""
        button = next(one for one in self.buttons() if route_of(one["path"]) == route)
        self.page.evaluate("document.body.id = 'before'")
        with self.page.expect_request(lambda sent: sent.method == "POST") as post:
            self.page.locator(BUTTONS).nth(button["at"]).evaluate(
                "button => { if (button.form) button.form.noValidate = true; button.click() }"
            )
            if button["asks"]:
                expect(self.page.get_by_role("alertdialog")).to_be_visible()
                self.page.locator("#confirmation-yes").press("Enter")
        if button["is_plain"] and "content-disposition" not in post.value.response().headers:
            expect(self.page.locator("#before")).to_have_count(0)
            expect(self.page.locator("meta[http-equiv=refresh]")).to_have_count(0)
            self.page.wait_for_load_state()
        return post.value

    def try_page(self, path):
        self.sign_in()
        self.page.goto(self.site + path)
        path = self.page.url.removeprefix(self.site)
        self.check_a_refresh_leaves_the_fields()
        while route := self.untried_route():
            self.tried.add(route)
            print(route)  # It is shown if a check fails.
            self.check_an_ended_session_keeps_the_text(path, route)
            self.check_a_repeat_does_nothing(route)
            self.sign_in()
            self.page.goto(self.site + path)

    def untried_route(self):
        buttons = self.buttons()
        assert [one for one in buttons if not one["has_token"]] == []
        silent = [one["label"] for one in buttons if one["is_danger"] and not one["asks"]]
        assert [label for label in silent if not ASKS_NOTHING.match(label)] == []
        ours = [one["path"] for one in buttons if not NOT_OURS.search(one["path"])]
        return next((one for one in map(route_of, ours) if one not in self.tried), None)

    def check_a_refresh_leaves_the_fields(self):
        regions = self.page.locator("[data-live]")
        if not regions.locator("form").count():
            return

        def with_news(way):
            region = r'(<div\s+id="[^"]*"\s+class="[^"]*"\s+data-live=[^>]*>)'
            way.fulfill(body=re.sub(region, r"\1<p>News</p>", way.fetch().text()))

        def is_for_a_region(way):
            return with_news(way) if "makegood-live" in way.request.headers else way.fallback()

        typed = self.type_everywhere()
        self.page.route("**/t/**", is_for_a_region)
        broadcast.notify_desk(self.shop.id)
        expect(regions.get_by_text("News", exact=True)).to_have_count(regions.count())
        assert self.typed() == typed
        self.page.unroute_all(behavior="wait")
        self.page.reload()

    def check_an_ended_session_keeps_the_text(self, path, route):
        """By turns the session has expired, or was renewed in another tab."""
        typed, before = self.type_everywhere(), self.changes()
        has_expired = (
            self.member and len(self.tried) % 2 and not re.match("accounts/|.*logout", route)
        )
        if has_expired:
            self.context.clear_cookies(name="sessionid")
        else:
            self.page.locator("[name=csrfmiddlewaretoken], [hx-headers]").evaluate_all(MAKE_STALE)
        self.press(route)
        if has_expired:
            expect(self.page.get_by_role("alert")).to_contain_text("nothing was done. Sign in")
            assert SECRET not in self.page.evaluate("JSON.stringify(sessionStorage)")
            self.sign_in()
            self.page.reload()
        expect(self.page.get_by_text(NOTHING_DONE)).to_be_visible()
        self.page.wait_for_load_state()
        assert unquote(self.page.url.partition("#")[0]) == unquote(self.site + path)
        kept = self.typed()
        assert [field for field in typed if field not in kept] == []
        assert self.changes() == before

    def check_a_repeat_does_nothing(self, route):
        self.type_everywhere()
        cookies = "; ".join(f"{one['name']}={one['value']}" for one in self.context.cookies())
        post = self.press(route)
        first = post.response()
        is_ours = not route.startswith(("accounts/", "operator/"))  # Those refuse with a 200.
        is_taken = first.status in (204, 302) or (first.status == 200 and is_ours)
        if not is_taken or "content-disposition" in first.headers:
            return
        self.taken.add(route)
        before = self.changes()

        def again(_time):
            return self.shop.site.http.post(post.url, content=body, headers=headers)

        body, headers = post.post_data_buffer, post.headers | {"cookie": cookies}
        with ThreadPoolExecutor() as threads:
            for answer in threads.map(again, range(2)):
                assert answer.status_code == first.status
                assert answer.headers.get("location") == first.headers.get("location")
        assert self.changes() == before

    def changes(self):
        """What members have done, and how many posts were taken."""
        with self.shop.scope():
            entries = AuditEntry.objects.exclude(member=None).exclude(event__in=BY_THE_WAY)
            return entries.count(), Submission.objects.count()


def route_of(path):
    return re.sub(r"<\w+:", "<", resolve(urlsplit(path).path).route)


def test_every_form(cast, new_browser):
    shop = cast.shop
    tester = Tester(cast, new_browser(extra_http_headers={"X-Forwarded-For": an_address()}))
    for path in pages(cast):
        tester.try_page(path)

    with shop.scope():
        Restore.objects.create(backup_at=timezone.now(), is_exact=True, erasure_records=0)
    Tenant.objects.filter(pk=shop.id).update(unreviewed_since=timezone.now())
    tester.try_page(f"/t/{shop.slug}/restored/")
    Tenant.objects.filter(pk=shop.id).update(unreviewed_since=None)

    operator = shop.owner.user
    User.objects.filter(pk=operator.pk).update(is_operator=True)
    Authenticator.objects.create(user=operator, type=Authenticator.Type.TOTP, data={})
    for path in ("accounts/tenant/", f"accounts/tenant/{shop.id}/change/", "billing/plan/add/"):
        tester.try_page(f"/operator/{path}")
    tester.try_page(f"/t/{shop.slug}/setup/team/")  # They can now require a second factor.
    Tenant.objects.filter(pk=shop.id).update(requires_two_factor=False)

    accounts = [
        one for one in PUBLIC if re.match("accounts/|new-shop", one) and "download" not in one
    ]
    for is_signed_in in (False, True):
        for route in accounts:
            tester.member = shop.member("viewer") if is_signed_in else None
            if not NOT_OURS.match(route):
                tester.try_page(f"/{cast.fill(route)}")

    tester.member = shop.member()  # Who can leave.
    tester.try_page(f"/t/{shop.slug}/returns/")

    posts = {
        f"t/<slug>/{route.partition('?')[0]}" for method, route, *_ in DESK if method == "POST"
    }
    # They are sent as their form is typed in, and change nothing.
    posts -= {f"t/<slug>/agents/<agent>/{page}/preview/" for page in ("policy", "reasons")}
    posts.remove("t/<slug>/conversations/<conversation_id>/attach/")  # Sent as a file is chosen.
    assert (posts | {LEAVING, "new-shop/", "accounts/signup/"}) - tester.tried == set()
    assert {
        route.removeprefix("t/<slug>/") for route in tester.tried - tester.taken
    } <= NOT_REPEATED
