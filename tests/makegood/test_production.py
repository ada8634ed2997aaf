import logging
import os
import subprocess
from io import StringIO

import pytest
from allauth.mfa.totp.internal.auth import TOTP
from cryptography.fernet import Fernet
from django.conf import settings
from django.core.management import call_command
from django.test import override_settings

from accounts import secrets
from makegood import logs
from tests.support.installation import COMMAND

SAFE = {
    "MAKEGOOD_URL": "https://support.shop.example",
    "MAKEGOOD_EMAIL_URL": "smtp://127.0.0.1:1",
    "MAKEGOOD_EMAIL_FROM": "help@shop.example",
    "MAKEGOOD_TRUSTED_PROXIES": "127.0.0.1",
}


def run(*arguments, **environment):
    return subprocess.run(
        [COMMAND, *arguments],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )


def test_djangos_deployment_check_is_clean():
    checked = run("check", "--deploy", "--fail-level", "DEBUG", **SAFE)
    assert (checked.stderr, checked.stdout) == (
        "",
        "System check identified no issues (0 silenced).\n",
    )


@pytest.mark.parametrize("command", ["up", "web", "worker"])
def test_production_will_not_start_unsafe_and_says_all_that_is_wrong(command):
    unsafe = {"MAKEGOOD_URL": "http://support.shop.example", "MAKEGOOD_SECRET_KEY": "short"}
    refused = run(
        command, **unsafe, MAKEGOOD_ALLOWED_NETWORKS="0.0.0.0/0", MAKEGOOD_BILLING_KEY="sk"
    )
    assert refused.returncode == 1
    for name in (
        "URL must",
        "EMAIL_URL",
        "EMAIL_FROM",
        "TRUSTED",
        "ALLOWED",
        "SECRET_KEY",
        "BILLING",
    ):
        assert f"MAKEGOOD_{name}" in refused.stderr


def test_the_encryption_key_is_rotated_without_losing_a_secret(still_shop):
    old, new = settings.ENCRYPTION_KEYS, [Fernet.generate_key().decode()]
    factor = TOTP.activate(still_shop.owner.user, "JBSWY3DPEHPK3PXP").instance
    with still_shop.scope():
        secret = secrets.get(secrets.IDENTITY)
    try:
        with override_settings(ENCRYPTION_KEYS=new + old):
            call_command("reencrypt", stdout=StringIO())
        factor.refresh_from_db()
        with override_settings(ENCRYPTION_KEYS=new), still_shop.scope():
            assert secrets.get(secrets.IDENTITY) == secret
            assert secrets.decrypt(factor.data["secret"]) == "JBSWY3DPEHPK3PXP"
    finally:
        with override_settings(ENCRYPTION_KEYS=old + new):
            call_command("reencrypt", stdout=StringIO())


def test_no_key_reaches_a_log_line_or_its_traceback(monkeypatch):
    monkeypatch.setenv("GROQ_API_KEY", "plainlooking")
    keys = ["plainlooking", "rk_live_" + "a" * 20, "mg_" + "b" * 40, "Bearer hunter2", "u:hunter2@"]
    error = ValueError(" ".join(keys[:-1]) + f" postgres://{keys[-1]}db/x")
    record = logging.makeLogRecord(
        {"msg": "Failed: %r", "args": (error,), "exc_info": (ValueError, error, None)}
    )
    line = logs.Formatter().format(record)
    for path in ("/join/acme/hunter2/", "/accounts/password/reset/key/1-hunter2/"):
        assert "hunter2" not in logs.Formatter().format(logging.makeLogRecord({"msg": path}))
    assert ([key for key in keys if key in line], line.count("[hidden]")) == ([], 10)


def test_prices_that_cannot_be_read_are_refused():
    refused = run("up", MAKEGOOD_MODEL_PRICES='{"ollama:llama3": [1]}')
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert "MAKEGOOD_MODEL_PRICES is JSON" in refused.stderr
