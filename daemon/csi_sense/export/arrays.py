"""A capture's frames, windows and embeddings as an .npz file."""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from csi_sense.capture.frames import Frames
from csi_sense.pipeline import Model, observe
from csi_sense.pipeline.bands import shape_of, shapes
from csi_sense.storage import replacing


class Written(NamedTuple):
    frames: int
    windows: int


def write_arrays(
    output: Path, batches: Iterable[Frames], widest: int, model: Model, sender: int | None
) -> Written:
    """`widest` is the most bins that any of the frames has."""
    with ExitStack() as stack:
        columns = _Columns(output.parent, stack)

        def noted() -> Iterator[Frames]:
            for frames in batches:
                columns.append(_frame_rows(frames, widest))
                yield frames

        columns.append(_window_rows([], [], np.empty((0, 50, 240)), np.empty((0, 64))))
        for seen in observe(noted(), model, sender):
            columns.append(_window_rows([seen.time], [seen.link.sender], [seen.window], [seen.embedding]))
        with replacing(output, mode=0o644) as target:
            columns.save(target)
    return Written(columns.rows["time"], columns.rows["windows"])


def _frame_rows(frames: Frames, widest: int) -> dict[str, NDArray[Any]]:
    """Narrower tunings are padded on both sides, so that column i is always subcarrier i - widest / 2."""
    csi, margin = frames.csi(), (widest - frames.bins) // 2
    mask = np.array([shape.live for shape in shapes(frames.bins)])[shape_of(np.abs(csi))]
    padding = ((0, 0), (margin, margin))
    header = {
        name: getattr(frames, name)
        for name in ("time", "rssi", "stream", "chanspec", "frame_control", "sender")
    }
    bins = np.full(len(frames), frames.bins, np.uint16)
    return {**header, "bins": bins, "csi": np.pad(csi, padding), "mask": np.pad(mask, padding)}


def _window_rows(time: Any, sender: Any, windows: Any, embeddings: Any) -> dict[str, NDArray[Any]]:
    return {
        "window_time": np.asarray(time, np.float64),
        "window_sender": np.asarray(sender, np.uint64),
        "windows": np.asarray(windows, np.float32),
        "embeddings": np.asarray(embeddings, np.float32),
    }


class _Columns:
    """Arrays that grow on disk, because a long capture's would not fit a Pi's memory."""

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.rows: dict[str, int] = {}
        self._folder, self._stack = folder, stack
        self._kept: dict[str, tuple[IO[bytes], np.dtype[Any], tuple[int, ...]]] = {}

    def append(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        for name, array in arrays.items():
            if name not in self._kept:
                file = self._stack.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
                self._kept[name] = file, array.dtype, array.shape[1:]
            self._kept[name][0].write(np.ascontiguousarray(array).data)
            self.rows[name] = self.rows.get(name, 0) + len(array)

    def save(self, target: IO[bytes]) -> None:
        with zipfile.ZipFile(target, "w") as archive:
            for name, (file, dtype, row_shape) in self._kept.items():
                header = {"descr": dtype.str, "fortran_order": False, "shape": (self.rows[name], *row_shape)}
                with file, archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array_header_1_0(member, header)
                    file.seek(0)
                    shutil.copyfileobj(file, member, 2**20)
