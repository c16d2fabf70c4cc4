"""Fixtures that all tests share: real recordings, a broker, and the installed daemon."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.brokers import Broker
from support.daemons import Daemon

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# A background job ignores SIGINT, and so would the commands that some tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_users_own_state(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state-home")))
        # The tests start hundreds of processes, which should not each compile their imports again.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.delenv("CSI_SENSE_CONFIG", raising=False)
        patch.delenv("CSI_SENSE_STATE_DIR", raising=False)
        yield


@pytest.fixture(scope="session")
def field(pytestconfig):
    """Other people's recordings, which are not part of this project."""
    folder = (pytestconfig.rootpath / os.environ.get("CSI_SENSE_FIELD", "../shared/field")).resolve()
    if not (folder / "captures").is_dir():
        pytest.skip(f"no real recordings in {folder}; set CSI_SENSE_FIELD")
    return folder


@pytest.fixture(scope="session")
def captures(field):
    return field / "captures"


@pytest.fixture(scope="session")
def scored(field):
    unpacked = subprocess.check_output([sys.executable, field / "score", "--unpack"], text=True)
    return Path(unpacked.strip()) / "scored"


@pytest.fixture
def start_broker(request, tmp_path_factory):
    def start(password=None, settings=""):
        broker = Broker(tmp_path_factory.mktemp("broker"), password, settings)
        request.addfinalizer(broker.stop)
        return broker.start()

    return start


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def new_daemon(tmp_path_factory):
    """Makes daemons that are not started yet. None may end with a traceback in its log."""
    made = []

    def new(broker=None, udp=False, settings=None):
        made.append(Daemon(tmp_path_factory.mktemp("daemon"), broker, udp, settings))
        return made[-1]

    yield new
    started = [daemon for daemon in made if daemon.process]
    for daemon in started:
        daemon.stop()
    for daemon in started:
        assert "Traceback" not in daemon.log, daemon.log


@pytest.fixture
def start_daemon(new_daemon):
    return lambda *arguments, **options: new_daemon(*arguments, **options).start()


@pytest.fixture
def daemon(start_daemon):
    return start_daemon()
