"""The daemon's child processes, which get their order as JSON and never outlive it."""

from __future__ import annotations

import ctypes
import json
import os
import signal
import subprocess
import sys
from typing import IO, Any

PR_SET_PDEATHSIG = 1


def start_child(
    module: str, order: dict[str, Any], stdin: IO[bytes] | None = None, stdout: int | None = None
) -> subprocess.Popen[bytes]:
    # -P keeps the working folder out of the import path.
    command = [sys.executable, "-P", "-m", module, json.dumps({**order, "parent": os.getpid()})]
    # Its own session, so that Ctrl-C reaches only the daemon, which then ends things in order.
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, start_new_session=True)


def stop_child(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def accept_order() -> dict[str, Any]:
    """In the child: its order. From here on the kernel kills it when the daemon dies."""
    order: dict[str, Any] = json.loads(sys.argv[1])
    die_with_parent()
    if os.getppid() != order["parent"]:
        sys.exit(1)
    return order
