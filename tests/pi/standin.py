"""A Raspberry Pi 4 in a scratch folder: its files, and the tools of tools.py."""

import fcntl
import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from support.processes import BIN

TOOLS = (
    *("nexutil", "ip", "iw", "rfkill", "raspi-config", "dmesg", "modprobe", "nmcli", "ss"),
    *("systemctl", "journalctl", "id", "uname", "dpkg", "update-alternatives"),
)
FIRMWARE_LINK = "/usr/lib/firmware/cypress/cyfmac43455-sdio.bin"
STOCK_FILE = "/usr/lib/firmware/cypress/cyfmac43455-sdio-standard.bin"
QUESTIONS = (
    "dmesg",
    "ss ",
    "id ",
    "uname ",
    "dpkg ",
    "journalctl ",
    "iw reg get",
    "ip -json",
    "update-alternatives --query",
    "nmcli -t",
    "systemctl is-",
)
READ_BACKS = (" -k", " -m", " -g501 -l4")


def link(name, address=None):
    addresses = [{"local": address, "scope": "global"}] if address else []
    return {"ifname": name, "flags": ["UP", "LOWER_UP"], "addr_info": addresses}


class Pi:
    NEXMON_BUILD = b"\0not firmware, only its version: 7.45.189 (nexmon.org/csi: a975-1)\0"

    def __init__(self, root):
        self.root, self.bin = root, root / "bin"

    def build(self, python=sys.executable):
        for folder in ("bin", "run", "etc/alternatives", "var/lib/dpkg/alternatives", "var/log"):
            (self.root / folder).mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("tools.py"), self.bin)
        start = "import os, sys; sys.path.append(os.path.dirname(__file__)); import tools; tools.main()"
        for tool in TOOLS:
            self.write(f"/bin/{tool}", f"#!{python} -IS\n{start}\n").chmod(0o755)
        self.write("/proc/device-tree/model", "Raspberry Pi 4 Model B Rev 1.4\0")
        self.write("/proc/sys/kernel/osrelease", "6.12.34+rpt-rpi-v8\n")
        self.write("/proc/modules", "")
        self.write("/etc/os-release", 'PRETTY_NAME="Debian GNU/Linux 12 (bookworm)"\nID=debian\n')
        self.write("/sys/class/net/eth0/device", "")
        self.write("/sys/class/net/wlan0/device", "")
        self.write("/sys/class/net/wlan0/phy80211/rfkill0/soft", "0\n")
        state = {
            "address": [link("eth0", "192.168.1.20"), link("wlan0")],
            "route": [{"dst": "default", "gateway": "192.168.1.1", "dev": "eth0"}],
            "neighbour": [{"dst": "192.168.1.1", "lladdr": "3c:a6:2f:01:02:00"}],
            "blocked": True,
            "country": "DE",
            "managed": True,
            "manager_lag_s": 0,
            "chip": "BCM4345/6",
            "machine": "aarch64",
            "userland": "arm64",
            **{
                key: []
                for key in ("active", "enabled", "faults", "log", "journal", "logins", "refused_centres")
            },
        }
        self.write("/state.json", json.dumps(state))
        self.add_firmware(STOCK_FILE, b"7.45.265", priority=50)
        self.boot()

    def install_nexmon(self):
        self.add_firmware("/usr/lib/firmware/nexmon/brcmfmac43455-sdio.bin", self.NEXMON_BUILD, priority=99)
        self.boot()

    def path(self, absolute):
        return self.root / absolute.lstrip("/")

    def write(self, absolute, content):
        path = self.path(absolute)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def tool(self, name, *words):
        subprocess.run([self.bin / name, *words], env={"CSI_SENSE_ROOT": str(self.root)}, check=True)
        self.write("/calls", "")

    def add_firmware(self, file, content, priority):
        self.write(file, content)
        self.tool(
            "update-alternatives", "--install", FIRMWARE_LINK, Path(FIRMWARE_LINK).name, file, str(priority)
        )

    def become(self, model, chip):
        """Another board."""
        self.write("/proc/device-tree/model", f"{model}\0")
        self.set(chip=chip, log=[])
        self.boot()

    def boot(self):
        self.tool("modprobe", "brcmfmac")

    @contextmanager
    def _state(self):
        with self.path("/state.json").open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield file, json.load(file)

    @property
    def state(self):
        with self._state() as (_, state):
            return state

    def set(self, **values):
        with self._state() as (file, state):
            file.seek(0)
            file.truncate()
            json.dump(state | values, file)

    def changes(self):
        """The commands run since the last look that could change anything."""
        calls = self.path("/calls").read_text().splitlines()
        self.write("/calls", "")
        return [call for call in calls if not (call.startswith(QUESTIONS) or call.endswith(READ_BACKS))]

    def files(self):
        found = (path for folder in ("etc", "usr", "opt", "var") for path in (self.root / folder).rglob("*"))
        return {
            path: path.readlink() if path.is_symlink() else path.is_dir() or path.read_bytes()
            for path in found
        }


def run(command, *arguments, **options):
    """One of the installed commands, which the stand-ins' PATH leaves out."""
    options.setdefault("input", "")
    return subprocess.run(
        [BIN / command, *map(str, arguments)], capture_output=True, text=True, timeout=180, **options
    )
