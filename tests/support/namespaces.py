"""For tests that make interfaces or mount disks."""

import functools
import os
import subprocess
import sys
import tempfile

import pytest

PATH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
"""As it is before any test puts stand-ins there."""
UNSHARE = ["unshare", "--map-root-user", "--net", "--mount"]
INSIDE = "CSI_SENSE_TEST_IN_NAMESPACE"


def run(*words):
    subprocess.run(list(map(str, words)), check=True, env={"PATH": PATH})


def in_own_namespaces(test):
    """Runs the test again in a pytest that has a network and mounts of its own."""

    @functools.wraps(test)
    def wrapper(**fixtures):
        if INSIDE in os.environ:
            run("ip", "link", "set", "lo", "up")
            return test(**fixtures)
        if subprocess.run([*UNSHARE, "true"], stderr=subprocess.DEVNULL).returncode:
            pytest.skip("this user may not make namespaces")
        this = os.environ["PYTEST_CURRENT_TEST"].rpartition(" ")[0]
        command = [*UNSHARE, sys.executable, "-m", "pytest", "-q", "-m", "", "-p", "no:cacheprovider", this]
        # Mapped to root, it would take the real root's temporary folder for its own.
        with tempfile.TemporaryDirectory() as scratch:
            env = {**os.environ, INSIDE: "1", "PYTEST_DEBUG_TEMPROOT": scratch}
            done = subprocess.run(command, env=env, capture_output=True, text=True)
        assert "1 passed" in done.stdout, done.stdout + done.stderr
        assert done.returncode == 0, done.stdout
        return None

    return wrapper
