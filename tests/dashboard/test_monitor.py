import os
import pty
from contextlib import suppress

from support.processes import cli, spawn, wait_for


def test_monitor_draws_the_daemon_on_a_terminal(daemon):
    assert "needs a terminal" in cli("monitor", *daemon.options, check=False).stderr
    daemon.act("walking")
    wait_for(lambda: (daemon.status()["decision"] or {}).get("motion"), "motion")
    ours, theirs = pty.openpty()
    monitor = spawn("monitor", "--seconds", 1, *daemon.options, stdout=theirs)
    screen = b""
    with monitor, suppress(OSError):  # EIO is a terminal's end.
        os.close(theirs)
        while True:
            screen += os.read(ours, 4096)
    os.close(ours)
    assert monitor.returncode == 0
    for shown in (*daemon.status()["labels"], "80 MHz", "a second"):
        assert shown in screen.decode()
