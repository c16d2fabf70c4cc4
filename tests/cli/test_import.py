import json
import tracemalloc
from dataclasses import replace

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from csi_sense.capture.arrays.description import Band, Description, TimeUnit, Values
from csi_sense.capture.arrays.reading import read_array
from csi_sense.capture.frames import joined
from csi_sense.errors import CsiSenseError
from csi_sense.export.conversion import convert
from support import boards, cards
from support.processes import cli, refusal

CSI = cards.random_csi(30, 3, 2, packets=4)
"""Time, subcarrier, antenna, stream."""
ONE = CSI[:, :, 0, 0]
TOLD = Description("time,subcarrier", "intel5300", band=Band.HIGH, rate_hz=50)
AMPLITUDES = replace(TOLD, values=Values.AMPLITUDE)
ROWS = [",".join(map(str, row)) for row in np.abs(ONE)]


def imported(path, told, **changes):
    (frames,) = joined(read_array(path, replace(told, **changes), path.parent))
    return frames


def save_hdf5(path, array):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["csi"] = np.rec.fromarrays([array.real.T, array.imag.T], names="real,imag")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")


def saved_with(save, *arguments, **arrays):
    def write(path, array):
        with path.open("wb") as file:
            save(file, *(each(array) for each in arguments), **dict.fromkeys(arrays, array))

    return write


STORES = {
    "npy": saved_with(np.save, np.asarray),
    "npy by columns": saved_with(np.save, np.asfortranarray),
    "npz": saved_with(np.savez_compressed, csi=True),
    "mat": saved_with(savemat, lambda array: {"csi": array}),
    "mat 7.3": save_hdf5,
}


@pytest.mark.parametrize("store", STORES)
@pytest.mark.parametrize(
    ("array", "layout"),
    [
        (CSI, "time,subcarrier,antenna,stream"),
        (CSI.transpose(3, 2, 0, 1), "Streams, antennas, time, subcarriers"),
        (CSI.transpose(0, 2, 3, 1).reshape(4, -1), "time,antenna=3,stream=2,subcarrier"),
        (CSI.reshape(4, -1).T, "subcarrier=30,antenna=3,stream,time"),
    ],
    ids=range(4),
)
def test_any_store_and_order_of_axes_gives_the_same_frames(tmp_path, store, array, layout):
    STORES[store](path := tmp_path / "data", array)
    frames = imported(path, TOLD, layout=layout)
    assert np.array_equal(
        frames.measured(),
        CSI[(frames.time * 50).round().astype(int), :, frames.antenna, frames.spatial_stream],
    )
    assert (len(frames), list(tmp_path.iterdir())) == (24, [path])


@pytest.mark.parametrize(
    ("array", "changes"),
    [
        (np.stack([ONE.real, ONE.imag], axis=2), {"values": Values.REAL_FIRST}),
        (
            np.stack([ONE.imag, ONE.real], axis=2).reshape(4, -1).astype("i1"),
            {"values": Values.IMAGINARY_FIRST},
        ),
        (np.hstack([ONE.real, ONE.imag]), {"values": Values.REAL_FIRST, "layout": "time,part,subcarrier"}),
        (20 * np.log10(np.abs(ONE)), {"values": Values.DECIBELS}),
        (np.roll(ONE, 15, axis=1), {"subcarriers": "1..27:2,28,-28..-2:2,-1"}),
    ],
    ids=range(5),
)
def test_pairs_decibels_and_any_order_of_subcarriers_are_read(tmp_path, array, changes):
    np.save(path := tmp_path / "data.npy", array)
    frames = imported(path, TOLD, **changes)
    assert np.allclose(frames.measured(), np.abs(ONE) if changes.get("values") == "db" else ONE)
    assert frames.grid.positions[[0, 14, 15, 29]].tolist() == [-28, -1, 1, 28]


TABLES = {
    "plain": "\n".join(ROWS),
    "Excel": "\ufeffsep=;\r\n"
    + "".join(row.replace(",", ";").replace(".", ",") + ";\r\n" for row in ROWS)
    + ";;;\r\n",
    "tabs, UTF-16": "\n\n".join(ROWS).replace(",", "\t").encode("utf-16"),
    "numpy": "# amplitudes\n" + "\n".join(ROWS).replace(",", "  "),
    "headings": "\n".join([",".join(f'"tone {n}"' for n in range(30)), *ROWS]),
    "pandas": "\n".join(["," + ",".join(map(str, range(30))), *(f"{n},{row}" for n, row in enumerate(ROWS))]),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_as_people_save_it_gives_the_same_frames(tmp_path, form):
    (path := tmp_path / "data.csv").write_bytes(TABLES[form] if "UTF-16" in form else TABLES[form].encode())
    assert np.allclose(imported(path, AMPLITUDES).measured(), np.abs(ONE))


def test_times_come_from_a_column_or_an_array(tmp_path):
    stamps, timed = (
        1.7e12 + np.array([0, 10, 30, 35]),
        replace(TOLD, rate_hz=None, time="Stamp", time_unit=TimeUnit.MILLISECONDS),
    )
    rows = [
        f"0a:0b,{stamp}," + ",".join(map(str, row)).replace("j", "i")
        for stamp, row in zip(stamps, ONE, strict=True)
    ]
    (tmp_path / "data.csv").write_text("\n".join(["mac,stamp" + ",x" * 30, *rows]))
    savemat(tmp_path / "data.mat", {"csi": ONE, "Stamp": stamps})
    for frames in (
        imported(tmp_path / "data.csv", timed, columns="3..32"),
        imported(tmp_path / "data.mat", timed),
    ):
        assert np.array_equal(frames.measured(), ONE)
        assert np.allclose(frames.time, stamps / 1000, rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    ("content", "changes", "cause"),
    [
        ({"a": ONE, "b": ONE}, {}, "--key must name one of its arrays: a, b"),
        ({"a": ONE}, {}, "complex, so leave out --values"),
        ({"a": ONE.real}, {}, "negative"),
        ({"a": np.full((4, 30), np.nan)}, {}, "NaN"),
        ({"a": np.ones((0, 30))}, {}, "no frames"),
        ({"a": np.array([{}])}, {}, "not of numbers"),
        ({"a": np.ones((30, 4))}, {}, "names 30, but by --layout there are 4"),
        ({"a": np.ones((4, 3, 30))}, {}, "does not fit 4 × 3 × 30"),
        ({"a": np.ones((4, 90))}, {"layout": "time,antenna,subcarrier"}, "such as antenna=3"),
        ({"a": np.ones((4, 91))}, {"layout": "time,antenna=3,subcarrier"}, "does not fit"),
        (
            {"a": np.ones((4, 30)), "t": np.ones(5)},
            {"time": "t", "time_unit": TimeUnit.SECONDS},
            "for 4 frames",
        ),
        ("", {}, "empty"),
        ("\n".join([*ROWS, ROWS[0][:50]]), {}, "line 5 has 4 columns"),
        ("\n".join([*ROWS, "x" + ROWS[0]]), {}, "line 5, column 1"),
        ("\n".join(["x" + ROWS[0], *ROWS]), {}, "line 1, column 1"),
        ("\n".join([*ROWS, "#DIV/0!" + ROWS[0]]), {}, "line 5, column 1"),
        (boards.samples()[0], {}, "a capture already"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_does_not_fit_is_refused_with_the_cause_and_writes_nothing(tmp_path, content, changes, cause):
    path = tmp_path / "data.npz"
    path.write_text(content) if isinstance(content, str) else np.savez(path, **content)
    with pytest.raises(CsiSenseError, match=f"data.npz: .*{cause}"):
        convert(path, replace(AMPLITUDES, **changes), tmp_path / "out.pcap")
    assert list(tmp_path.iterdir()) == [path]


def test_a_long_array_is_imported_in_little_memory(tmp_path):
    np.savez_compressed(tmp_path / "long.npz", np.ones((200_000, 30), np.complex128))
    tracemalloc.start()
    try:
        assert convert(tmp_path / "long.npz", TOLD, tmp_path / "long.pcap").frames == 200_000
        assert tracemalloc.get_traced_memory()[1] < 32 * 2**20, "the array takes 96 MB"
    finally:
        tracemalloc.stop()


def test_import_asks_for_what_it_needs_and_its_capture_is_replayed(tmp_path):
    np.save(
        tmp_path / "walk.npy",
        boards.heard("walking", 6).amplitude()[:, [*range(6, 32), *range(33, 59)]] / 1e4,
    )
    asked = refusal("import", "walk.npy", "--band", 5, cwd=tmp_path)
    assert all(each in asked for each in ("× 52", "--layout", "-26..-1,1..26", "--values", "--rate"))
    assert "--band" not in asked
    options = "--layout time,subcarrier --subcarriers -26..-1,1..26 --values amplitude"
    options += " --rate 100 --band 5 -o walking"
    assert cli("import", "walk.npy", *options.split(), cwd=tmp_path).stdout == "walking/walk.pcap\n"
    assert "--force" in refusal("import", "walk.npy", *options.split(), cwd=tmp_path)
    assert json.loads(cli("replay", tmp_path / "walking/walk.pcap", "--json").stdout.splitlines()[-1])[
        "motion"
    ]
