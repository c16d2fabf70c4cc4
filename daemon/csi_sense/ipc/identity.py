"""The secret that makes an install unique. It gives the MQTT ids, and the stand-ins for real addresses."""

from __future__ import annotations

import hmac
import os
import socket
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from csi_sense.pipeline.stand_ins import PREFIX, Alias, is_stand_in
from csi_sense.storage import replacing

SECRET_BYTES = 32


@dataclass(frozen=True)
class Identity:
    secret: bytes

    @classmethod
    def load(cls, state_dir: Path) -> Identity | None:
        """None before the daemon's first start, and for users who may not read its state."""
        try:
            return cls((state_dir / "identity").read_bytes())
        except OSError:
            return None

    @classmethod
    def establish(cls, state_dir: Path) -> Identity:
        if not cls.load(state_dir):
            with suppress(OSError), replacing(state_dir / "identity") as file:
                file.write(os.urandom(SECRET_BYTES).hex().encode())
        # On a disk that takes no writes, ids must still be the same at every start.
        return cls.load(state_dir) or cls(os.fsencode(f"{socket.gethostname()}:{state_dir}"))

    def device_id(self, room: str | None = None) -> str:
        """22 characters: MQTT promises only 23 to a client id. The first room has no name here."""
        subject = "device" if room is None else f"room {room.casefold()}"
        return "csi-sense-" + hmac.digest(self.secret, subject.encode(), "sha256")[:6].hex()

    def alias(self, address: int) -> int:
        """What recordings and profiles hold instead of this address. An alias stays as it is."""
        if is_stand_in(address):
            return address
        return PREFIX << 32 | int.from_bytes(hmac.digest(self.secret, address.to_bytes(6), "sha256")[:4])


def alias_of(state_dir: Path) -> Alias | None:
    """The aliases of the install there, if there is one."""
    identity = Identity.load(state_dir)
    return identity.alias if identity else None
