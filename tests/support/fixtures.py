import socket
from types import SimpleNamespace

import httpx
import pytest
from django.test import override_settings

from jobs import queue
from makegood.local import processes
from makegood.local.processes import Process
from makegood.local.supervisor import MAKEGOOD
from tests.simulators.models import Models
from tests.simulators.stripe import Stripe
from tests.support.records import STRIPE_ORDER
from tests.support.shop import Shop


@pytest.fixture(scope="session")
def models():
    with Models() as simulator:
        yield simulator


@pytest.fixture(scope="session")
def stripe():
    with Stripe() as simulator, override_settings(**simulator.environment):
        yield simulator


@pytest.fixture(scope="session")
def site(models, stripe):
    """Daphne and a Celery worker. There is no scheduler, so a lost task stays lost."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd, address = listener.fileno(), f"http://127.0.0.1:{listener.getsockname()[1]}"
        outside = models.environment | stripe.environment
        web = Process("web", [*MAKEGOOD, "web", "--fd", str(fd)], outside, inherits=(fd,))
        worker = Process("worker-1", [*MAKEGOOD, "worker"], outside)
        web.start()
        worker.start()
        try:
            with httpx.Client(base_url=address, timeout=60, trust_env=False) as http:
                worker.wait_until(lambda: http.get("/readyz").is_success)
                yield SimpleNamespace(address=address, http=http, web=web, worker=worker)
        finally:
            processes.stop([web, worker], grace=5)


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
def real_shop(lost_tasks):
    """Like `still_shop`, but its money is not play money."""
    return Shop(sandbox=False)


@pytest.fixture
def account(real_shop, stripe):
    return real_shop.connect_stripe(stripe, STRIPE_ORDER)
