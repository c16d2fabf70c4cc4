"""`csi-sense status`"""

from __future__ import annotations

import json

import msgspec
import typer

from csi_sense.config.keys import load_config
from csi_sense.ipc.client import Client
from csi_sense.ipc.status import Status
from csi_sense.terminal import (
    ConfigOption,
    JsonOption,
    RoomOption,
    StateDirOption,
    counted,
    on_off,
    print_fields,
)

CALIBRATION = {
    "none": "none; `csi-sense calibrate empty` tunes it to this room",
    "unchecked": "not checked yet; that takes signal, and a room that is clear or as it was",
    "fits": "fits the room",
    "aged": "the room has changed since; calibrate again for the best results",
    "other_link": "made on another link; `csi-sense calibrate empty` adds this one",
}


def command(
    as_json: JsonOption = False,
    room: RoomOption = None,
    config: ConfigOption = None,
    state_dir: StateDirOption = None,
) -> None:
    """Show what the running daemon senses in each room, and its health. Exits 1 if it is not running."""
    client = Client(load_config(config, state_dir).sockets, room)
    for number, status in enumerate(client.statuses()):
        if as_json:
            typer.echo(json.dumps(msgspec.to_builtins(status)))
            continue
        if number:
            typer.echo()
        print_fields(_fields(status))


def _fields(status: Status) -> dict[str, object]:
    health, mqtt, decision, job = status.health, status.mqtt, status.decision, status.job
    fields: dict[str, object] = {"name": status.name}
    if status.signal and decision and (link := health.link):
        pinned = "pinned" if link.sender in (status.sensing.sender or "") else "not pinned"
        fields |= {
            "activity": f"{decision.activity} ({decision.confidence:.0%})",
            "motion": on_off(decision.motion),
            "presence": on_off(decision.presence),
            "reason": decision.reason,
            "signal": f"{health.packet_rate:.0f} packets/s from {link.sender}, {link.band} ({pinned})",
        }
    else:
        fields["signal"] = f"none: {status.why_no_signal()}"
    if len(health.links) > 1:
        fields |= {f"link {number}": each.describe() for number, each in enumerate(health.links, 1)}
    broker = f"connected to {mqtt.broker}" if mqtt.connected else mqtt.problem or "connecting"
    fields |= {
        "frames": f"{health.frames_received:,} received, {health.frames_dropped:,} dropped",
        "skipped": counted(health.skipped),
        "classes": f"{', '.join(status.labels)} (model {status.model})",
        "calibration": CALIBRATION[health.calibration.state],
        "mqtt": broker if mqtt.broker else "no broker is set",
    }
    if job and job.phase != "done":
        fields["calibrating"] = f"{job.phase}: {job.message}"
    if health.problems:
        fields["problems"] = "; ".join(health.problems)
    return fields
