"""`csi-sense record`"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

import typer

from csi_sense.config.keys import load_config
from csi_sense.errors import CsiSenseError, explained
from csi_sense.export.recorder import Recorder, recorders_for
from csi_sense.ipc.client import Client
from csi_sense.ipc.identity import Identity
from csi_sense.ipc.tap import Heard, Tap, record_links
from csi_sense.names import parse_label, parse_number
from csi_sense.pipeline.settings import LinkChoice
from csi_sense.terminal import ConfigOption, StateDirOption, say, show_seconds

LONGEST_S = 7 * 86400


def command(
    label: Annotated[str, typer.Argument(metavar="LABEL", help="What happens in the room, such as walking.")],
    folder: Annotated[Path, typer.Option("--to", metavar="DIR", help="Saves under DIR/LABEL.")] = Path(
        "recordings"
    ),
    seconds: Annotated[float, typer.Option(help="Ctrl-C ends it sooner, keeping what there is.")] = 30,
    delay: Annotated[float, typer.Option(help="Seconds to get into place first.")] = 0,
    room: Annotated[str | None, typer.Option(help="Picks one of several rooms, and is noted.")] = None,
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
    """Save what the running daemon hears, for `calibrate --from` and for training. Prints each path."""
    folder, notes = folder / parse_label(label), _notes({"room": room, "person": person}, note or [])
    with explained("--seconds"):
        parse_number(str(seconds), 1, LONGEST_S)
    with explained("--delay"):
        parse_number(str(delay), 0, LONGEST_S)
    settings = load_config(config, state_dir)
    has_rooms = len(settings.all_rooms) > 1
    # With one room, --room is only a note, and may be any text.
    recorded = settings.room((room or os.environ.get("CSI_SENSE_ROOM")) if has_rooms else None)
    links = recorded.links if has_rooms else [LinkChoice(receiver) for receiver in recorded.receivers]
    notes |= {"room": recorded.name} if has_rooms else {}
    client = Client(settings.sockets, recorded.name if has_rooms else None)
    client.status()  # Says so now if there is no daemon.
    _count_down(delay)
    say(f"Recording {seconds:g} s of '{folder.name}'.")
    with Tap(client.sockets, decisions=False) as tap:
        heard = record_links(tap, client, seconds, lambda done: show_seconds(done, seconds), links)
        if not real_addresses:
            alias = Identity.establish(settings.state_dir).alias
            heard = (Heard(receiver, frames.renamed(alias)) for receiver, frames in heard)
        _save(heard, recorders_for(recorded.receivers, folder, notes))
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


def _save(heard: Iterable[Heard], recorders: Mapping[str, Recorder]) -> None:
    try:
        for receiver, frames in heard:
            recorders[receiver].add(frames)
        for receiver in (name for name, recorder in recorders.items() if not recorder.path):
            say(f"Nothing came from {receiver}.")
    except KeyboardInterrupt:
        if not any(recorder.path for recorder in recorders.values()):
            raise
    finally:
        show_seconds(0, 0)
        for recorder in recorders.values():
            recorder.close()
            if recorder.path:
                say(f"Saved {recorder.clock.seconds:.1f} s.")
                typer.echo(typer.format_filename(recorder.path))
