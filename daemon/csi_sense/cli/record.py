"""`csi-sense record`"""

from __future__ import annotations

import itertools
import shutil
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from csi_sense.capture.frames import Frames, SignalClock
from csi_sense.capture.recordings import notes_path, write_notes
from csi_sense.capture.writer import FILE_HEADER, pcap_records
from csi_sense.config.keys import load_config
from csi_sense.errors import CsiSenseError, explained
from csi_sense.ipc.client import Client
from csi_sense.ipc.identity import Identity
from csi_sense.ipc.tap import Tap, record
from csi_sense.names import parse_label, parse_number
from csi_sense.pipeline.settings import LinkChoice
from csi_sense.terminal import ConfigOption, StateDirOption, say, show_seconds

KEPT_FREE_BYTES = 200 * 2**20
LONGEST_S = 7 * 86400


def command(
    label: Annotated[str, typer.Argument(metavar="LABEL", help="What happens in the room, such as walking.")],
    folder: Annotated[Path, typer.Option("--to", metavar="DIR", help="Saves under DIR/LABEL.")] = Path(
        "recordings"
    ),
    seconds: Annotated[float, typer.Option(help="Ctrl-C ends it sooner, keeping what there is.")] = 30,
    delay: Annotated[float, typer.Option(help="Seconds to get into place first.")] = 0,
    room: Annotated[str | None, typer.Option(help="Noted beside the capture.")] = None,
    person: Annotated[str | None, typer.Option(help="Noted beside the capture.")] = None,
    note: Annotated[
        list[str] | None, typer.Option(metavar="KEY=TEXT", help="Anything else; repeatable.")
    ] = None,
    real_addresses: Annotated[
        bool, typer.Option("--real-addresses", help="Keep sender addresses, which can locate your home.")
    ] = False,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Save what the running daemon hears, for `calibrate --from` and for training. Prints the file's path."""
    folder, notes = folder / parse_label(label), _notes({"room": room, "person": person}, note or [])
    with explained("--seconds"):
        parse_number(str(seconds), 1, LONGEST_S)
    with explained("--delay"):
        parse_number(str(delay), 0, LONGEST_S)
    settings = load_config(config, state_dir)
    client = Client(settings.sockets)
    client.status()  # Says so now if there is no daemon.
    _count_down(delay)
    say(f"Recording {seconds:g} s of '{folder.name}'.")
    with Tap(client.sockets, decisions=False) as tap:
        batches: Iterable[Frames] = record(
            tap,
            client,
            seconds,
            lambda done: show_seconds(done, seconds),
            LinkChoice(settings.room().receivers[0]),
        )
        if not real_addresses:
            alias = Identity.establish(settings.state_dir).alias
            batches = (frames.renamed(alias) for frames in batches)
        _save(batches, folder, notes)
        if tap.lost:
            say(f"{tap.lost:,} frames are missing, because writing fell behind.")


def _notes(named: dict[str, str | None], pairs: list[str]) -> dict[str, str]:
    if bad := [pair for pair in pairs if "=" not in pair[1:]]:
        raise CsiSenseError(f"--note takes KEY=TEXT, not {bad[0]!r}")
    return dict(pair.split("=", 1) for pair in pairs) | {key: text for key, text in named.items() if text}


def _count_down(delay_s: float) -> None:
    if delay_s:
        say(f"Starting in {delay_s:g} s.")
    start = time.monotonic()
    while (elapsed_s := time.monotonic() - start) < delay_s:
        show_seconds(elapsed_s, delay_s)
        time.sleep(min(0.25, delay_s - elapsed_s))
    show_seconds(0, 0)


def _save(batches: Iterable[Frames], folder: Path, notes: dict[str, str]) -> None:
    """Whatever ends the recording, the frames so far stay. Without any, no file is made."""
    clock, file = SignalClock(), None
    try:
        for frames in batches:
            with explained(f"{folder}"):
                folder.mkdir(parents=True, exist_ok=True)
                if shutil.disk_usage(folder).free < KEPT_FREE_BYTES:
                    raise CsiSenseError(f"stopped, to leave {KEPT_FREE_BYTES >> 20} MB of the disk free")
                file = file or _new_capture(folder, notes)
                file.write(pcap_records(frames))
                file.flush()
            clock.advance(frames)
    except KeyboardInterrupt:
        if file is None:
            raise
    finally:
        show_seconds(0, 0)
        if file:
            file.close()
            say(f"Saved {clock.seconds:.1f} s.")
            typer.echo(typer.format_filename(file.name))


def _new_capture(folder: Path, notes: dict[str, str]) -> BinaryIO:
    names = (f"{time.strftime('%Y%m%d-%H%M%S')}{f'-{n}' if n else ''}.pcap" for n in itertools.count())
    path = next(
        path for path in map(folder.joinpath, names) if not (path.exists() or notes_path(path).exists())
    )
    write_notes(path, notes)
    file = path.open("xb")
    file.write(FILE_HEADER)
    return file
