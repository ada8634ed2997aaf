"""A real Dovecot, from Debian's dovecot-imapd, on loopback and with a config of its own."""

import grp
import imaplib
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from uuid import uuid4

from tests.support.waiting import until

PROGRAM = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
PASSWORD = 'a "mailbox" password'
CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = 127.0.0.1
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
ssl = required
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/certificate.pem
auth_failure_delay = 0
mail_fsync = never
mail_max_userip_connections = 0
mail_location = maildir:{folder}/mail/%n
passdb {{
  driver = static
  args = password={{PLAIN.HEX}}{password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {starttls}
  }}
  inet_listener imaps {{
    port = {tls}
  }}
}}
"""


class Dovecot:
    """Any username signs in with `PASSWORD`, and has a mailbox of its own."""

    def __init__(self, authority):
        self.authority, self.trust = authority, ssl.create_default_context()
        authority.configure_trust(self.trust)

    def __enter__(self):
        with ExitStack() as stack:
            # Not under pytest's folder, which only its owner can enter, and whose path is too long.
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="dovecot")))
            config = self._configure()
            process = subprocess.Popen([PROGRAM, "-F", "-c", config])
            stack.callback(process.wait)
            stack.callback(process.terminate)
            until(lambda: process.poll() is not None or self._is_listening())
            assert process.poll() is None, "Dovecot did not start."
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_error):
        self._stack.close()

    def mailbox(self):
        return Mailbox(self, f"help-{uuid4().hex[:10]}")

    def _configure(self):
        # Dovecot refuses to read mail as root.
        user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
        self.folder.chmod(0o755)
        (self.folder / "mail").mkdir()
        os.chown(self.folder / "mail", user.pw_uid, user.pw_gid)
        certificate = self.authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
        certificate.write_to_path(self.folder / "certificate.pem")
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            self.ports = {"tls": a.getsockname()[1], "starttls": b.getsockname()[1]}
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        text = CONFIG.format(
            folder=self.folder, password=PASSWORD.encode().hex(), **names, **self.ports
        )
        (config := self.folder / "dovecot.conf").write_text(text)
        return config

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["tls"])) == 0


class Mailbox:
    """One inbox, as the mail server and the people who share it change it."""

    def __init__(self, server, username):
        self.server, self.username = server, username
        self.address = f"{username}@shop.example"
        self.maildir = server.folder / "mail" / username

    def settings(self, security="tls", **changes):
        """The `imap` of `PUT /channels/email`."""
        place = {"host": "127.0.0.1", "port": self.server.ports[security], "security": security}
        return place | {"username": self.username, "password": PASSWORD} | changes

    @contextmanager
    def client(self):
        port, trust = self.server.ports["tls"], self.server.trust
        with imaplib.IMAP4_SSL("127.0.0.1", port, ssl_context=trust, timeout=60) as client:
            client.login(self.username, PASSWORD)
            client.select()
            yield client

    def deliver(self, *emails, at=None):
        arrival = imaplib.Time2Internaldate(at or time.time())
        with self.client() as client:
            for raw in emails:
                assert client.append("INBOX", None, arrival, raw)[0] == "OK"

    def flag(self, flags, numbers="1:*"):
        with self.client() as client:
            client.store(numbers, "+FLAGS", flags)
            client.expunge()

    def count(self, criteria="ALL"):
        with self.client() as client:
            return len(client.search(None, criteria)[1][0].split())

    def files(self):
        """Oldest first."""
        found = [*self.maildir.glob("cur/*"), *self.maildir.glob("new/*")]
        return sorted(found, key=lambda path: (int(path.name.split(".")[0]), path.stat().st_ctime))

    def reset_uids(self, *, keep_dates=True):
        """As when the server loses its index or, without dates, is copied carelessly."""
        with self.client() as client:
            before = int(client.response("UIDVALIDITY")[1][0])
        for path in self.files() * (not keep_dates):
            os.utime(path)
        for path in self.maildir.glob("dovecot*"):
            path.unlink()
        # Dovecot takes the new value from the clock, which may still be in the same second.
        (uids := self.maildir / "dovecot-uidlist").write_text(f"3 V{before + 1} N1\n")
        owner = self.maildir.stat()
        os.chown(uids, owner.st_uid, owner.st_gid)
