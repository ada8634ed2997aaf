"""A customer who leaves a marker wherever a person or an outside service can write."""

import json
from contextlib import suppress

from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils import timezone

from accounts import isolation, sql
from agents import versions
from agents.spec import Spec
from approvals.models import Action
from chat import attachments
from chat.models import (
    BlockedSender,
    Bounce,
    Conversation,
    EmailMessage,
    Mailbox,
    MailboxMessage,
    Tag,
)
from chat.search import CONVERSATION_INDEX
from evals.models import EvalRun
from jobs.models import Delivery, Email, Webhook
from makegood import data_dir
from operations.privacy.fields import FIELDS
from runs.models import Run, Suggestion
from stores import health
from stores.models import Upload
from tests.simulators.models import call
from tests.support.records import BOB, HOME, SHIRT, charge, order, picture, shirts
from tests.support.shop import OPENAI
from tests.support.waiting import until

MARKER = "quillmark"
MORE = {"more_to_do": True}
ZORA = f"{MARKER}@example.com"
HER_HOME = HOME | {"address1": f"9 {MARKER} Way"}
CARD = f"card-{MARKER}"


def her_records():
    def paid(made):
        amount = made["payments"][0]["amount"]
        for line in made["lines"]:
            line["name"] += f" for {MARKER}"
            line["item_id"] += f"-{MARKER}" * (line["item_id"] in ("mug", "blue"))
            line["options"] = line.get("options", {}) | {"engraving": MARKER}
        payments = [charge(amount, CARD) | {"id": f"payment-{MARKER}"}]
        return made | {"payments": payments, "address": HER_HOME, "tracking": [MARKER]}

    methods = [
        {"id": CARD, "kind": "card", "label": f"Amex {MARKER}"},
        {"id": f"gift-{MARKER}", "kind": "gift_card", "balance": "5.00"},
    ]
    account = {"name": f"Zora {MARKER}", "payment_methods": methods, "address": HER_HOME}
    return {
        "customers": [{"email": ZORA} | account],
        "products": [SHIRT | {"variants": [{"id": "blue", "price": "40", "available": True}]}],
        "orders": [
            paid(order("#31", ZORA, {"Lamp": "240", "Mug": "20", "Vase": "30"})),
            paid(order("#32", ZORA, status="unfulfilled")),
            paid(shirts("#33", email=ZORA)),
        ],
    }


def upload(shop, name, records):
    desk = shop.desk()
    sent = shop.site.http.post(
        f"/t/{shop.slug}/imports/upload/",
        headers=desk.headers,
        files={"file": (name, json.dumps(records).encode())},
    )
    upload_id = sent.headers["Location"].split("/")[-2]
    shop.api.rest("stores_upload", upload_id, "stage = 'previewed'")
    return upload_id


def go_ahead(shop, upload_id):
    shop.desk().post(f"imports/{upload_id}/answer/", answer="import")
    shop.api.rest("stores_upload", upload_id, "stage = 'done'")
    return stored(shop, upload_id)


def stored(shop, upload_id):
    with shop.scope():
        return Upload.find(pk=upload_id)


def leave_everywhere(shop, backend, receiver):
    """Gives her widget, and her request that still waits for staff."""
    go_ahead(shop, upload(shop, f"{ZORA}.json", her_records()))
    upload(shop, "waiting.json", her_records())
    events = ["conversation.handed_off", "action.verified"]
    shop.api.send("POST", "/webhooks", {"url": receiver.address, "events": events})
    _as_a_guest(shop)
    widget, waiting = _in_her_chat(shop, backend)
    _at_the_desk(shop, widget)
    _in_releases(shop)
    _where_it_is_brief_or_slow_to_come(shop, widget)
    return widget, waiting


def _as_a_guest(shop):
    shop.widget().say(f"This is {ZORA}, about the {MARKER}")
    asking = shop.widget()
    asking.say(f"Where is my {MARKER}?")
    asking.post("code", {"email_or_order": ZORA}).raise_for_status()
    shop.api.send(
        "POST",
        "/runs",
        {"message": "Hi", "customer": {"email": ZORA}},
        headers={"Idempotency-Key": MARKER},
    )
    shop.api.say(f"My wife is {ZORA}. Is her parcel late?", BOB)


def _in_her_chat(shop, backend):
    backend.answer = {"error": f"{MARKER} has no box", "reference": f"box-{MARKER}"}
    parameters = [{"name": "name", "type": "text"}]
    definition = backend.definition(
        parameters=parameters, read_back_url=f"{backend.address}/status"
    )
    shop.api.send("POST", "/tools", {"definition": definition})
    shop.set_policy(excluded_items=["vase"])
    refund = {"order_number": "31", "reason": f"My {MARKER} fell on it"}
    tools = [*shop.api.get("/agents/support")["draft"]["tools"], "pause_box"]
    shop.script(
        call("remember", key="pet", value=MARKER),
        call("search_knowledge", query=f"Do you sell {MARKER}?"),
        call("get_order", order_number="31"),
        call("pause_box", name=f"{MARKER} 1", **MORE),
        call("pause_box", name=f"{MARKER} 2", **MORE),
        call("draft_account_address", **HER_HOME | {"address2": "Flat 2"}, **MORE),
        call(
            "draft_address_change", order_number="32", **HER_HOME | {"address2": "Flat 2"}, **MORE
        ),
        f"Please confirm, {MARKER}.",
        call(
            "draft_return",
            order_number="31",
            item_ids=[f"mug-{MARKER}"],
            payment_method_id=f"gift-{MARKER}",
            **MORE,
        ),
        call(
            "draft_exchange",
            order_number="33",
            item_ids=[f"blue-{MARKER}"],
            new_item_ids=["blue"],
            **MORE,
        ),
        call("draft_return", order_number="31", item_ids=["vase"]),
        call("draft_refund", item_ids=["lamp"], **refund, **MORE),
        call("hand_off", summary=f"{MARKER} is upset"),
        f"And these, {MARKER}.",
        tools=tools,
    )
    widget = shop.widget(ZORA)
    widget.say(f"Pause the {MARKER} box")
    widget.say(f"The {MARKER} broke")
    widget.attach(picture(), id=MARKER).raise_for_status()
    *settled, waiting = shop.api.actions({"conversation_id": widget.conversation_id})
    backend.statuses.append(422)
    for action in settled:
        _settle(shop, action)
    return widget, shop.api.answer(waiting, "confirm")


def _settle(shop, action):
    def act(verb, **body):
        path = f"/actions/{action['id']}"
        return shop.api.send(
            "POST", f"{path}/{verb}", {"digest": shop.api.get(path)["digest"]} | body
        )

    def rested():
        now = shop.api.get(f"/actions/{action['id']}")
        return now["state"] not in ("approved", "executing") and now["state"]

    if action["state"] == "denied":
        action = shop.api.send(
            "POST", f"/actions/{action['id']}/revive", {"reason": f"It is {MARKER}"}
        )
    elif act("confirm")["state"] == "awaiting_staff":
        act("approve", note=f"For {MARKER}")
    state = until(rested)
    if state == "awaiting_shop":
        act("complete", outcome="done", reference=f"ticket {MARKER}")
    elif state == "failed":
        act("dismiss", note=f"Rang {MARKER}")
    if action["kind"] in ("return", "exchange"):
        verb = "receive" if action["amount"] == "20.00" else "cancel"
        shop.api.send("POST", f"/returns/{action['id']}/{verb}", {"positions": [0]})
        for payout in (
            shop.api.get("/actions", kind="return_payout")["items"] if verb == "receive" else ()
        ):
            if payout["kind"] == "return_payout":
                pay_by_hand(shop, payout)


def pay_by_hand(shop, action):
    path = f"/actions/{action['id']}"
    if (action := shop.api.get(path))["state"] == "awaiting_staff":
        shop.api.answer(action, "approve")
    shop.api.reaches(action, "awaiting_shop")
    shop.api.send("POST", f"{path}/complete", {"outcome": "done", "reference": f"IBAN {MARKER}"})


def _at_the_desk(shop, widget):
    desk, path = shop.desk(), f"conversations/{widget.conversation_id}/"
    desk.post(f"{path}reply/", text=f"{MARKER} again", **{"as": "note"})
    attachments.upload(widget.conversation_id, f"{MARKER}.txt", MARKER.encode(), by=shop.owner)
    desk.post(f"{path}reply/", text=f"Dear {MARKER}")
    shop.api.send("PUT", f"/memory/{ZORA}", {"notes": {"pet": MARKER}, "summary": MARKER})
    shop.api.send("POST", "/agents/support/playground", {"customer": {"email": ZORA}})
    pasted = shop.api.send("POST", "/agents/support/playground", {"customer": {"email": BOB}})
    shop.api.say(f"From {ZORA}: where is my {MARKER}?", email=None, after=pasted)

    case = shop.api.get(f"/{path}case") | {"turns": [f"A {MARKER} that the admin missed"]}
    case |= {"picks": [], "expect": {"required_text": [MARKER]}}
    shop.evaluate(shop.api.send("POST", f"/{path}case", case)["key"])

    shop.api.send("POST", "/agents", {"slug": "analyst", "template": "analyst"})
    shop.publish(agent="analyst", **shop.api.get("/agents/analyst")["draft"] | {"model": OPENAI})
    reading = call("read_conversation", conversation_id=widget.conversation_id)
    shop.models.script(shop.slug, reading, f"She has a {MARKER}.")
    shop.api.say("What did she want?", email=None, agent="analyst")


def _in_releases(shop):
    with shop.scope():
        versions.publish(shop.agent, Spec(), by=shop.owner, note=f"After {ZORA} complained")
        EvalRun.objects.update(note=f"For {ZORA}", override_reason=f"{ZORA} was wrong")


def _where_it_is_brief_or_slow_to_come(shop, widget):
    health.record(shop.id, "stripe", f"No such customer: {ZORA}")
    with shop.scope():
        Webhook.objects.update(problem=f"It refused {ZORA}")
        Delivery.objects.update(tries=[["2030-01-01T00:00:00Z", f"It refused {ZORA}"]])
        Conversation.objects.filter(pk=widget.conversation_id).update(
            summary=MARKER, contact_email=ZORA, articles=[{"title": MARKER, "text": MARKER}]
        )
        Action.objects.filter(conversation=widget.conversation_id, kind="return").update(
            parcel=MARKER, staff_message=MARKER, label_url=f"https://carrier.example/{MARKER}"
        )
        CONVERSATION_INDEX.refresh([widget.conversation_id])
        mail = dict.fromkeys(FIELDS[EmailMessage].personal.split(), MARKER) | {"address": ZORA}
        EmailMessage(
            key="1", kind="customer", conversation_id=widget.conversation_id, **mail
        ).save()
        EmailMessage(key="2", kind="list", **mail).save()
        Bounce.objects.create(
            conversation_id=widget.conversation_id, address=ZORA, is_permanent=True, reason=MARKER
        )
        Tag(conversation_id=widget.conversation_id, name=MARKER).save()
        run = Run.objects.filter(conversation=widget.conversation_id).earliest("created_at")
        suggested = dict.fromkeys(("text", "note", "sent_text"), MARKER)
        suggested |= {"sources": [{"text": MARKER}], "proposals": [{"reason": MARKER}]}
        Suggestion(conversation_id=run.conversation_id, run=run, state="sent", **suggested).save()
        BlockedSender(email=ZORA, by=shop.owner).save()
        words = dict.fromkeys(("subject", "body", "html"), MARKER)
        words |= {"headers": {"References": MARKER}, "attachments": [["a", MARKER, "image/png"]]}
        Email(to=ZORA, reply_to=ZORA, give_up_at=timezone.now(), **words).save()
        place = {"mailbox": Mailbox.objects.create(uid_validity=1), "uid_validity": 1, "uid": 1}
        MailboxMessage.objects.create(**place, state="too_large", sender=ZORA)


def in_tables(shop, word=MARKER):
    with shop.scope():
        return {
            table
            for table in (model._meta.db_table for model in isolation.tenant_models())
            if sql.fetch(f"SELECT 1 FROM {table} t WHERE t::text ILIKE %s LIMIT 1", f"%{word}%")
        }


def in_files(shop, word=MARKER):
    """Uploads, kept mail and logs."""
    found = set()
    for path in data_dir.DATA.rglob("*"):
        if path.is_file() and not {"postgres", "valkey"} & set(path.parts):
            with suppress(FileNotFoundError):
                content = path.read_bytes().replace(b"=\n", b"").lower()
                is_this_shops = str(shop.id) in str(path) or shop.slug.encode() in content
                if word.encode() in content and (is_this_shops or "logs" in path.parts):
                    found.add(path.parent.name)
    return found


def fields_without_the_marker(shop):
    with shop.scope():
        return {
            f"{model.__name__}.{name}"
            for model, fields in FIELDS.items()
            for name in fields.personal.split()
            if not model.objects.alias(text_of=Cast(name, TextField()))
            .filter(text_of__icontains=MARKER)
            .exists()
        }
