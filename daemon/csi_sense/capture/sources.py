"""Where a receiver's frames come from. Free of numpy, since the config names them."""

from msgspec import Struct

BATCH_S = 0.25
"""One batch a decision. Waking for each packet would cost as much as all the sensing."""
DEFAULT_BAUD = 921_600


class Interface(Struct, frozen=True, tag=True):
    """A Nexmon radio in this machine."""

    name: str

    def __str__(self) -> str:
        return self.name


class Udp(Struct, frozen=True, tag=True):
    host: str
    port: int
    only_from: str | None = None
    """The IP address whose datagrams count. None takes anybody's."""

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"UDP {host}:{self.port}"


class Serial(Struct, frozen=True, tag=True):
    port: str
    """A device's path, or socket://HOST:PORT."""
    baud: int = DEFAULT_BAUD

    def __str__(self) -> str:
        return self.port


class CaptureFile(Struct, frozen=True, tag=True):
    path: str

    def __str__(self) -> str:
        return "standard input" if self.path == "-" else self.path


Source = Interface | Udp | Serial | CaptureFile
