"""A whole `makegood up`, in a data folder of its own."""

import json
import logging
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import django
import httpx
import psycopg
from django.db import connection

from tests.support.waiting import until

OUTSIDE = re.compile(r"MAKEGOOD_|DATABASE_URL|REDIS_URL|OPENAI_|ANTHROPIC_|LANGFUSE_")
COMMAND = Path(sys.executable).with_name("makegood")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Installation:
    def __init__(self, folder, command=COMMAND, **environment):
        self.folder, self.command, self.port = folder, command, free_port()
        self.data, self.address = folder / "data", f"http://localhost:{self.port}"
        self.environment = os.environ | {"MAKEGOOD_DATA_DIR": str(self.data)} | environment

    def run(self, *arguments):
        return subprocess.run(
            [self.command, *map(str, arguments)],
            env=self.environment,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def create_tenant(self, slug, *options):
        made = self.run("tenant", "create", slug, "--owner", f"owner@{slug}.example", *options)
        assert made.returncode == 0, made.stderr
        return json.loads(made.stdout.splitlines()[-1])

    def pid(self, name):
        return int((self.data / "run" / f"{name}.pid").read_text())

    @property
    def output(self):
        return (self.folder / "up.txt").read_text()

    @contextmanager
    def up(self, *options):
        with (self.folder / "up.txt").open("w") as output:
            self.process = subprocess.Popen(
                [self.command, "up", "--port", str(self.port), *options],
                env=self.environment,
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        try:
            until(lambda: "Ctrl-C" in self.output or self.process.poll() is not None, 240)
            assert self.process.poll() is None, self.output
            with httpx.Client(base_url=self.address, timeout=60, trust_env=False) as self.http:
                yield self
        finally:
            self.stop()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        self.process.wait(90)

    def end_leases(self):
        """As if a dead worker's terms had run out."""
        sockets = (self.data / "run" / "sockets").resolve()
        with psycopg.connect(host=str(sockets), user="postgres", dbname="makegood") as database:
            database.execute("UPDATE jobs_job SET leased_until = now() WHERE leased_until > now()")


@contextmanager
def joined(*options, **environment):
    """Start one, and set Django up in this process against its database."""
    for name in [name for name in os.environ if OUTSIDE.match(name)]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder), **environment)
        with installation.up(*options):
            os.environ.update(installation.environment, DJANGO_SETTINGS_MODULE="makegood.settings")
            django.setup()
            try:
                logging.disable()  # This process meets the faults too, and need not say so.
                yield installation
            finally:
                if keep := os.environ.get("KEEP_LOGS_IN"):
                    shutil.copytree(installation.data / "logs", keep, dirs_exist_ok=True)
                connection.close_pool()
