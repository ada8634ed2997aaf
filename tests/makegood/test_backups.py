"""Backups, on whole installations. `stored/backup.zip` proves each later version's upgrade."""

import json
import stat
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography.fernet import Fernet

from tests.simulators.models import call
from tests.simulators.s3 import Bucket
from tests.support import records
from tests.support.clients import Api, Widget
from tests.support.installation import Installation
from tests.support.shop import OPENAI
from tests.support.waiting import until

STORED = Path(__file__).with_name("stored")
REFUND = {"order_number": "1001", "reason": "Broken", "category": "damaged"}


def refund(api, script, item):
    script.replies.append(call("draft_refund", item_ids=[item], **REFUND))
    [action] = api.actions(run := api.say(f"The {item} broke"))
    return api.answer(action, "confirm") | {"conversation_id": run["conversation_id"]}


def at(installation, made):
    tenant = SimpleNamespace(widget_key=made["widget_key"])
    return SimpleNamespace(site=installation, tenant=tenant)


def test_a_restore_brings_everything_back_and_repeats_no_refund(running, tmp_path, models, stripe):
    (account := stripe.account()).charge("pi_1", 280_00)
    script, file = models.script("Trip"), tmp_path / "backup.zip"
    made = running.create_tenant("trip", "--auto-approve", "1000")
    api = Api(running.http, made["api_key"])
    api.send("PUT", "/connections/stripe", {"api_key": account.key})
    api.send("POST", "/shop", records.USUAL | {"orders": [records.STRIPE_ORDER]})
    widget = Widget(at(running, made))
    widget.conversation_id = widget.attach(records.picture()).json()["conversation_id"]
    script.replies.append(call("draft_refund", item_ids=["lamp"], **REFUND))
    [lamp] = api.actions(run := api.say("The lamp broke"))
    assert running.run("backup", file).returncode == 0
    api.reaches(api.answer(lamp, "confirm"), "verified")
    until(lambda: len(api.replies(run)) == 2)
    api.reaches(refund(api, script, "mug"), "verified")
    assert "exists already" in running.run("backup", file).stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    with Bucket() as bucket:
        given = models.environment | stripe.environment | bucket.environment
        new = Installation(tmp_path, **given, MAKEGOOD_MODEL=OPENAI)
        assert new.run("restore", file).returncode == 0
        with new.up():
            api, widget.shop = Api(new.http, made["api_key"]), at(new, made)
            api.reaches(lamp, "verified")
            until(lambda: len(api.replies(run)) == 2)
            assert refund(api, script, "mug")["state"] == "awaiting_staff"
            [photo] = api.events(vars(widget), "photo")
            assert [widget.get(f"photos/{photo['id']}").content] == list(bucket.objects.values())
            new.run("backup", again := new.folder / "again.zip").check_returncode()
        assert "not empty" in new.run("restore", file).stderr
    assert sorted(account.gone("pi_1")) == [20_00, 240_00]
    with zipfile.ZipFile(file) as first, zipfile.ZipFile(again) as second:
        assert first.namelist() == second.namelist()


def test_a_stored_database_is_migrated_and_its_open_work_is_finished(tmp_path, models):
    facts = json.loads((STORED / "facts.json").read_text())
    script = models.script(facts["tenant"], "It was delivered.")
    installation = Installation(tmp_path, **models.environment)
    assert installation.run("restore", STORED / "backup.zip").returncode == 0
    with installation.up():
        api = Api(installation.http, facts["api_key"])
        assert api.finished(facts["run"])["reply"] == "It was delivered."
        assert "Lamp" in script.requests[0].results[0]  # From the journal, with no call before it.
        [waiting] = api.get("/actions", state="awaiting_staff")["items"]
        api.reaches(api.answer(waiting, "approve"), "verified")
        assert api.get("/orders/1001")["payments"][-1]["amount"] == "240.00"


@pytest.mark.parametrize("cause", ["is damaged", "need another key"])
def test_a_backup_that_cannot_be_used_is_refused_before_anything_is_written(tmp_path, cause):
    whole, file = (STORED / "backup.zip").read_bytes(), tmp_path / "backup.zip"
    file.write_bytes(whole[:2000] + bytes(50) + whole[2050:] if "damaged" in cause else whole)
    key = Fernet.generate_key().decode()
    refused = Installation(tmp_path, MAKEGOOD_ENCRYPTION_KEY=key).run("restore", file)
    assert (refused.returncode, cause in refused.stderr) == (1, True)
