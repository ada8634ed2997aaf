import json
import os
import socket
from contextlib import suppress
from ipaddress import ip_network
from secrets import token_hex
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import pytest
from django.test import override_settings

from agents import embeddings
from agents.claims import classifier as claims
from agents.embeddings import preparation
from agents.guided import classifier
from agents.knowledge import vectors
from agents.triage import urgency
from billing import catalog
from billing.models import CeilingDay, ServiceSpend
from jobs import loop, outbound, queue
from makegood.local import processes
from makegood.local.processes import Process
from makegood.local.supervisor import MAKEGOOD
from tests.simulators.backend import Backend
from tests.simulators.dovecot import PROGRAM as DOVECOT
from tests.simulators.dovecot import Dovecot
from tests.simulators.langfuse import Langfuse
from tests.simulators.models import Models
from tests.simulators.oidc import IdentityProvider
from tests.simulators.receiver import Receiver
from tests.simulators.shopify.server import Shopify
from tests.simulators.smtp import SmtpServer
from tests.simulators.stripe import Stripe
from tests.simulators.woocommerce import WooCommerce
from tests.support import held_connections, migrating
from tests.support.installation import Installation
from tests.support.records import STRIPE_ORDER
from tests.support.shop import ANTHROPIC, Shop


@pytest.fixture(scope="session")
def models():
    with Models() as simulator:
        yield simulator


@pytest.fixture(autouse=True)
def forget_shared_scripts(models):
    """A script under a model's name, and not a `Shop`'s, would also answer later tests' calls."""
    yield
    for name in [name for name in models.scripts if not name.startswith("shop-")]:
        del models.scripts[name]


@pytest.fixture(autouse=True)
def no_connection_is_held_while_waiting():
    yield
    if offences := held_connections.take_offences():
        pytest.fail(f"A database connection was held while waiting:\n{offences}", pytrace=False)


# Those that change this process's settings or the plans are `autouse`, so that no test behaves
# differently for whether an earlier one has started them.
@pytest.fixture(scope="session", autouse=True)
def stripe():
    with Stripe() as simulator, override_settings(**simulator.environment):
        yield simulator


@pytest.fixture(scope="session", autouse=True)
def woocommerce(tmp_path_factory):
    """It also makes the process's one outbound client, which must trust its certificate."""
    with (
        WooCommerce(tmp_path_factory.mktemp("tls")) as simulator,
        override_settings(MAKEGOOD_ALLOWED_NETWORKS=[ip_network("127.0.0.1")]),
    ):
        with patch.dict(os.environ, simulator.environment):
            outbound.client()
        yield simulator
        loop.submit(outbound.client().aclose()).result()


@pytest.fixture(scope="session", autouse=True)
def shopify():
    with Shopify() as simulator, override_settings(**simulator.environment):
        yield simulator


@pytest.fixture(scope="session")
def identity_provider():
    with IdentityProvider() as simulator:
        yield simulator


@pytest.fixture(scope="session", autouse=True)
def billing(stripe):
    """The operator's own Stripe account, with the first plans in it."""
    list(catalog.sync_to_stripe())
    return stripe.billing


@pytest.fixture
def fresh_day():
    """Nothing counts towards the ceiling that tenants share, before the test or after it."""

    def clear():
        ServiceSpend.objects.all().delete()
        CeilingDay.objects.all().delete()

    clear()
    yield
    clear()


@pytest.fixture
def backend():
    with Backend() as simulator:
        yield simulator


@pytest.fixture
def open_woocommerce(woocommerce):
    return woocommerce.open


@pytest.fixture
def open_shopify(shopify):
    return shopify.open


@pytest.fixture
def no_embedding_model(monkeypatch):
    """In this process only. The site's own processes keep theirs."""

    def fail(*_args, **_options):
        raise embeddings.Unavailable(preparation.NO_MODEL)

    monkeypatch.setattr(preparation, "require", fail)


@pytest.fixture(scope="session")
def site(models, stripe, shopify, woocommerce, identity_provider):
    """Daphne and a Celery worker. There is no scheduler, so a lost task stays lost."""
    with suppress(embeddings.Unavailable):  # They will trust only the simulators' certificates.
        vectors.prepare()
        classifier.prepare(wait=True)
        claims.prepare()
        urgency.prepare()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd, address = listener.fileno(), f"http://127.0.0.1:{listener.getsockname()[1]}"
        settings = {"MAKEGOOD_ALLOWED_NETWORKS": "127.0.0.1", "MAKEGOOD_URL": address}
        settings["MAKEGOOD_TRUSTED_PROXIES"] = "127.0.0.1"  # So a test can be at any address.
        settings["MAKEGOOD_METRICS_TOKEN"] = token = token_hex()
        settings["MAKEGOOD_JSON_LOGS"] = "true"
        settings["DJANGO_SETTINGS_MODULE"] = "tests.support.settings"
        stripe.billing.account.webhook_url = f"{address}/hooks/billing"
        for simulator in (models, stripe, shopify, woocommerce, identity_provider):
            settings |= simulator.environment
        web = Process("web", [*MAKEGOOD, "web", "--fd", str(fd)], settings, inherits=(fd,))
        worker = Process("worker-1", [*MAKEGOOD, "worker"], settings)
        web.start()
        worker.start()
        try:
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as http:
                worker.wait_until(lambda: http.get("/readyz").is_success)
                yield SimpleNamespace(
                    address=address, http=http, web=web, worker=worker, token=token
                )
        finally:
            processes.stop([web, worker], grace=5)


@pytest.fixture(scope="session")
def running(tmp_path_factory, models, stripe):
    """A whole `makegood up`, from an empty folder, with a model, billing and traces."""
    folder = tmp_path_factory.mktemp("a folder with spaces and a long name " + "x" * 80)
    with Langfuse() as langfuse:
        given = models.environment | stripe.environment | langfuse.environment
        given["MAKEGOOD_MODEL_PRICES"] = json.dumps({ANTHROPIC: [3, 7]})
        with Installation(folder, **given, MAKEGOOD_MODEL=ANTHROPIC).up() as installation:
            installation.langfuse = langfuse
            yield installation


@pytest.fixture
def open_shop(site, models):
    """Makes shops that the real web process and worker serve."""
    return lambda **options: Shop(site=site, models=models, **options)


@pytest.fixture
def shop(open_shop):
    return open_shop()


@pytest.fixture
def lost_tasks(monkeypatch):
    """The broker drops what this process sends, so the test decides when each job is done."""
    lost = []
    monkeypatch.setattr(queue, "wake", lambda *task: lost.append(task))
    return lost


@pytest.fixture
def still_shop(lost_tasks):
    """A shop where nothing happens unless the test does it."""
    return Shop()


@pytest.fixture
def released(lost_tasks):
    """The test runs on the stored backup's database, which it fills and then migrates."""
    with migrating.released_database() as database:
        yield database


@pytest.fixture
def real_shop(lost_tasks):
    """Like `still_shop`, but its money is not play money."""
    return Shop(sandbox=False)


@pytest.fixture
def account(real_shop, stripe):
    return real_shop.connect_stripe(stripe, STRIPE_ORDER)


@pytest.fixture
def receiver(woocommerce):
    with Receiver(woocommerce.tls) as simulator:
        yield simulator


@pytest.fixture
def authority(woocommerce, monkeypatch):
    """The simulators' certificate authority, which this process's mail connections now trust."""
    monkeypatch.setenv("SSL_CERT_FILE", woocommerce.environment["SSL_CERT_FILE"])
    return woocommerce.authority


@pytest.fixture(scope="session")
def dovecot(woocommerce):
    if not DOVECOT:
        pytest.skip("It needs Dovecot 2.3, from Debian's dovecot-imapd.")
    with Dovecot(woocommerce.authority) as server:
        yield server


@pytest.fixture
def imap_mailbox(dovecot, authority):
    return dovecot.mailbox()


@pytest.fixture
def smtp_server(authority):
    with SmtpServer(authority) as server:
        yield server
