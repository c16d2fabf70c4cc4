"""`csi-sense import`"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from csi_sense.capture.arrays.description import Band, Description, TimeUnit, Values
from csi_sense.errors import CsiSenseError, explained
from csi_sense.export.conversion import convert
from csi_sense.names import parse_number
from csi_sense.terminal import only_one_of, say


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=".npy, .npz, .mat or CSV.")],
    layout: Annotated[
        str | None,
        typer.Option(
            metavar="AXES",
            help="In order, of time, antenna, stream, subcarrier. "
            "Axes rolled into one take a size: time,antenna=3,subcarrier.",
        ),
    ] = None,
    subcarriers: Annotated[
        str | None,
        typer.Option(
            metavar="LIST",
            help="Their numbers in order, as -26..-1,1..26; "
            "or centred, fft, intel5300, intel5300-40, spread.",
        ),
    ] = None,
    values: Annotated[Values | None, typer.Option(help="What real numbers stand for.")] = None,
    band: Annotated[Band | None, typer.Option(help="In GHz.")] = None,
    rate: Annotated[float | None, typer.Option(metavar="HZ", help="Frames a second, evenly spaced.")] = None,
    time: Annotated[str | None, typer.Option(metavar="NAME", help="Or the array or column of times.")] = None,
    time_unit: Annotated[TimeUnit | None, typer.Option(help="Of --time.")] = None,
    key: Annotated[str | None, typer.Option(metavar="NAME", help="The array of CSI, among several.")] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="LIST", help="A table's columns of CSI, as 3..54.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A .pcap, or a folder. Default: FILE's name with .pcap, here.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an output that exists.")] = False,
) -> None:
    """Turn arrays of CSI into captures, which every other command reads. Prints their paths.

    It guesses nothing. Run it with only a file to see what it needs to be told.
    """
    only_one_of({"rate": rate, "time": time})
    if rate is not None:
        with explained("--rate"):
            parse_number(str(rate), 0.1, 100_000)
    told = Description(layout, subcarriers, values, band, rate, time, time_unit, key, columns)
    for file, target in zip(files, _targets(files, output or Path(), force), strict=True):
        written = convert(file, told, target)
        say(f"{file}: {written.frames:,} frames, {written.seconds:.1f} s")
        typer.echo(typer.format_filename(target))


def _targets(files: list[Path], output: Path, force: bool) -> list[Path]:
    is_file = output.suffix.lower() == ".pcap"
    targets = [output if is_file else output / f"{file.stem}.pcap" for file in files]
    if len(set(targets)) < len(targets):
        raise CsiSenseError("two files would get the same name; give a folder, and import namesakes apart")
    for target in targets:
        with explained(f"{target}"):
            if target.exists() and not force:
                raise CsiSenseError("it exists; give --force to replace it")
    return targets
