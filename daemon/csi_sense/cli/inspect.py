"""`csi-sense inspect`"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from csi_sense.capture.files import read_capture
from csi_sense.capture.tally import Tally
from csi_sense.errors import CsiSenseError
from csi_sense.export.summary import summarise
from csi_sense.terminal import JsonOption, counted, needing_extra, print_fields, reading, say


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A capture; - is standard input.")],
    image: Annotated[
        Path | None,
        typer.Argument(metavar="IMAGE", help="For --plot. Default: FILE's name with .png, here."),
    ] = None,
    as_json: JsonOption = False,
    plot: Annotated[bool, typer.Option("--plot", help="Also draw its amplitudes and decisions.")] = False,
) -> None:
    """Describe a capture file: its frames, senders and links."""
    if image and not plot:
        raise CsiSenseError("inspect takes one capture; a second name is the image for --plot")
    if plot and str(file) == "-":
        raise CsiSenseError("--plot reads the capture twice, so it needs a file")
    with reading([file], "Reading") as progress:
        tally = Tally()
        summary = summarise(read_capture(file, tally, progress), tally)
    if as_json:
        typer.echo(json.dumps(summary))
    else:
        _print(summary, tally)
    if plot:
        with needing_extra("plot"):
            from csi_sense.export.plot import draw

        image = image or Path(f"{file.stem}.png")
        draw(file, image)
        say(f"Drew {image}")


def _print(summary: dict[str, Any], tally: Tally) -> None:
    if not tally.frames:
        print_fields(
            {"frames": f"{tally.whole_frames:,}: {tally.why_no_frames()}", "skipped": counted(tally.skipped)}
        )
        return
    print_fields(
        {
            "frames": f"{tally.whole_frames:,}"
            + (" (the file is cut off inside the next)" if tally.cut_off else ""),
            "duration": f"{summary['duration_s']:.1f} s at {summary['packet_rate']:g} frames/s",
            "width": ", ".join(summary["widths"]),
            "chip": ", ".join(summary["chips"]),
            "chanspec": ", ".join(summary["chanspecs"]),
            "senders": summary["sender_count"],
            "skipped": counted(tally.skipped),
            "links": "usable frames, busiest first" if summary["links"] else "none: no frame is usable",
        }
    )
    for link in summary["links"]:
        typer.echo(f"{link['frames']:>10,}  {link['sender']}  stream {link['stream']}  {link['band']}")
