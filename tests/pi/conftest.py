import os
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from csi_sense.config.file import config_text
from csi_sense.config.keys import load_config
from csi_sense.demo.stage import free_port
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.client import Client
from csi_sense.radio.pings import Pings
from pi.air import Air
from pi.boards import Board
from pi.standin import Pi
from support import namespaces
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
        Pings("127.0.0.1", 1).are_answered(0)
    except CsiSenseError as error:
        pytest.skip(str(error))


@pytest.fixture
def new_board(request):
    def new(port=None):
        board = Board(port)
        request.addfinalizer(board.stop)
        return board

    return new


@pytest.fixture
def service(configure, start_daemon_of_config):
    return start_daemon_of_config


@pytest.fixture
def start_daemon_of_config():
    """On the file in CSI_SENSE_CONFIG, as systemd would."""
    with ExitStack() as stack:

        def start():
            daemon = stack.enter_context(subprocess.Popen([BIN / "csi-sensed"]))
            stack.callback(daemon.terminate)
            client = Client(load_config(Path(os.environ["CSI_SENSE_CONFIG"])).sockets)
            wait_for(client.running, "the daemon")
            return client

        yield start


@pytest.fixture
def cable(pi, air):
    """For a test in its own namespaces: an Ethernet link, and the broadcasts that have left by it."""
    assert namespaces.INSIDE in os.environ
    namespaces.run("ip", "link", "add", "eth0", "up", "type", "veth", "peer", "router")
    namespaces.run("ip", "link", "set", "router", "up")
    namespaces.run("ip", "address", "add", "192.168.1.20/24", "brd", "+", "dev", "eth0")
    # Only now does the stand-in name a subnet, so that no other test can broadcast.
    own = {"family": "inet", "local": "192.168.1.20", "prefixlen": 24, "scope": "global"}
    pi.set(address=[{"ifname": "eth0", "flags": ["BROADCAST", "LOWER_UP"], "addr_info": [own]}])
    packets = []
    with socket.socket(socket.AF_PACKET, socket.SOCK_RAW | socket.SOCK_NONBLOCK) as router:
        router.bind(("router", 0x0800))

        def count():
            with suppress(OSError):
                while True:
                    packets.append(router.recv(2048))
            return len(packets)

        air.broadcasts = count
        yield packets
