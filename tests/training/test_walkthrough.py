"""The training page's way from Intel logs and a manifest to a table, a figure and a model."""

import json
import re
import shlex
from itertools import product
from pathlib import Path

import numpy as np

from csi_sense.capture.formats.intel import GRIDS
from csi_sense.capture.frames import joined
from csi_sense.simulation import simulate
from csi_sense_train.method import NAMED
from support import cards
from support.processes import cli

ACTIVITIES = {"pacing": "walking", "resting": "sitting"}
SMALL = {"compare": ["--steps", 2, "--width", 2, "--seeds", 1], "build": ["--steps", 30, "--width", 8]}


def write_log(path, script, seed):
    (frames,) = joined(simulate(script, seed, bins=64))
    csi = frames.csi()[:, 32 + np.clip(GRIDS[20].subcarriers, -26, 26)]
    path.write_bytes(cards.intel(np.round(csi * 100 / np.abs(csi).max())[..., None, None]))


def test_the_pages_commands_give_what_it_says(train, page, tiny, tmp_path, monkeypatch):
    # Small networks too: most of a short run is spent tracing the graph.
    for name in "pn", "ours":
        monkeypatch.setitem(NAMED, name, f"{tiny},{NAMED[name].partition(',')[2]}")
    monkeypatch.chdir(tmp_path)
    section = page.split("## From captures to a paper and a model")[1].split("\n## ")[0]
    manifest, commands = re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)
    rows = [manifest.splitlines()[0]]
    Path("data").mkdir()
    for seed, (person, label, _) in enumerate(product(["anna", "ben"], ACTIVITIES, range(2))):
        write_log(Path(f"data/{seed}.dat"), [(ACTIVITIES[label], 5)], seed)
        rows.append(f"{seed}.dat,{label},{person},lab")
    Path("data/manifest.csv").write_text("\n".join(rows))
    write_log(Path("new.dat"), [("sitting", 3), ("walking", 6)], 0)

    *training, replay = map(shlex.split, commands.splitlines())
    assert len(training) < 5
    for _, command, *words in training:
        train(command, *words, *SMALL[command])
    said = cli(*replay[1:], "--json").stdout

    table, figure = map(Path, re.findall(r"`(build/\S+)`", section))
    assert re.search(r"ours & \d\.\d{3} & \d\.\d{3}--\d\.\d{3} &", table.read_text())
    assert figure.read_bytes().startswith(b"%PDF")
    assert not re.search(rb"/Subtype /(Image|Type3)", figure.read_bytes())
    shown = re.findall(r"\]\((.*)\)", Path("build/compare/report.md").read_text())
    assert {Path("build/compare", name) for name in shown} == set(figure.parent.glob("*.svg"))
    assert figure.with_name("new-person-ours-tsne.pdf").exists()
    decisions = [each for each in map(json.loads, said.splitlines()) if each["motion"] is not None]
    assert (decisions[0]["activity"], decisions[-1]["activity"]) == ("resting", "pacing")
    assert set(decisions[-1]["scores"]) == set(ACTIVITIES)
