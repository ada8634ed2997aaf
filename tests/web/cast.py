"""A shop with one of everything that a route can name, and a rival."""

import re
from io import BytesIO
from types import SimpleNamespace
from uuid import uuid4

from django.conf import settings
from django.utils import timezone

from accounts import keys
from accounts.models import Invitation, Role
from agents import editing, memory, own_models, own_tools
from agents.knowledge import articles
from agents.models import Crawl
from agents.own_models import Wanted
from approvals import return_labels
from chat import attachments, feed, identity, saved_replies
from chat.models import BlockedSender, EmailMessage, Photo
from evals.models import EvalRun
from jobs import webhook_secrets
from jobs.models import Webhook
from runs.conversations import playground
from stores.endpoints.definition import Definition
from stores.models import Upload
from tests.support.records import ALICE, order, picture
from tests.support.shop import Shop
from tests.web.access_tables import (
    TOOL,
)


def _webhook():
    webhook = Webhook.objects.create(url="https://127.0.0.1/Heirloom", events=[])
    webhook_secrets.create(webhook)
    return webhook


def assemble(site, models):
    shop, rival = Shop(site=site, models=models), Shop(site=site, models=models)
    if settings.MAKEGOOD_MODEL:
        shop.publish(model="guided")
    shop.load(
        customers=[{"email": "zelda@example.com", "name": "Zelda"}],
        orders=[order("#X7777", items={"Heirloom": "500"})],
    )
    alice = shop.widget(ALICE)
    tab = alice.ask_for_refund("Heirloom", "#X7777")
    members = {role: shop.owner if role == "owner" else shop.member(role) for role in Role.values}
    spare = keys.authenticate(shop.key_for(members["viewer"]))
    sent_back = shop.confirm(shop.request("return", order_number="1001", item_ids=["mug"]))
    shop.api.reaches({"id": sent_back.id}, "verified")
    alice.attach(picture()).raise_for_status()
    attachment = attachments.upload(alice.conversation_id, "a.txt", b"Heirloom", by=shop.owner)
    with shop.scope():
        photo = Photo.find()
        bounce = EmailMessage.objects.create(kind="bounce", message_id="<a>", subject="Heirloom")
        attachments.attach_uploads(feed.lock(photo.conversation_id), [attachment.id], by=shop.owner)
        original = EmailMessage.objects.create(key="original", kind="customer", text="Heirloom")
        upload = Upload.objects.create(name="Heirloom.csv", by=shop.owner, stage="done")
        model = own_models.save(
            Wanted(provider="compatible", model="m", address=models.address), by=shop.owner
        )
        own_tools.save(Definition(**TOOL), None, by=shop.owner)
        spare_agent = editing.create("support", "spare", by=shop.owner)
        editing.edit(spare_agent, {"model": model.name, "tools": ["heirloom"]}, by=shop.owner)
        terms = {"agent": shop.agent, "version": shop.agent.live, "by": shop.owner}
        stopped, _running = (
            EvalRun.objects.create(**terms, status=s) for s in ("stopped", "running")
        )
        zelda = identity.get_or_create_customer("zelda@example.com", "Zelda")
        memory.remember(zelda.id, "owns", "An Heirloom")
    chat = playground.start(shop.agent, ALICE, by=shop.member("admin"))
    # Each request that can remove one gets its own.
    fresh = {
        "article_id": lambda: articles.save(None, "Heirloom", "Its care.", by=shop.owner),
        "webhook_id": _webhook,
        "reply_id": lambda: saved_replies.save(
            None, uuid4().hex, "Heirloom {{order_number}}", by=shop.owner
        ),
        "invitation_id": lambda: Invitation.objects.create(
            email=f"{uuid4().hex}@example.com",
            hash=uuid4().hex,
            by=shop.owner,
            expires_at=timezone.now(),
        ),
        "sender_id": lambda: BlockedSender.objects.create(
            email=f"{uuid4()}@example.com", by=shop.owner
        ),
        "site_id": lambda: Crawl.objects.create(url=f"{models.address}/{uuid4()}"),
    }
    ids = {
        "email_id": str(bounce.id),
        "photo_id": str(photo.id),
        "attachment_id": str(attachment.id),
        "original_id": str(original.id),
        "member_id": str(members["staff"].id),
        "table": "conversations",
        "version": "0",
        "token": "none",
        "provider_id": "sso",
        "file": "app.js",
        "agent": "support",
        "case": "person",
        "kind": "refund",
        "eval_id": str(stopped.id),
        "name": "heirloom",
        "models": models.address,
        "model_id": str(model.id),
        "customer_id": str(zelda.id),
        "chat_id": str(chat.id),
        "return_id": str(sent_back.id),
        "upload_id": str(upload.id),
        "service": "shopify",
        "protocol": "imap",
        "secret": "none",
        "slug": "support",
        "conversation_id": alice.conversation_id,
        "run_id": tab.of("run")[0]["run_id"],
        "action_id": tab.of("action")[0]["id"],
        "key_id": str(spare.id),
        "number": "X7777",
        "email": "zelda@example.com",
        "key": shop.tenant.widget_key,
        "uidb36": "1",
        "tenant_id": str(shop.id),
    }

    def restore_label():
        """One request removes it, and another may close the return."""
        with shop.scope():
            present = shop.reload(sent_back)
            is_missing = present.units_to_send and not present.label_file
        if is_missing:
            return_labels.attach_file(sent_back.id, BytesIO(b"%PDF-Heirloom"), by=shop.owner)

    def named(match):
        if match[1] == "return_id":
            restore_label()
        with shop.scope():
            return ids.get(match[1]) or str(fresh[match[1]]().id)

    def fill(value):
        if isinstance(value, dict):
            return {name: fill(inner) for name, inner in value.items()}
        if isinstance(value, str):
            return re.sub(r"<(\w+)>", named, value)
        return value

    return SimpleNamespace(shop=shop, rival=rival, members=members, ids=ids, fill=fill)
