"""`csi-sense inspect`"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from csi_sense.capture.files import read_capture
from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.packets import Tally
from csi_sense.capture.samples import CHIP_NAMES
from csi_sense.errors import CsiSenseError
from csi_sense.names import format_address
from csi_sense.pipeline.links import survey
from csi_sense.terminal import JsonOption, counted, needing_extra, print_fields, reading, say

LISTED = 10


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
            from csi_sense.cli.plot import draw

        image = image or Path(f"{file.stem}.png")
        draw(file, image)
        say(f"Drew {image}")


def summarise(batches: Iterable[Frames], tally: Tally) -> dict[str, Any]:
    clock = SignalClock()
    first, last = np.inf, -np.inf
    seen: dict[str, Counter[int]] = {name: Counter() for name in ("sender", "chip", "chanspec")}
    widths: Counter[str] = Counter()

    def counting() -> Iterator[Frames]:
        nonlocal first, last
        for frames in batches:
            clock.advance(frames)
            first, last = min(first, frames.time.min()), max(last, frames.time.max())
            widths[f"{frames.bins * 20 // 64} MHz"] += len(frames)
            for name, counts in seen.items():
                values, times = np.unique(getattr(frames, name), return_counts=True)
                counts.update(dict(zip(values.tolist(), times.tolist(), strict=True)))
            yield frames

    links = list(survey(counting()).items())
    duration_s = float(last - first) if tally.frames else 0.0
    return {
        "frames": tally.frames,
        "start": float(first) if tally.frames else None,
        "duration_s": round(duration_s, 3),
        "signal_s": round(clock.seconds, 3),
        "packet_rate": round((tally.frames - 1) / duration_s, 1) if duration_s else 0.0,
        "widths": widths,
        "chips": {
            CHIP_NAMES.get(chip, f"unknown ({chip:#06x})"): n for chip, n in seen["chip"].most_common(LISTED)
        },
        "chanspecs": {f"{chanspec:#06x}": n for chanspec, n in seen["chanspec"].most_common(LISTED)},
        "sender_count": len(seen["sender"]),
        "senders": {format_address(sender): n for sender, n in seen["sender"].most_common(LISTED)},
        "links": [{**link.as_dict(), "frames": n} for link, n in links[:LISTED]],
        "skipped": tally.skipped,
        "cut_off": tally.cut_off,
    }


def _print(summary: dict[str, Any], tally: Tally) -> None:
    if not tally.frames:
        print_fields({"frames": f"0: {tally.why_no_frames()}", "skipped": counted(tally.skipped)})
        return
    print_fields(
        {
            "frames": f"{tally.frames:,}"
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
