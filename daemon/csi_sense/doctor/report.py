"""One file for a bug report. What cannot be had is named in its place, since that is when one is needed."""

import platform
import re
import sys
import zipfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import msgspec

from csi_sense.capture.writer import pcap_pieces
from csi_sense.config.file import Values
from csi_sense.config.keys import Config
from csi_sense.config.rooms import link_text
from csi_sense.doctor.findings import Finding
from csi_sense.doctor.privacy import Scrubber
from csi_sense.doctor.timing import timings
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.client import Client
from csi_sense.names import format_address
from csi_sense.pipeline import load_model
from csi_sense.pipeline.settings import SENSING_RANGES
from csi_sense.radio import board, country, driver
from csi_sense.radio.host import Host
from csi_sense.radio.listening import all_from_daemon, directly, hear
from csi_sense.radio.nexutil import Radio
from csi_sense.radio.wanted import nexmon_receiver
from csi_sense.storage import replacing

CAPTURE_S = 5.0
LOG_LINES = 200
CONTENTS = f"""\
report.txt     Doctor's findings, versions, the board and its firmware, the radio's answers, the config, the
               daemon's status, timings on this machine, and the last {LOG_LINES} lines of the logs
capture*.pcap  {CAPTURE_S:g} s of CSI from each receiver, which shows whether anybody moved meanwhile
Passwords, tokens and logins are left out. Hardware addresses, IP addresses and hosts' names are replaced.
The names of rooms and activities remain. Look it over before you share it.
"""


def is_report(path: Path) -> bool:
    """Backups and profiles are zip files too."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return "report.txt" in archive.namelist()
    return False


def write_report(path: Path, host: Host, config: Config, values: Values, findings: Iterable[Finding]) -> None:
    """`values` are those of the config file."""
    scrubber, client = Scrubber(config), Client(config.sockets)
    sections: dict[str, Callable[[], str]] = {
        "Doctor": lambda: "\n".join(finding.line() for finding in findings),
        "Versions": _versions,
        "Machine": lambda: _machine(host),
        "Radio": lambda: _radio(host, config),
        "Config": lambda: _settings(config, values),
        "Status": lambda: msgspec.json.format(msgspec.json.encode(client.statuses())).decode(),
        "Timings": lambda: _fields(timings(load_model(config.model))),
        "Kernel log": lambda: _kernel_log(host),
        "Service log": lambda: scrubber.without_secrets(_service_log(host)),
    }
    with (
        explained(f"{path}"),
        replacing(path, 0o644) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        if client.running():
            heard = all_from_daemon(config, CAPTURE_S)
        else:
            heard = hear({name: directly(source) for name, source in config.sources.items()}, CAPTURE_S)
        text = "".join(f"== {title}\n{_attempt(make).strip()}\n\n" for title, make in sections.items())
        archive.writestr("README.txt", CONTENTS)
        archive.writestr("report.txt", scrubber.scrub(text))
        for receiver, batches in heard.items():
            if batches:
                pieces = pcap_pieces(frames.renamed(scrubber.alias) for frames in batches)
                archive.writestr(f"capture{receiver and '-'}{receiver}.pcap", b"".join(pieces))


def _attempt(make: Callable[[], str]) -> str:
    try:
        return make()
    except CsiSenseError as error:
        return f"Not available: {error}"


def _fields(fields: Mapping[str, object]) -> str:
    return "\n".join(f"{name}: {value}" for name, value in fields.items())


def _versions() -> str:
    installed = {each.name.lower().replace("_", "-"): each.version for each in metadata.distributions()}
    needed = (
        re.split(r"[^\w-]", line)[0] for line in metadata.requires("csi-sense") or () if "extra" not in line
    )
    packages = {name: installed[name] for name in ("csi-sense", *needed) if name in installed}
    return _fields({"python": sys.version.split()[0], **packages})


def _machine(host: Host) -> str:
    return _fields(
        {
            "board": host.read("/proc/device-tree/model") or "not a Pi",
            "system": f"{board.system_name(host)}, {board.userland(host)}",
            "kernel": f"{board.kernel(host)}, {platform.machine()}",
            "memory": host.read("/proc/meminfo").partition("\n")[0],
            "load": host.read("/proc/loadavg"),
            "power and heat": host.ask("vcgencmd", "get_throttled").strip(),
            "firmware": driver.running_firmware(host),
            "firmware files": driver.choices(host),
            "Wi-Fi country": country.current(host),
        }
    )


def _radio(host: Host, config: Config) -> str:
    if nexmon_receiver(config) is None:
        return "No Nexmon radio is in use."
    radio = Radio(host, config.interface)
    with radio.held():
        return _fields(radio.answers())


def _settings(config: Config, values: Values) -> str:
    """As keys, since comments may hold anything. Addresses take the one form that the scrubber knows."""
    shown: dict[str, object] = {key: value for key, value in values.items() if key != "rooms"}
    shown |= {key: "SECRET" for key in ("mqtt.username", "mqtt.password_file") if key in shown}
    if config.sensing.sender is not None:
        shown["sensing.sender"] = format_address(config.sensing.sender)
    for room in config.all_rooms:
        tuning = {key: getattr(room.sensing, key) for key in SENSING_RANGES}
        shown[f"room {room.name}"] = {"links": [link_text(link) for link in room.links], **tuning}
    return _fields(shown)


def _kernel_log(host: Host) -> str:
    lines = host.inspect("dmesg").splitlines()
    ours = [line for line in lines if re.search("brcmf|cfg80211|ttyUSB|ttyACM|voltage", line, re.IGNORECASE)]
    return "\n".join(ours[-LOG_LINES:])


def _service_log(host: Host) -> str:
    options = ("--unit=csi-sense*", f"--lines={LOG_LINES}", "--no-hostname", "--no-pager")
    return host.inspect("journalctl", *options)
