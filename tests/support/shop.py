"""A tenant with the usual cast, and the things that tests do to it."""

import io
import json
from decimal import Decimal
from functools import cached_property
from uuid import uuid4

from django.utils import timezone

from accounts import keys, members, scope
from accounts.models import Profile, Role, Scope
from agents import versions
from agents.models import Agent
from agents.spec import Spec
from approvals import cards, ledger
from approvals.drafting import drafts, evidence
from approvals.execution import executor, store_switching
from approvals.kinds import KINDS
from approvals.models import Action, Leg
from approvals.policy import mandates
from approvals.policy.rules import Rules
from approvals.review import decisions, inbox
from billing import accounts, subscriptions, syncing
from billing.models import Account, Plan
from chat import feed, identity
from chat.models import Conversation, Proof
from evals import gate, suites
from jobs import leases, notices, queue
from jobs.models import Email, Job
from operations import provisioning
from operations.privacy import customers
from stores import connections
from stores.builtin.records import order_record
from stores.imports import files
from stores.models import REAL_STORE, ShopOrder
from tests.support import records
from tests.support.clients import Api, Desk, Widget, shop_token
from tests.support.waiting import until

OPENAI = "openai-chat:gpt-5.6-luna"
ANTHROPIC = "anthropic:claude-haiku-4-5"


class Shop:
    def __init__(self, *, site=None, models=None, sandbox=True, automatic=100):
        self.site, self.models = site, models
        self.slug = f"shop-{uuid4().hex[:10]}"
        made = provisioning.create_tenant(
            self.slug,
            f"owner@{self.slug}.example",
            name=self.slug,
            sandbox=sandbox,
            rules=automatic and provisioning.automatic_rules(automatic * 100),
        )
        self.tenant, self.id, self.owner, self.agent = (
            made.tenant,
            made.tenant.id,
            made.owner,
            made.agent,
        )
        self.load(**records.USUAL)

    def scope(self):
        return scope.tenant(self.id)

    def load(self, **sections):
        return files.load(io.BytesIO(json.dumps(sections).encode()), self.id, by=None)

    def member(self, role=Role.STAFF):
        with self.scope():
            return members.add(f"{role}-{uuid4().hex[:6]}@{self.slug}.example", Role(role))

    def set_profile(self, **fields):
        with self.scope():
            Profile.objects.update(**fields)

    def key_for(self, member, scopes=Scope.values):
        with self.scope():
            return keys.issue(member, "Test", scopes)

    def set_policy(self, granted_model="", **rules):
        with self.scope():
            mandates.revise(
                self.agent.mandate_id, Rules(**rules), granted_model=granted_model, by=self.owner
            )

    def publish(self, agent=None, **spec):
        with self.scope():
            agent = Agent.find(slug=agent) if agent else self.agent
            agent.draft = versions.publish(agent, Spec(**spec), by=self.owner).spec
            agent.save(update_fields=["draft"])

    def evaluate(self, *keys, tries=1, cases=None):
        """Run the whole suite, or only some cases, on the live version. Gives the API's report."""
        with self.scope():
            cases = cases or {key: suites.find(self.agent, key) for key in keys} or None
            run = gate.run_evals(
                self.agent, of_draft=False, by=self.owner, tries=tries, cases=cases
            )
        return self.api.evaluated({"id": run.id})

    def script(self, *replies, model=OPENAI, **spec):
        """Put the agent on a language model that gives these replies, in order."""
        self.publish(model=model, **spec)
        return self.models.script(self.slug, *replies)

    def connect_stripe(self, stripe, *orders):
        """Connect a new account, which has taken the payments of these orders."""
        account = stripe.account()
        for order in orders:
            for charge in order["payments"]:
                if charge["kind"] == "charge" and (intent := charge.get("stripe_payment_intent")):
                    account.charge(intent, int(Decimal(charge["amount"]) * 100))
        store_switching.connect_stripe(account.key, by=self.owner)
        self.load(orders=list(orders))
        return account

    def start_trial(self, **terms):
        """On the usual first plan, or on one of its own with these terms."""
        with self.scope():
            accounts.start_billing(with_trial=True)
            if terms:
                plan = Plan.objects.get(slug="starter")
                vars(plan).update(terms, slug=self.slug, prices={}, is_offered=False)
                plan.save()
                Account.objects.update(plan=plan)

    def subscribe(self, billing, plan="starter"):
        """Gives its customer at Stripe."""
        self.start_trial()
        customer = billing.pay(subscriptions.checkout(plan, by=self.owner))
        self.do_job(syncing.REFRESH, self.id, syncing.refresh)
        until(lambda: self.account.status == "active")
        return customer

    @property
    def account(self):
        with self.scope():
            return accounts.current_account()

    def connect(self, books, *orders):
        """Connect a simulated Shopify or WooCommerce shop, which has these orders."""
        for order in orders:
            books.add(order)
        store_switching.connect(
            books.platform, books.address, books.key, books.secret, by=self.owner
        )
        return books

    # As its users reach it.

    @cached_property
    def api(self):
        return Api(self.site.http, self.key_for(self.owner), self.id)

    def desk(self, member=None):
        return Desk(self, member or self.owner)

    def token_for(self, email):
        return shop_token(self, email)

    def widget(self, email=None, locale=""):
        return Widget(self, email, locale)

    # Straight at the ledger, with no run.

    @property
    def store(self):
        return connections.store_for(self.id)

    def refunds(self, number="#1001"):
        order = self.store.order(number)
        return [str(order.money(made.amount).decimal) for made in order.refunds]

    def conversation(self, email=records.ALICE, **fields):
        with self.scope():
            return Conversation.objects.create(
                agent_id=self.agent.id,
                customer=identity.get_or_create_customer(email),
                proof=Proof.API,
                **fields,
            )

    def record(self, number):
        with self.scope():
            return order_record(ShopOrder.find(copy=REAL_STORE, key=number)).stored()

    def gift_balance(self):
        return str(self.store.account(records.ALICE).methods[1].balance)

    def ids(self, number, items):
        """The store's own ids for items that are given by name."""
        named = {line.name: line.item_id for line in self.store.order(number).lines}
        return [named.get(item, item) for item in items]

    def draft(self, *items, order="#1001", within=None, category="damaged", **request):
        request |= {"item_ids": self.ids(order, items), "category": category, "reason": "It broke"}
        within = within or self.conversation(self.store.order(order).email)
        return self.request("refund", within=within, order_number=order, **request)

    def request(self, kind, within=None, **request):
        conversation, wanted = within or self.conversation(), KINDS[kind].request(**request)
        email, number = conversation.customer.email, request.get("order_number", "")
        found = evidence.gather(self.store, email, number, fresh=True, reads=KINDS[kind].reads)
        origin = drafts.Origin(uuid4(), "m1.t0", self.agent.mandate_id, self.agent.live_id, "test")
        with self.scope():
            locked = feed.lock(conversation.id)
            action = drafts.propose(locked, origin, kind, wanted, found).action
            cards.show(locked, action.id)
        return action

    def pass_send_deadlines(self):
        with self.scope():
            Leg.objects.filter(send_deadline__isnull=False).update(send_deadline=timezone.now())

    def confirm(self, action):
        return decisions.confirm(self.id, action.id, action.digest)

    def approve(self, action, by=None):
        with self.scope():
            digest = Action.objects.get(pk=action.id).digest  # As staff see it now.
            return decisions.approve(action.id, digest, by=by or self.owner)

    def advance(self, action):
        """Do the action's job now, as a worker would."""
        self.do_job(ledger.ADVANCE, action.id, executor.advance)
        return self.reload(action)

    def do_job(self, task, subject, work):
        with self.scope():
            queue.schedule(task, subject)
        failures = []

        def watched(lease):
            try:
                work(lease)
            except Exception as error:
                failures.append(error)

        leases.run_job(task, self.id, subject, watched)
        if failures:
            raise failures[0]

    def erase(self, email):
        with self.scope():
            (found := customers.find(email)).erase_asked_at = timezone.now()
            found.save(update_fields=["erase_asked_at"])
        self.do_job(customers.ERASE_TASK, found.id, customers.erase)
        until(lambda: not self.jobs(customers.ERASE_TASK))

    def jobs(self, task):
        with self.scope():
            return list(Job.objects.filter(task=task).order_by("created_at"))

    def hurry(self, task):
        """Have the real worker do these jobs now, and wait for it."""
        for job in until(lambda: self.jobs(task)):
            with self.scope():
                queue.schedule(task, job.subject)
        until(lambda: all(job.due_at and job.due_at > timezone.now() for job in self.jobs(task)))

    def emails(self, to=None):
        """Those still in the outbox, oldest first."""
        with self.scope():
            return [one for one in Email.objects.order_by("created_at") if to in (None, one.to)]

    def told(self, member):
        with self.scope():
            return [notice.title for notice in notices.unread(member)]

    def pay(self, action):
        if self.confirm(action).state == "awaiting_staff":
            self.approve(action)
        return self.advance(action)

    def inbox(self):
        with self.scope():
            return [action.state for action in inbox.waiting()]

    def reload(self, action):
        with self.scope():
            whole = Action.objects.select_related("customer")
            return whole.prefetch_related("legs", "history", "units__payout").get(pk=action.id)


def late_news():
    """The mail about an outcome that has changed, apart from the inbox's usual notices."""
    return Email.objects.exclude(body__contains=notices.FOOTER)
