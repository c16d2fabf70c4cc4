"""Running the installed commands, and waiting for what they do."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
DEADLINE_S = 45


def cli(*words, check=True, **options):
    options.setdefault("stdin", subprocess.DEVNULL)
    command = [BIN / "csi-sense", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert not (check and done.returncode), f"exit {done.returncode}: {done.stderr}"
    return done


def refusal(*words, **options):
    """The one line with which the command fails."""
    done = cli(*words, check=False, **options)
    assert done.returncode, done.stdout
    last = done.stderr.splitlines()[-1]
    assert last.startswith("csi-sense: "), done.stderr
    return last


def spawn(*words, **options):
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([BIN / "csi-sense", *map(str, words)], text=True, **{**streams, **options})


def wait_for(condition, what="the condition", deadline_s=DEADLINE_S):
    """The first truthy result. `what` may be a function, to describe the state at the deadline."""
    deadline = time.monotonic() + deadline_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return result


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
