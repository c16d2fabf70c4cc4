"""A past for tests: one that a daemon senses, or one that is written straight to the disk."""

import json

from csi_sense.capture.frames import in_pieces
from csi_sense.config.keys import Retention
from csi_sense.history.clipper import Clipper
from csi_sense.history.diary import Diary
from csi_sense.history.keeper import Keeper, RoomAtStart
from csi_sense.ipc.identity import Identity
from csi_sense.pipeline import Sensing
from csi_sense.simulation import simulate
from support.processes import cli


def history(daemon, *options):
    return list(map(json.loads, cli("history", "--json", *options, *daemon.options).stdout.splitlines()))


def visit_once(daemon):
    daemon.play(simulate([("empty", 5), ("walking", 6), ("empty", 7)]), speed=50)
    daemon.wait(lambda status: (status["decision"] or {}).get("time", 0) > daemon.stream_time - 1, "the end")


def keeper_at(state_dir, now, rooms=("hall",), **retention):
    at_start = dict.fromkeys(rooms, RoomAtStart(Sensing().adjustable, state_dir / "profile.zip"))
    keeper = Keeper(state_dir, Retention(**retention), Identity(b"secret").alias, at_start, now)
    keeper.write([], now)
    return keeper


def live_through(keeper, pipeline, batches, room="hall"):
    """As the daemon would, at any speed. Returns the decisions."""
    diary, clipper, decisions = Diary(room, pipeline.checkup), Clipper(room), []
    pipeline.on_followed = clipper.hear
    for frames in in_pieces(batches):
        for decision in pipeline.feed(frames):
            decisions.append(decision)
            diary.note(decision, pipeline.sensing.threshold)
            if footage := clipper.note(decision, pipeline.sensing.threshold):
                keeper.keep(footage)
    keeper.write(diary.unsaved(), decisions[-1].time)
    return decisions
