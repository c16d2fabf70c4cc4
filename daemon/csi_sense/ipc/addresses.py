"""The daemon's local sockets. The permissions of their folder decide who may use them."""

from __future__ import annotations

import os
from functools import cache
from pathlib import Path

CAPTURE = "capture.sock"
CONTROL = "control.sock"
TAP = "tap.sock"
LONGEST_PATH_BYTES = 107


def socket_path(folder: Path, name: str) -> str:
    path = str(folder / name)
    if len(os.fsencode(path)) <= LONGEST_PATH_BYTES:
        return path
    return f"/proc/{os.getpid()}/fd/{_held_open(folder)}/{name}"


def address(folder: Path, name: str) -> str:
    return f"ipc://{socket_path(folder, name)}"


def forget_open_folders() -> None:
    """In a forked child that has closed its descriptors."""
    _held_open.cache_clear()


@cache
def _held_open(folder: Path) -> int:
    """A socket's path is limited, but a deep folder has a short name while it is open."""
    return os.open(folder, os.O_PATH)
