"""`csi-sense export`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from csi_sense.capture.files import read_csi
from csi_sense.errors import CsiSenseError, explained
from csi_sense.export.arrays import write_arrays
from csi_sense.names import parse_address
from csi_sense.pipeline import load_model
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
    with explained(f"{output}"), reading([file], "Exporting") as progress:
        if output.exists() and not force:
            raise CsiSenseError("it exists; give --force to replace it")
        written = write_arrays(output, read_csi(file, progress=progress), widest, network, pinned)
    say(f"Wrote {written.frames:,} frames and {written.windows:,} windows to {output}")
