import csv
import json

import csiread
import numpy as np
import pytest

from csi_sense.capture.files import read_capture
from csi_sense.capture.frames import joined
from csi_sense.capture.tally import Tally
from csi_sense.export.summary import summarise
from csi_sense.pipeline import Pipeline, load_model
from support.processes import cli

# Frames, and the chip and width to tell csiread. It misreads the long header.
CAPTURES = {
    "pi-80mhz.pcap": (566, "43455c0", 80),
    "pi-80mhz-walk.pcap": (343, "43455c0", 80),
    "pi-40mhz.pcap": (81, "43455c0", 40),
    "pi-20mhz-seven-senders.pcap": (10_532, "43455c0", 20),
    "pi-cut-off.pcap": (22, "43455c0", 80),
    "no-packets.pcap": (0, None, None),
    "bcm4339.pcap": (2850, "4339", 80),
    "bcm4358.pcap": (4, "4358", 80),
    "bcm4366c0.pcap": (293, "4366c0", 80),
    "bcm4366c0-long-header.pcap": (858, None, None),
}


@pytest.mark.parametrize("name", CAPTURES)
def test_inspect_counts_every_frame(captures, name):
    summary = json.loads(cli("inspect", captures / name, "--json").stdout)
    assert summary["frames"] == CAPTURES[name][0]
    assert summary["cut_off"] == (name == "pi-cut-off.pcap")


@pytest.mark.parametrize("name", [name for name, (_, chip, _) in CAPTURES.items() if chip])
def test_amplitudes_agree_with_csiread(captures, name):
    count, chip, width = CAPTURES[name]
    peer = csiread.Nexmon(str(captures / name), chip, width, if_report=False)
    peer.read()
    theirs = np.abs(np.fft.fftshift(peer.csi[:count], axes=1))
    (frames,) = joined(read_capture(captures / name))
    ours = frames.amplitude()
    if chip in ("4358", "4366c0"):
        # csiread scales each packet by a power of two, then cuts both parts down to whole numbers.
        scale = 2 ** np.round(np.log2(theirs.max(axis=1) / ours.max(axis=1)))
        assert np.abs(ours * scale[:, None] - theirs).max() < 2**0.5
    else:
        assert np.allclose(ours, theirs, rtol=1e-6)


def test_other_tools_files_give_their_stated_frames(field):
    streams = {"intel5300": 4, "atheros": 6, "feitcsi": 2, "picoscenes": 3}
    with (field / "formats/files.csv").open() as listing:
        files = [row for row in csv.DictReader(listing) if row["frames"]]
    assert len(files) >= 17
    for row in files:
        tally = Tally()
        summary = summarise(read_capture(field / "formats" / row["file"], tally), tally)
        assert summary["frames"] == int(row["frames"]) * streams.get(row["format"], 1), row["file"]


@pytest.mark.parametrize(
    "name",
    [
        "intel5300_still.dat",
        "intel5300_moving.dat",
        "espectre_c6_still.npz",
        "espectre_c6_moving.npz",
        "espcsi_c5_still.csv",
        "espcsi_c5_moving.csv",
        "csitool_still.csv",
        "csitool_junk_reboot.csv",
    ],
)
def test_other_tools_files_have_motion_only_where_somebody_moved(field, name):
    pipeline = Pipeline(load_model())
    decisions = [each for frames in read_capture(field / "formats" / name) for each in pipeline.feed(frames)]
    assert decisions
    assert any(each.motion for each in decisions) == ("moving" in name)
