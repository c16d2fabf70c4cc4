import re

import numpy as np

from csi_sense.capture.writer import write_capture
from csi_sense.simulation import simulate
from support.boards import heard
from support.captures import recordings


def test_the_python_page_runs(pytestconfig, tmp_path, monkeypatch, capsys):
    page = (pytestconfig.rootpath / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    write_capture(tmp_path / "capture.pcap", list(simulate([("walking", 3)])))
    recordings(tmp_path / "recordings", empty="empty", pacing="walking")
    np.save("csi.npy", heard("walking", 3).csi()[:, [*range(6, 32), *range(33, 59)]] / 1000)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    printed = capsys.readouterr().out
    assert "True True" in printed
    assert "(50, 240) (64,)" in printed
    assert "motion: True" in printed
    assert "pacing" in printed
