import os
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from csi_sense.config.file import config_text
from csi_sense.config.keys import load_config
from csi_sense.demo.stage import free_port
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.radio.traffic import ping
from pi.air import Air
from pi.standin import Pi
from support.processes import BIN, wait_for


@pytest.fixture
def stock_pi(tmp_path, monkeypatch):
    pi = Pi(tmp_path / "pi")
    # Nothing but the stand-ins, so that no real tool can run.
    monkeypatch.setenv("PATH", str(pi.bin))
    monkeypatch.setenv("CSI_SENSE_ROOT", str(pi.root))
    pi.build()
    return pi


@pytest.fixture
def pi(stock_pi):
    """A Pi on Nexmon firmware, fresh from boot."""
    stock_pi.install_nexmon()
    return stock_pi


@pytest.fixture
def air(pi):
    air = Air(pi)
    yield air
    air.stop()


@pytest.fixture
def configure(pi, air, tmp_path_factory, monkeypatch):
    """Writes the stand-in's config, and puts the air on the UDP port that it listens to."""
    port = free_port(socket.SOCK_DGRAM)
    air.start_udp(port)
    base = {"name": "test", "listen": f"127.0.0.1:{port}", "state_dir": tmp_path_factory.mktemp("state")}

    def write(**changes):
        values = base | {"radio.channel": "44/80", "sensing.sender": "3c:a6:2f:01:02:03"}
        values |= {key.replace("__", "."): value for key, value in changes.items()}
        path = pi.write("/etc/csi-sense/config.yaml", config_text(values))
        monkeypatch.setenv("CSI_SENSE_CONFIG", str(path))
        return path

    write()
    return write


@pytest.fixture
def may_ping():
    try:
        ping("127.0.0.1", 1, 0)
    except CsiSenseError as error:
        pytest.skip(str(error))


@pytest.fixture
def service(configure):
    """Starts the daemon on the stand-in's config, as systemd would."""
    with ExitStack() as stack:

        def start():
            daemon = stack.enter_context(subprocess.Popen([BIN / "csi-sensed"]))
            stack.callback(daemon.terminate)
            client = Client(load_config(Path(os.environ["CSI_SENSE_CONFIG"])).sockets)
            wait_for(client.running, "the daemon")
            return client

        yield start
