"""The project as users get it, in an environment of its own outside the checkout."""

import json
import subprocess

import pytest

from support.processes import BIN

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_labels_a_real_capture_without_tensorflow(route, captures, pytestconfig, tmp_path):
    def run(*words):
        return subprocess.check_output(words, cwd=tmp_path, text=True)

    source = f"git+{pytestconfig.rootpath.as_uri()}"
    if route == "wheel":
        run("git", "clone", "-q", pytestconfig.rootpath, "clone")
        run(BIN / "python", "-m", "build", "--outdir", "dist", "clone")
        (source,) = (tmp_path / "dist").glob("*.whl")
    run(BIN / "python", "-m", "venv", "venv")
    run("venv/bin/pip", "install", "--quiet", source)

    assert not {"tensorflow", "keras", "scipy"} & set(run("venv/bin/pip", "list").replace("_", " ").split())
    lines = run("venv/bin/csi-sense", "replay", captures / "pi-80mhz-walk.pcap", "--json").splitlines()
    decisions = [json.loads(line) for line in lines]
    print([decision["activity"] for decision in decisions])
    assert any(decision["motion"] and decision["activity"] != "unknown" for decision in decisions)
