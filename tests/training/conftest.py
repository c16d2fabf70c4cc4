import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from csi_sense_train.cli.main import app


@pytest.fixture(scope="session")
def train():
    """Runs `csi-sense-train` in this process, where TensorFlow is loaded already. Returns its output."""
    return lambda *arguments: (
        CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
    )


@pytest.fixture(scope="session")
def installed_train():
    def run(*arguments):
        command = [Path(sys.executable).with_name("csi-sense-train"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    return run


@pytest.fixture(scope="session")
def page(pytestconfig):
    return (pytestconfig.rootpath / "docs/training.md").read_text()


@pytest.fixture
def tiny(page, tmp_path):
    """The backbone that the training page shows."""
    (tmp_path / "tiny.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    return f"{tmp_path}/tiny.py:tiny"


@pytest.fixture(scope="session")
def research(scored):
    return scored.parent / "research"
