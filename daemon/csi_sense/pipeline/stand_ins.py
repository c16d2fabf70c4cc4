"""What recordings and profiles hold instead of a sender's address, which can locate a home."""

import hashlib
from collections.abc import Callable

Alias = Callable[[int], int]
"""From an address to its stand-in. A stand-in stays as it is."""

# Locally administered, so no manufacturer's address begins like this.
PREFIX = 0x02C5
KEYLESS_VALUES = 4096


def is_stand_in(address: int) -> bool:
    return address >> 32 == PREFIX


def keyless_stand_in(address: int) -> int:
    """Where no install has a secret to make one with. So many routers share each that it names none."""
    if is_stand_in(address):
        return address
    return PREFIX << 32 | int.from_bytes(hashlib.sha256(address.to_bytes(6)).digest()) % KEYLESS_VALUES
