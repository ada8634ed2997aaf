"""Stripe's payment intents, refunds, disputes, idempotency and webhooks, with faults to inject.

Besides the usual faults, or in their place:

    500                      an error that is stored under the key, with no refund made
    500_after                the same, though the refund is made
    500_later                the same, and `roll_forward` makes the refund
    429, approval            a rate limit; Stripe's own approval rule, which `roll_forward` passes
"""

import asyncio
import hashlib
import hmac
import json
import time
from dataclasses import dataclass, field
from uuid import uuid4

import aiohttp
from aiohttp import web

from tests.simulators.faults import Faulty, interfere
from tests.simulators.server import Server

REASONS = (None, "duplicate", "fraudulent", "requested_by_customer")
CHARGED_BACK = ("needs_response", "under_review", "lost")


class Error(Exception):
    def __init__(self, status, message, type="invalid_request_error", **details):
        self.status, self.body = status, {"error": {"type": type, "message": message, **details}}


@dataclass
class Account(Faulty):
    key: str = field(default_factory=lambda: f"rk_test_{uuid4().hex}")
    intents: dict = field(default_factory=dict)
    refunds: list = field(default_factory=list)
    disputes: list = field(default_factory=list)
    keys: dict = field(default_factory=dict)
    posts: list = field(default_factory=list)
    deferred: list = field(default_factory=list)

    new_status: str = "succeeded"
    denied: tuple = ()  # Such as "POST /v1/refunds".
    webhook_url: str = ""
    webhook_secret: str = "whsec_test"

    def charge(self, intent, amount, currency="usd", destination=None, fee=None):
        """With a `destination`, the money goes on to that connected account, less the `fee`."""
        self.intents[intent] = {"amount": amount, "currency": currency, "disputed": False}
        self.intents[intent] |= {"destination": destination, "fee": fee}

    def dispute(self, intent, status="needs_response"):
        """The charge stays `disputed` however this ends."""
        self.intents[intent]["disputed"] = True
        made = {"id": f"du_{uuid4().hex[:20]}", "object": "dispute", "status": status}
        self.disputes.append(made | {"charge": f"ch_{intent}", "payment_intent": intent})
        return self.disputes[-1]

    def disputes_of(self, intent):
        return [made for made in self.disputes if made["payment_intent"] == intent]

    def fail_late(self, intent):
        """The bank sends back the newest refund that had been paid."""
        paid = [made for made in self.refunds_of(intent) if made["status"] == "succeeded"]
        paid[-1] |= {"status": "failed", "failure_reason": "expired_or_canceled_card"}
        return paid[-1]

    def held_by_destination(self, intent):
        paid = self.intents[intent]
        amount, fee, refunds = paid["amount"], paid["fee"] or 0, self.refunds_of(intent)
        taken_back = sum(made["amount"] for made in refunds if made["transfer_reversal"])
        fee_given = sum(made["amount"] * fee // amount for made in refunds if made["refunds_fee"])
        return amount - fee - taken_back + fee_given

    def refunds_of(self, intent):
        return [made for made in self.refunds if made["payment_intent"] == intent]

    def gone(self, intent):
        lost = ("failed", "canceled")
        return [made["amount"] for made in self.refunds_of(intent) if made["status"] not in lost]

    def refund(self, intent, amount=None, metadata=None, reason=None, reverse=False, fee=False):
        """As the dashboard would, too."""
        if intent not in self.intents:
            raise Error(404, f"No such payment_intent: '{intent}'", code="resource_missing")
        paid = self.intents[intent]
        left = paid["amount"] - sum(self.gone(intent))
        statuses = [made["status"] for made in self.disputes_of(intent)] or CHARGED_BACK
        if (reverse and not paid["destination"]) or (fee and not (reverse and paid["fee"])):
            raise Error(400, "The charge has no such transfer or application fee.")
        if paid["disputed"] and set(statuses) & set(CHARGED_BACK):
            raise Error(400, "The charge has been charged back.", code="charge_disputed")
        if not left:
            raise Error(
                400, "The charge has already been refunded.", code="charge_already_refunded"
            )
        if (amount or left) > left:
            raise Error(400, "Refund amount is greater than unrefunded amount.", param="amount")
        made = {
            "id": f"re_{uuid4().hex[:20]}",
            "object": "refund",
            "amount": amount or left,
            "currency": paid["currency"],
            "charge": f"ch_{intent}",
            "payment_intent": intent,
            "created": int(time.time()),
            "metadata": metadata or {},
            "reason": reason,
            "status": self.new_status,
            "transfer_reversal": f"trr_{uuid4().hex[:20]}" if reverse else None,
            "refunds_fee": fee,  # Stripe shows this only on the application fee.
        }
        self.refunds.append(made)
        return made

    def roll_forward(self):
        while self.deferred:
            self.refund(**self.deferred.pop(0))

    def event(self, type, subject, age=0, id=None):
        """A webhook's body and headers."""
        event = {"id": id or f"evt_{uuid4().hex}", "object": "event", "type": type}
        body, at = json.dumps(event | {"data": {"object": subject}}), int(time.time()) - age
        signed = hmac.new(self.webhook_secret.encode(), f"{at}.{body}".encode(), hashlib.sha256)
        return body, {"Stripe-Signature": f"t={at},v1={'0' * 64},v1={signed.hexdigest()}"}

    async def deliver(self, body, headers):
        async with (
            aiohttp.ClientSession() as http,
            http.post(self.webhook_url, data=body, headers=headers) as response,
        ):
            return response.status


class Stripe(Server):
    def __init__(self):
        from tests.simulators.billing import Billing  # It builds on this module.

        self.accounts, self.billing = {}, Billing(self)

    @property
    def environment(self):
        return {
            "MAKEGOOD_STRIPE_API_BASE": self.address,
            "MAKEGOOD_BILLING_KEY": self.billing.account.key,
            "MAKEGOOD_BILLING_WEBHOOK_SECRET": self.billing.account.webhook_secret,
        }

    def account(self):
        account = Account()
        self.accounts[account.key] = account
        return account

    def routes(self):
        return [
            web.get("/v1/payment_intents", self._guard(_no_intents)),
            web.get("/v1/payment_intents/{id}", self._guard(_intent)),
            web.get("/v1/disputes", self._guard(_list_disputes)),
            web.get("/v1/refunds", self._guard(_list_refunds)),
            web.post("/v1/refunds", self._guard(_create_refund)),
            web.post("/v1/refunds/{id}", self._guard(_no_such_refund, takes_faults=False)),
            *self.billing.routes(),
        ]

    def _guard(self, handler, *, takes_faults=True):
        async def serve(request):
            key = request.headers.get("Authorization", "").removeprefix("Bearer ")
            try:
                if (account := self.accounts.get(key)) is None:
                    raise Error(401, f"Invalid API Key provided: {key[:12]}***{key[-4:]}")
                if f"{request.method} {request.path}".startswith(account.denied):
                    raise Error(403, f"The provided key '{key[:12]}***' lacks the permission.")
                fault = account.next_fault(acts=request.method == "POST") if takes_faults else ""
                await interfere(request, fault, "before")
                if fault == "429":
                    raise Error(429, "Too many requests.", code="rate_limit")
                if fault == "500" and request.method == "GET":
                    raise Error(500, "Something went wrong.", "api_error")
                status, body = await asyncio.shield(handler(account, request, fault))
                await interfere(request, fault, "after")
            except Error as error:
                status, body = error.status, error.body
            return web.json_response(body, status=status)

        return serve


async def _no_such_refund(_account, request, _fault):
    raise Error(404, f"No such refund: '{request.match_info['id']}'", code="resource_missing")


async def _no_intents(_account, request, _fault):
    return 200, {"object": "list", "data": [], "has_more": False, "url": request.path}


async def _intent(account, request, _fault):
    id = request.match_info["id"]
    if (paid := account.intents.get(id)) is None:
        raise Error(404, f"No such payment_intent: '{id}'", code="resource_missing")
    charge = {"id": f"ch_{id}", "object": "charge", "disputed": paid["disputed"]}
    charge |= {"amount_captured": paid["amount"], "amount_refunded": sum(account.gone(id))}
    return 200, {
        "id": id,
        "object": "payment_intent",
        "amount": paid["amount"],
        "amount_received": paid["amount"],
        "currency": paid["currency"],
        "status": "succeeded",
        "transfer_data": paid["destination"] and {"destination": paid["destination"]},
        "application_fee_amount": paid["fee"],
        "latest_charge": charge if "latest_charge" in request.query.values() else charge["id"],
    }


async def _list_disputes(account, request, _fault):
    found = account.disputes_of(request.query["payment_intent"])
    return 200, {"object": "list", "data": found[::-1], "has_more": False, "url": request.path}


async def _list_refunds(account, request, _fault):
    intent, limit = request.query.get("payment_intent"), int(request.query.get("limit", 10))
    if intent and intent not in account.intents:
        raise Error(404, f"No such payment_intent: '{intent}'", code="resource_missing")
    if not 1 <= limit <= 100:
        raise Error(400, "Invalid limit.", param="limit")
    found = (account.refunds_of(intent) if intent else account.refunds)[::-1]
    if after := request.query.get("starting_after"):
        found = found[[made["id"] for made in found].index(after) + 1 :]
    page = {"data": found[:limit], "has_more": len(found) > limit}
    return 200, {"object": "list", "url": request.path, **page}


async def _create_refund(account, request, fault):
    form, key = dict(await request.post()), request.headers.get("Idempotency-Key") or uuid4().hex
    account.posts.append((key, form))
    if form.get("reason") not in REASONS or int(form.get("amount", 1)) < 1:
        raise Error(400, "Invalid parameters.")
    if key in account.keys:
        first, answer = account.keys[key]
        if first != form:
            raise Error(400, "That key was used with other parameters.", "idempotency_error")
        if answer is None:
            raise Error(409, "That key is in use.", code="idempotency_key_in_use")
        return answer
    account.keys[key] = form, None
    try:
        answer = 200, dict(await _execute(account, form, fault))
    except Error as error:
        answer = error.status, error.body
    account.keys[key] = form, answer
    return answer


async def _execute(account, form, fault):
    wanted = {
        "intent": form.get("payment_intent"),
        "amount": int(form.get("amount", 0)),
        "metadata": {name[9:-1]: form[name] for name in form if name.startswith("metadata[")},
        "reason": form.get("reason"),
        "reverse": form.get("reverse_transfer", "").lower() == "true",
        "fee": form.get("refund_application_fee", "").lower() == "true",
    }
    if fault in ("500_later", "approval"):
        account.deferred.append(wanted)
    elif fault != "500":
        made = account.refund(**wanted)
        if account.on_commit:
            await account.on_commit(made)
    if fault == "approval":
        raise Error(400, "This action needs approval.", code="approval_required")
    if str(fault).startswith("500"):
        raise Error(500, "Something went wrong.", "api_error")
    return made
