"""`csi-sense export`"""

from __future__ import annotations

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Annotated, Any

import numpy as np
import typer
from numpy.typing import NDArray

from csi_sense.capture.files import read_csi
from csi_sense.capture.frames import Frames
from csi_sense.errors import CsiSenseError, explained
from csi_sense.names import parse_address
from csi_sense.pipeline import load_model, observe
from csi_sense.pipeline.bands import shape_of, shapes
from csi_sense.storage import replacing
from csi_sense.terminal import ModelOption, SenderOption, reading, say


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A capture.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="PATH", help="Default: FILE's name with .npz, here."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")] = False,
    model: ModelOption = None,
    sender: SenderOption = None,
) -> None:
    """Write a capture's frames, and the followed link's windows and embeddings, for numpy.load.

    A row a frame: time, csi, mask, bins, rssi, sender, stream, chanspec, frame_control.
    A row a decision: window_time, window_sender, windows, embeddings.
    """
    output = output or Path(f"{file.stem}.npz")
    if output.suffix.lower() != ".npz":
        raise CsiSenseError(f"{output}: the output's name must end in .npz")
    if str(file) == "-":
        raise CsiSenseError("export reads the capture twice, so it needs a file")
    network, pinned = load_model(model), parse_address(sender) if sender else None
    widest = max(frames.bins for frames in read_csi(file))
    with explained(f"{output}"), ExitStack() as stack:
        if output.exists() and not force:
            raise CsiSenseError("it exists; give --force to replace it")
        columns = _Columns(output.parent, stack)

        def noted(batches: Iterable[Frames]) -> Iterator[Frames]:
            for frames in batches:
                columns.append(_frame_rows(frames, widest))
                yield frames

        with reading([file], "Exporting") as progress:
            columns.append(_window_rows([], [], np.empty((0, 50, 240)), np.empty((0, 64))))
            for seen in observe(noted(read_csi(file, progress=progress)), network, pinned):
                columns.append(_window_rows([seen.time], [seen.link.sender], [seen.window], [seen.embedding]))
        with replacing(output, mode=0o644) as target:
            columns.save(target)
    say(f"Wrote {columns.rows['time']:,} frames and {columns.rows['windows']:,} windows to {output}")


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
