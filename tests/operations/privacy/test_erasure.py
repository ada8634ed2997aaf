import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import models
from django.utils import timezone

from accounts import audit, members
from accounts.models import Role
from approvals import ledger, privacy
from approvals.drafting.quotes import CannotQuote
from approvals.models import Action
from approvals.review import settlement
from chat.models import Conversation, Note, Photo
from operations.privacy import customers
from operations.privacy.fields import FIELDS
from runs import privacy as runs
from tests.agents.tools.test_analyst import hire
from tests.operations.privacy import markers
from tests.operations.privacy.markers import MARKER, ZORA
from tests.simulators.models import call
from tests.support.records import ALICE, BOB, customer, order
from tests.support.waiting import until

WORDLESS = (
    models.BooleanField, models.DateField, models.DecimalField, models.ForeignKey,
    models.IntegerField, models.UUIDField,
)  # fmt: skip


@pytest.mark.parametrize("model", apps.get_models(), ids=lambda model: model._meta.label)
def test_every_field_that_can_hold_words_is_declared_personal_or_not(model):
    with_words = [one.name for one in model._meta.fields if not isinstance(one, WORDLESS)]
    fields = FIELDS.get(model)
    declared = f"{fields.personal} {fields.staff} {fields.other}".split() if fields else []
    assert sorted(declared) == sorted(with_words), "Declare it in its package's privacy.FIELDS"
    if getattr(model, "append_only", False):
        assert (fields.personal, fields.staff) == ("", "")


def test_after_an_erasure_no_table_and_no_file_has_anything_of_that_customer(
    open_shop, backend, receiver
):
    shop = open_shop(sandbox=False)
    widget, waiting = markers.leave_everywhere(shop, backend, receiver)
    with shop.scope():
        photo = Photo.find()
    assert markers.fields_without_the_marker(shop) == set()
    assert markers.in_files(shop) == {"attachments", "imports", "new"}

    erasure = shop.api.send("POST", "/erasures", {"email": ZORA.upper()})
    assert erasure["waiting_for"] == [waiting["id"]]
    shop.hurry(customers.ERASE_TASK)
    assert shop.api.get(f"/erasures/{erasure['id']}")["erased_at"] is None
    markers.pay_by_hand(shop, waiting)
    shop.hurry(customers.ERASE_TASK)

    assert (markers.in_tables(shop), markers.in_files(shop)) == (set(), set())
    assert not default_storage.exists(photo.file_name)
    assert widget.get("conversations").status_code == 401
    receipt = shop.api.get(f"/actions/{waiting['id']}/receipt")
    page = shop.desk().get(f"approvals/{waiting['id']}/").text
    assert ("Its details were erased" in page, "erased.invalid" in page) == (True, False)
    page = shop.desk().get(f"conversations/{widget.conversation_id}/").text
    assert ("was erased on" in page, "Your message" in page) == (True, False)
    assert receipt["amount"] == "240.00"
    assert all(check["passed"] for check in receipt["checks"])
    with shop.scope():
        paths = [path for one in Action.live() for path in (one.path, f"{one.path}receipt/")]
    paths += [f"conversations/{widget.conversation_id}/", "reports/", "runs/", "returns/?show=all"]
    for path in (*paths, "setup/audit/", "agents/support/evals/", "agents/support/versions/"):
        assert (path, shop.desk().get(path).status_code) == (path, 200)

    shop.load(**markers.her_records())
    assert markers.in_tables(shop) == set()


def test_another_customers_words_lose_only_her_email(shop):
    shop.api.say("Hello", ZORA)
    bobs = shop.api.say(f"Ask {ZORA}.\n{ZORA}\nNot jo{ZORA} or {ZORA}.au", BOB)
    shop.erase(ZORA)
    assert shop.api.events(bobs, "message")[0]["text"] == (
        f"Ask [erased].\n[erased]\nNot jo{ZORA} or {ZORA}.au"
    )
    assert shop.api.say("And now?", BOB, after=bobs)["status"] == "completed"


def test_a_guest_who_left_their_own_email_keeps_their_chat(shop):
    guest = shop.widget()
    guest.say(f"A gift for {ZORA}")
    with shop.scope():
        Conversation.objects.update(contact_email="guest@example.com")
    shop.erase(ZORA)
    with shop.scope():
        assert Conversation.find(pk=guest.conversation_id).preview == "A gift for [erased]"


@pytest.mark.parametrize("has_journals", [True, False])
def test_the_analysts_chats_are_found_by_id_and_not_by_name(shop, has_journals):
    shop.load(customers=[customer("will@example.com", "Will")])
    his = shop.api.say("My lamp broke", "will@example.com")
    hire(shop, "About $20.", call("read_conversation", conversation_id=his["conversation_id"]))
    other, about_him = (
        shop.api.say(text, email=None, agent="analyst")
        for text in ("How much will refunds cost?", "Read the last one")
    )
    if not has_journals:
        with shop.scope():
            Conversation.objects.update(closed_at=timezone.now())
            runs.drop_journals(timezone.now())
    shop.erase("will@example.com")
    assert [len(shop.api.events(run, "message")) for run in (other, about_him)] == [2, 0]


def test_the_audit_log_still_names_a_member_who_was_also_a_customer(still_shop):
    with still_shop.scope():
        members.add(ALICE, Role.STAFF)
        audit.record("evals.overridden", still_shop.owner, reason=f"{ALICE} was rude")
    still_shop.erase(ALICE)
    with still_shop.scope():
        overridden, added = (
            audit.entries().filter(event=one).first()
            for one in ("evals.overridden", "member.added")
        )
        assert overridden.all_details == {"reason": "[erased] was rude"}
        assert (added.all_details["email"], "email" in added.details) == (ALICE, False)


def test_an_erased_customers_item_is_not_refunded_again_from_a_connected_store(
    real_shop, open_woocommerce
):
    real_shop.connect(open_woocommerce(), order("#1001", items={"Lamp": "40", "Mug": "9"}))
    [number] = [one.number for one in real_shop.store.orders_for(ALICE)]
    assert real_shop.pay(real_shop.draft("Lamp", order=number)).state == "verified"
    real_shop.erase(ALICE)
    with pytest.raises(CannotQuote, match="already refunded"):
        real_shop.draft("Lamp", order=number)


def test_a_refund_that_fails_after_the_erasure_is_noticed_and_erased_again(real_shop, account):
    action = real_shop.pay(real_shop.draft("mug"))
    real_shop.erase(ALICE)
    assert real_shop.advance(action).state == "verified"
    account.fail_late("pi_1")
    assert real_shop.advance(action).state == "failed"
    real_shop.pass_send_deadlines()
    settlement.settle(action.id, paid=True, reference=f"IBAN {MARKER}", by=real_shop.owner)
    assert markers.in_tables(real_shop) == {"approvals_remark", "approvals_leg"}
    [job] = real_shop.jobs(ledger.ERASE_AGAIN)
    real_shop.do_job(job.task, job.subject, privacy.erase_again)
    assert markers.in_tables(real_shop) == set()


def test_the_page_takes_any_spelling_and_says_who_asked(shop):
    shop.load(customers=[customer("ute@müller.example", "Ute")])
    shop.api.say("Ask Ute@müller.example or ute@xn--mller-kva.example", BOB)
    admin = shop.member("admin")
    shop.desk(admin).post("setup/privacy/customer/", email=" UTE@Müller.example", erase="")
    until(lambda: "Erased</span>" in shop.desk().get("setup/privacy/").text)
    assert f"Asked by {admin}" in shop.desk().get("setup/privacy/").text
    assert markers.in_tables(shop, "ute@") == set()


def test_a_guest_is_not_taken_for_her_by_a_staff_note_or_a_longer_email(shop):
    noted, other = shop.widget(), shop.widget()
    noted.say("My lamp broke")
    other.say(f"I am o'{ZORA}")
    note = {"text": f"The same fault as '{ZORA}' had", "as": "note"}
    shop.desk().post(f"conversations/{noted.conversation_id}/reply/", **note)
    shop.erase(ZORA)
    with shop.scope():
        assert {one.preview for one in Conversation.objects.all()} == {
            "My lamp broke",
            f"I am o'{ZORA}",
        }
        assert Note.objects.get().text == "The same fault as '[erased]' had"
