"""Takes out of a text whatever could open or locate somebody's home."""

import ipaddress
import os
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from csi_sense.capture.sources import Serial, Udp
from csi_sense.config.keys import Config
from csi_sense.dashboard.secret import Token
from csi_sense.errors import CsiSenseError
from csi_sense.ipc.identity import SECRET_BYTES, Identity
from csi_sense.names import format_address, parse_address
from csi_sense.radio.traffic import BROADCAST

_HARDWARE = re.compile(r"(?<![0-9a-f])(?:[0-9a-f]{2}[:-]){5}[0-9a-f]{2}(?![0-9a-f])", re.IGNORECASE)
_BARE_HARDWARE = re.compile(r"(?<![0-9a-z.])[0-9a-f]{12}(?![0-9a-z])", re.IGNORECASE)
_IPV4 = re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\.?\d)")
_IPV6 = re.compile(r"(?<![\w:])[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])", re.IGNORECASE)
_URL = re.compile(r"\b(?P<scheme>[a-z]+://)(?P<place>[^\s/'\"]*[^\s/'\".,;:])(?:/#\S+)?")
_BROKER = re.compile(r"(?:(?<=the broker )|(?<=publishing to )|(?<=connected to ))[\w.-]+(?=:\d)")
_TARGET = re.compile(r"(?<=IPv4 address for )[\w.-]+")
_LOCAL_NAME = re.compile(r"(?<![\w.-])[\w.-]+\.(?:local|lan|home|box|internal|arpa)\b", re.IGNORECASE)
_BLANKED = {
    r"(?<=/home/)[^/\s]+": "USER",
    # A command that failed is quoted whole, and this one holds the senders in base64.
    r"(?<=-l34 -v)[\w+/=]+": "BLOCK",
    # The password itself is easily typed in place of its file's name.
    r"(?<=mqtt\.password_file: ).*(?=: )": "FILE",
    # What the config's reader refused may be anything.
    r"(\.yaml: .*?)['\"].*['\"]": r"\1'...'",
}
_PUBLIC_HOSTS = ("github.com",)


class Scrubber:
    """One address always gets the same stand-in, which means nothing outside this scrubber's life."""

    def __init__(self, config: Config) -> None:
        self.alias = Identity(os.urandom(SECRET_BYTES)).alias
        self._secrets = list(filter(None, _secrets_of(config)))
        self._names = sorted(filter(None, _names_in(config)), key=len, reverse=True)
        self._hosts: dict[str, str] = {}

    def without_secrets(self, log: str) -> str:
        """Whole lines go, since a gap in a known sentence would give away a password such as "mqtt"."""
        return "\n".join(line for line in log.splitlines() if not any(each in line for each in self._secrets))

    def scrub(self, text: str) -> str:
        for private, blank in _BLANKED.items():
            text = re.sub(private, blank, text)
        for pattern in (_HARDWARE, _BARE_HARDWARE):
            text = pattern.sub(lambda found: format_address(self.alias(parse_address(found[0]))), text)
        text = _URL.sub(self._url, text)
        for pattern in (_BROKER, _TARGET, _LOCAL_NAME):
            text = pattern.sub(lambda found: self._host(found[0]), text)
        for pattern in (_IPV4, _IPV6):
            text = pattern.sub(self._ip_address, text)
        for name in self._names:
            text = re.sub(
                rf"(?<![\w-]){re.escape(name)}(?![\w-])", self._host(name), text, flags=re.IGNORECASE
            )
        return text

    def _host(self, name: str) -> str:
        """Names that every machine has say nothing, and tell a reader much."""
        with suppress(ValueError):
            address = ipaddress.ip_address(name.strip("[]"))
            if address.is_loopback or address.is_unspecified:
                return name
        if name.lower() in ("localhost", BROADCAST, *_PUBLIC_HOSTS) or name in self._hosts.values():
            return name
        return self._hosts.setdefault(name.lower(), f"HOST-{len(self._hosts) + 1}")

    def _url(self, found: re.Match[str]) -> str:
        """Without its login, or the token of a dashboard's link."""
        host, port = re.fullmatch(r"(?:.*@)?(.*?)(:\d+)?", found["place"]).groups("")  # type: ignore[union-attr]
        return f"{found['scheme']}{self._host(host)}{port}"

    def _ip_address(self, found: re.Match[str]) -> str:
        try:
            ipaddress.ip_address(found[0])
        except ValueError:
            return found[0]  # A time of day, or a version.
        return self._host(found[0])


def _secrets_of(config: Config) -> Iterable[str]:
    """No log should hold these, but a report is no place to find out."""
    with suppress(CsiSenseError):
        yield from (token.decode(errors="replace") for token in Token(config.state_dir).newest_first())
    if config.mqtt.password_file:
        with suppress(OSError):
            yield config.mqtt.password_file.read_text("utf-8-sig", "replace").strip()


def _names_in(config: Config) -> Iterable[str | None]:
    yield from (socket.gethostname(), socket.gethostname().partition(".")[0], config.traffic.target)
    yield config.dashboard.listen.host
    yield config.mqtt.broker.host if config.mqtt.broker else None
    for source in config.sources.values():
        if isinstance(source, Udp | Serial):
            yield source.host if isinstance(source, Udp) else urlsplit(source.port).hostname
