"""What docker/ describes, as plain processes. Like a machine, each has its own data folder."""

import os
import pwd
import shutil
import signal
import subprocess
import time
from pathlib import Path
from secrets import token_hex

import psutil
import trustme
from cryptography.fernet import Fernet
from ruamel.yaml import YAML

from tests.support.installation import COMMAND, free_port
from tests.support.waiting import until

DOCKER = Path(__file__).parents[2] / "docker"
SERVICES = YAML(typ="safe").load(DOCKER / "compose.yaml")["services"]
HOST = "127.0.0.2"  # Still loopback, but Makegood takes it for a public address.
NOBODY = {"user": pwd.getpwnam("nobody").pw_uid} if os.geteuid() == 0 else {}


class Cluster:
    def __init__(self, folder, **environment):
        folder.chmod(0o755)
        self.folder, self.running, self.authority = folder, {}, trustme.CA()
        self.command = os.environ.get("COMMAND", COMMAND)
        self.ports = {
            name: free_port() for name in ("postgres", "valkey", "nginx", "web-1", "web-2")
        }
        self.address, self.password = f"https://{HOST}:{self.ports['nginx']}", token_hex()
        database = f"127.0.0.1:{self.ports['postgres']}/makegood"
        self.superuser = f"postgres://postgres:{self.password}@{database}"
        self.environment = environment | {
            "DATABASE_URL": f"postgres://makegood:{self.password}@{database}",
            "REDIS_URL": f"redis://127.0.0.1:{self.ports['valkey']}/0",
            "MAKEGOOD_URL": self.address,
            "MAKEGOOD_TRUSTED_PROXIES": "127.0.0.1",
            "MAKEGOOD_SECRET_KEY": token_hex(),
            "MAKEGOOD_ENCRYPTION_KEY": Fernet.generate_key().decode(),
        }

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        for name in reversed(list(self.running)):
            self.stop(name)

    def start_services(self, programs):
        data, password = self.folder / "postgres", self.folder / "password"
        data.mkdir()
        password.write_text(self.password)
        if NOBODY:
            shutil.chown(data, "nobody")
        options = ["-U", "postgres", "--auth=scram-sha-256", f"--pwfile={password}", "-E", "UTF8"]
        _run([programs / "initdb", *options, "--locale=C.UTF-8", data], cwd=self.folder, **NOBODY)
        port = str(self.ports["postgres"])
        self._spawn("postgres", [programs / "postgres", "-D", data, "-p", port, "-k", ""], **NOBODY)
        until(lambda: _succeeds([programs / "pg_isready", "-h", "127.0.0.1", "-p", port]))
        first = self.superuser.removesuffix("makegood") + "postgres"
        setup = [programs / "psql", first, "-v", "ON_ERROR_STOP=1", "-f", DOCKER / "database.sql"]
        _run(setup, env={"APP_PASSWORD": self.password})
        options = ["--bind", "127.0.0.1", "--port", str(self.ports["valkey"])]
        self._spawn(
            "valkey", [programs / "valkey-server", *SERVICES["valkey"]["command"][1:], *options]
        )

    def start_nginx(self):
        certificate = self.folder / "certificate.pem"
        self.authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(certificate)
        site = (DOCKER / "nginx.conf").read_text()
        [server] = [line for line in site.splitlines() if "127.0.0.1:8000" in line]
        servers = (server.replace("8000", str(self.ports[web])) for web in ("web-1", "web-2"))
        site = site.replace(server, "\n".join(servers)).replace(
            "443", f"{HOST}:{self.ports['nginx']}"
        )
        for part in ("fullchain", "privkey"):
            site = site.replace(f"/etc/ssl/makegood/{part}.pem", str(certificate))
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (config := self.folder / "nginx.conf").write_text(
            f"user {pwd.getpwuid(os.getuid()).pw_name};"  # Its default may not exist here.
            "daemon off; master_process off; pid nginx.pid; events {}"
            f"http {{ {paths} log_format to $upstream_addr; access_log access.log to;\n{site} }}"
        )
        self._spawn("nginx", ["nginx", "-p", self.folder, "-c", config, "-e", "stderr"])
        until(lambda: (self.folder / "nginx.pid").exists())

    def run(self, *arguments, **environment):
        return _run([self.command, *arguments], env=self._environment("operator") | environment)

    def start(self, name):
        """With the Compose file's own command, until its own health check passes."""
        service, environment = SERVICES[name.partition("-")[0]], self._environment(name)
        shutil.rmtree(environment["MAKEGOOD_DATA_DIR"], ignore_errors=True)
        port = str(self.ports.get(name, ""))
        place = ["--host", "127.0.0.1", "--port", port] if port else []
        self._spawn(name, [self.command, *service["command"], *place], env=environment)
        form, *check = service["healthcheck"]["test"]
        check = [part.replace("$$", "$").replace("8000", port) for part in check]
        until(lambda: _succeeds(check, env=environment, shell=form == "CMD-SHELL"), 120)

    def stop(self, name):
        process = self.running.pop(name)
        process.send_signal(signal.SIGINT if name == "postgres" else signal.SIGTERM)
        process.wait(30)

    def megabytes(self):
        """Proportional set size, so that PostgreSQL's shared memory counts once."""
        sizes = {}
        for name, process in self.running.items():
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            sizes[name] = sum(one.memory_full_info().pss for one in family) // 10**6
        return sizes

    def _environment(self, name):
        path = f"{Path(self.command).parent}:{os.environ['PATH']}"
        own = {"MAKEGOOD_DATA_DIR": str(self.folder / name), "PATH": path}
        return os.environ | self.environment | own

    def _spawn(self, name, command, **options):
        with (self.folder / f"{name}.log").open("ab") as log:
            self.running[name] = subprocess.Popen(
                command, cwd=self.folder, stdout=log, stderr=log, **options
            )


def _run(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def _succeeds(command, **options):
    time.sleep(0.5)
    return subprocess.run(command, capture_output=True, **options).returncode == 0
